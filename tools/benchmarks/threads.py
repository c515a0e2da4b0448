"""The gain from 2, 4, 8... threads, up to all of this machine's cores. Run it on an idle machine."""

import os
from functools import partial

from .crowds import write_crowd
from .harness import Bench


def run(bench: Bench) -> None:
    cores = len(os.sched_getaffinity(0))
    racks = max(64, 4 * cores)
    counts = sorted({2**power for power in range(cores.bit_length())} | {cores})
    crowd = write_crowd(bench, racks)
    runs = bench.fastest(*(partial(bench.run, crowd, threads=count) for count in counts))
    bench.report(f"{racks} racks, 1 thread", runs[0].seconds, "s")
    for count, timed in zip(counts[1:], runs[1:]):
        waiting = timed.engine["waiting_s"] / (count * timed.seconds)
        bench.report(f"  {count} threads: available parallelism {timed.engine['available_parallelism']:.1f}, "
                     f"{waiting:.0%} waiting", runs[0].seconds / timed.seconds, "x")
