workload:
  trace: {path: sacct.txt, filter: {Partition: [gpu]}, default_model: bert, gpu_multiplier: 1.5}
  generate: {count: 2, gpus: 1, duration: {distribution: pareto, min: 1s, alpha: 1.1}}
