"""The packet engine on ten times the racks and jobs."""

from functools import partial

from .crowds import write_crowd
from .harness import Bench


def run(bench: Bench) -> None:
    small, large = bench.fastest(*(partial(bench.run, write_crowd(bench, racks)) for racks in (16, 160)))
    bench.report(f"time: {small.seconds:.2f} s on 16 racks, {large.seconds:.2f} s on 160",
                 large.seconds / small.seconds, "x", at_most=13)
    bench.report(f"memory: {small.peak_mib:.0f} MiB and {large.peak_mib:.0f} MiB", large.peak_mib / small.peak_mib, "x",
                 at_most=11)
