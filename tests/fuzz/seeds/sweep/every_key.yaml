#set sweep.grid.network.model=[packet, flow]
#set workload.jobs.a.group=null
#set network.mtu=1500
workload: {jobs: [{name: a, gpus: 1, duration: 1s}]}
sweep:
  grid:
    workload.jobs.a.duration: {from: 1s, to: 0.5s, step: -250ms}
    network: {mtu: [1500, 9000], buffer: {from: 1MiB, to: 4MiB, factor: 2}}
    training.jitter: {from: 0, to: 0.2, step: 0.1}
  zip:
    - {cluster.link.bandwidth: {from: 25Gbps, to: 100Gbps, factor: 4}, dispatch: [{policy: sjf}, null]}
  exclude: [{training.jitter: [0.1], workload.jobs.a.duration: 1000ms}]
  repeat: 2
  baseline: {cluster.link.bandwidth: 25Gbps}
