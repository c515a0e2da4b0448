"""What the tests of `trainyard sweep` share. Importing `in_scratch_folder` gives a module's tests these files."""

import subprocess
from pathlib import Path

import pytest
from conftest import PROGRAM, TIMEOUT, rows

# Two jobs that each need the whole cluster. In order, they end at LONG and LONG + 10 s; shortest first, at 10 s
# and LONG + 10 s. So the mean completion time is LONG + 5 s, or LONG / 2 + 10 s.
QUEUE = """
cluster: {racks: 1, workers_per_rack: 1, gpus_per_worker: 2}
workload:
  jobs:
    - {name: long, gpus: 2, duration: 100s, group: slow}
    - {name: short, gpus: 2, duration: 10s}
sweep:
  grid:
    workload.jobs.long.duration: {from: 100s, to: 200s, step: 100s}
    dispatch.policy: [fifo, sjf]
  baseline: {dispatch.policy: fifo}
"""

PACKETS = """
cluster: {racks: 2, workers_per_rack: 2, gpus_per_worker: 2}
dispatch: {placement: random}
models: {net: {profile: net.csv}}
workload:
  generate: {count: 3, models: net, gpus: [2, 4], iterations: 3, interval: 1ms, arrivals: poisson}
sweep:
  grid:
    collective.scheduler: [none, sincronia]
  zip:
    - {cluster.link.bandwidth: [10Gbps, 100Gbps], network.slots: [32, 128]}
  repeat: 3
  baseline: {collective.scheduler: none}
"""
PROFILE = "elements,forward_ps,backward_ps,update_ps\n500000,1000000000,2000000000,1000000\n"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("queue.yaml").write_text(QUEUE)
    Path("packets.yaml").write_text(PACKETS)
    Path("net.csv").write_text(PROFILE)


def trainyard(*words, status=0, program=PROGRAM, **options):
    done = subprocess.run([program, *map(str, words)], capture_output=True, text=True, timeout=TIMEOUT, **options)
    assert done.returncode == status, done.stderr
    return done


def sweep(*flags, file="packets.yaml", out="out", **options):
    return trainyard("sweep", file, "--out", out, *flags, **options)


def column(path, name):
    return [row[name] for row in rows(path)]


def folder_of(row):
    [folder] = Path("out/points").glob(row["id"] + "-*")
    return folder
