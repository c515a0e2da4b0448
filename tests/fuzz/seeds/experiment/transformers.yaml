extends: dgx_h100
models:
  l: {transformer: config.json, sequence_length: 128}
  g: {transformer: {n_embd: 64, n_layer: 4, n_head: 4, vocab_size: 128}, flash_attention: false}
workload:
  jobs:
    - {model: l, gpus: 8, iterations: 1, global_batch: 8, micro_batch: 1, parallelism: {tensor: 2, zero: 1}}
    - {model: g, gpus: 4, duration: 1s, global_batch: 8, recompute: true, parallelism: {pipeline: 2, virtual_stages: 2}}
