# Which layout trains a 70-billion model fastest on 512 GPUs? Those that do not fit are skipped.
# Run it with `trainyard sweep`. `trainyard layouts configs/llama_70b.yaml` searches more widely.
extends: llama_70b.yaml
sweep:
  grid:
    workload.jobs.llama.parallelism.tensor: [1, 2, 4, 8]
    workload.jobs.llama.parallelism.pipeline: [1, 2, 4, 8]
    workload.jobs.llama.parallelism.virtual_stages: [1, 5]
    workload.jobs.llama.parallelism.zero: [1, 3]
    workload.jobs.llama.recompute: [false, true]
  best: mean_tokens_per_s
