"""The packet engine's speed, its gain from threads, and its memory."""

import subprocess
from functools import partial

from .harness import CASES, Bench, Run

TIMES_FASTER = {"speed_16_racks": 300, "crowd_sincronia_none": 80}


def yardstick_seconds(bench: Bench) -> dict[str, float]:
    if bench.yardstick is None:
        return {}
    lines = subprocess.run([bench.yardstick.resolve()], check=True, capture_output=True, text=True).stdout.splitlines()
    return {line.split()[0]: float(line.split()[1]) for line in lines}


def seconds_per_hop(timed: Run) -> float:
    return timed.seconds / float(timed.engine["packet_hops_per_s"] * timed.engine["simulation_s"])


def describe(bench: Bench, what: str, timed: Run) -> None:
    bench.report(f"{what}: {timed.seconds:.2f} s, {timed.peak_mib:.0f} MiB", seconds_per_hop(timed) * 1e9, "ns a hop")


def run(bench: Bench) -> None:
    yardstick = yardstick_seconds(bench)
    for case, target in TIMES_FASTER.items():
        [timed] = bench.fastest(partial(bench.run, CASES / f"{case}.yaml"))
        describe(bench, f"{case}, 1 thread", timed)
        if case in yardstick:
            bench.report(f"  against SwitchML-omnetpp, estimated at {yardstick[case]:.0f} s",
                         yardstick[case] / timed.seconds, "x", at_least=target)

    scattered = partial(bench.run, CASES / "scale_scattered.yaml")
    aggregated, one, two = bench.fastest(partial(bench.run, CASES / "speed_16_racks.yaml"), scattered,
                                         partial(scattered, threads=2))
    describe(bench, "scale_scattered, 1 thread", one)
    bench.report("  a hop, over one of speed_16_racks", seconds_per_hop(one) / seconds_per_hop(aggregated), "x",
                 at_most=1.3)
    bench.report("  speed-up on 2 threads", one.seconds / two.seconds, "x", at_least=1.7)

    large = partial(bench.run, CASES / "speed_64_racks.yaml")
    one, two, eight, pair = bench.fastest(large, partial(large, threads=2), partial(large, threads=8),
                                          partial(bench.side_by_side, CASES / "speed_64_racks.yaml"))
    describe(bench, "speed_64_racks, 1 thread", one)
    bench.report("  speed-up on 2 threads", one.seconds / two.seconds, "x", at_least=1.7)
    bench.report("  this machine's own, from two separate runs at once", 2 * one.seconds / pair.seconds, "x")
    bench.report("  time on 8 threads, over that on 2", eight.seconds / two.seconds, "x", at_most=1.05)
    bench.report("  peak memory on 2 threads", two.peak_mib, "MiB", at_most=1024)
    for setting in ("collective.scheduler=bytescheduler", "collective.algorithm=ring"):
        one, two = bench.fastest(partial(large, setting), partial(large, setting, threads=2))
        describe(bench, f"speed_64_racks with {setting.split('=')[1]}, 1 thread", one)
        bench.report("  speed-up on 2 threads", one.seconds / two.seconds, "x", at_least=1.5)
