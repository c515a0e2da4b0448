workload:
  trace: {path: jobs.csv, columns: {gpus: num_gpu}, time_unit: ms, iterations_divisor: 2, model_map: {bert: vgg19}}
