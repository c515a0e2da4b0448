# Two jobs that only send gradients, on round numbers: a packet holds 100 elements and takes 1 us on the wire.
cluster: {racks: 1, workers_per_rack: 5, gpus_per_worker: 1, link: {bandwidth: 8Gbps, latency: 1us}}
network: {mtu: 1000, elements_per_packet: 100}
collective: {scheduler: smallest_first, chunk_elements: 1000}
dispatch: {placement: last_fit}
models:
  large: {layers: [{elements: 2000}]}
  small: {layers: [{elements: 1000}]}
workload:
  jobs:
    - {name: large, model: large, gpus: 2, iterations: 1}
    - {name: small, model: small, gpus: 2, iterations: 1}
