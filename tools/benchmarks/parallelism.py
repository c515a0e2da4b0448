"""The available parallelism of 256 racks, and a projection of the gain on 16 and 64 cores."""

import math
import os
from functools import partial
from pathlib import Path

from .crowds import write_crowd
from .harness import CASES, Bench, Run


def window_seconds(bench: Bench) -> float:
    """What two threads lose in each window, beyond what uneven shards explain."""
    case = partial(bench.run, CASES / "speed_64_racks.yaml")
    one, two = bench.fastest(case, partial(case, threads=2))
    lost = two.seconds - one.seconds / two.engine["available_parallelism"]
    return max(float(lost / two.engine["windows"]), 0)


def run_on_one_core(bench: Bench, experiment: Path, shards: int) -> Run:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        return bench.run(experiment, threads=shards)
    finally:
        os.sched_setaffinity(0, cores)


def run(bench: Bench) -> None:
    window = window_seconds(bench)
    bench.report("cost of a window on 2 threads", window * 1e6, "us")
    crowd = write_crowd(bench, 256)
    whole = run_on_one_core(bench, crowd, 1)
    bench.report(f"256 racks in one shard, {whole.engine['windows']:,} windows", whole.cpu_seconds, "s")
    for shards, target in ((16, None), (64, 40)):
        cut = run_on_one_core(bench, crowd, shards)
        available = cut.engine["available_parallelism"]
        bench.report(f"in {shards} shards, {cut.cpu_seconds:.1f} s on one core: available parallelism", available,
                     at_least=target)
        # A meeting is taken to cost as much again for each doubling of the threads.
        seconds = cut.cpu_seconds / available + cut.engine["windows"] * window * math.log2(shards)
        bench.report(f"  PROJECTED gain on {shards} cores", whole.cpu_seconds / seconds, "x")
