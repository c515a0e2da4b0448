# Machines of eight MI300X on a non-blocking, rail-optimised fabric. No training run checks this preset.
# The bandwidth is fitted to large all-reduces on two machines; the latencies are the H100's, for want of a measurement.
cluster:
  topology: rail
  racks: 16
  workers_per_rack: 32
  gpus_per_worker: 8
  nics_per_worker: 8
  gpu: mi300x
  link: {bandwidth: 400Gbps, latency: 1us}
  intra_worker: {bandwidth: 319GB/s, latency: 0.74us, startup: 5.58us}
network: {model: flow, routing: spray}
collective: {library: nccl, algorithm: auto, all_to_all: direct}
