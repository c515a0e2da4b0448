workload:
  generate:
    count: 4
    models: {resnet50: 3, bert: 1}
    gpus: [1, 8]
    iterations: {distribution: lognormal, median: 20, sigma: 1.5, max: 1000}
    interval: 30s
    arrivals: lognormal
tensorboard: {enabled: true, output_path: logs, job_name: auto}
comet: {project: p, samples_log_interval: 10}
logging: {level: info, root_path: logs, ranks: [0]}
statistics: {enabled: true, forms: [avg, raw], round: 1s}
profile: {enabled: true}
