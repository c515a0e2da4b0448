#set workload.jobs.a.iterations=3
#set cluster.uplink={bandwidth: 12.5GB/s}
extends: base.yaml
name: "all"
seed: 7
cluster:
  topology: fat_tree
  link: {bandwidth: 25Gbps}
  compute_speed: {1: 0.5}
  link_bandwidth: {worker0-rack0: 1Gbps}
network: {mtu: 1500, buffer: 1MiB, loss_probability: 0.01, retransmission_timeout: 1ms}
collective: {algorithm: ring, scheduler: sincronia, efficiency: 0.9}
dispatch: {policy: tiresias, thresholds: [1h, 2h]}
training: {jitter: 0.1}
models:
  m:
    layers: [&l {elements: 1e6, forward: 1ms, backward: 2ms}, {<<: *l, update: 1us}]
  p: {profile: profile.csv}
workload:
  jobs:
    - {name: a, model: m, workers: [0, 1], iterations: 1, submit: 1.5s, group: 'g'}
    - {model: p, gpus: 2, duration: 1min, time_limit: 2h}
    - {gpus: 1, background: true}
