"""The packet engine's speed, its gain from threads, and its memory."""

import subprocess
from functools import partial

from .harness import CASES, Bench, Run

TIMES_FASTER = {"speed_16_racks": 120, "crowd_sincronia_none": 40}


def yardstick_seconds(bench: Bench) -> dict[str, float]:
    if bench.yardstick is None:
        return {}
    lines = subprocess.run([bench.yardstick.resolve()], check=True, capture_output=True, text=True).stdout.splitlines()
    return {line.split()[0]: float(line.split()[1]) for line in lines}


def describe(bench: Bench, what: str, timed: Run) -> None:
    hops = timed.json("summary.json")["packet_hops"]
    bench.report(f"{what}: {timed.seconds:.2f} s, {timed.peak_mib:.0f} MiB", hops / timed.seconds / 1e6, "M hops/s")


def run(bench: Bench) -> None:
    yardstick = yardstick_seconds(bench)
    for case, target in TIMES_FASTER.items():
        [timed] = bench.fastest(partial(bench.run, CASES / f"{case}.yaml"))
        describe(bench, f"{case}, 1 thread", timed)
        if case in yardstick:
            bench.report(f"  against SwitchML-omnetpp, estimated at {yardstick[case]:.0f} s",
                         yardstick[case] / timed.seconds, "x", at_least=target)

    large = partial(bench.run, CASES / "speed_64_racks.yaml")
    one, two, eight, pair = bench.fastest(large, partial(large, threads=2), partial(large, threads=8),
                                          partial(bench.side_by_side, CASES / "speed_64_racks.yaml"))
    describe(bench, "speed_64_racks, 1 thread", one)
    bench.report("  speed-up on 2 threads", one.seconds / two.seconds, "x", at_least=1.75)
    bench.report("  this machine's own, from two separate runs at once", 2 * one.seconds / pair.seconds, "x")
    bench.report("  speed-up on 8 threads", one.seconds / eight.seconds, "x", at_least=1)
    bench.report("  peak memory on 2 threads", two.peak_mib, "MiB", at_most=1024)
    for setting in ("collective.scheduler=bytescheduler", "collective.algorithm=ring"):
        one, two = bench.fastest(partial(large, setting), partial(large, setting, threads=2))
        describe(bench, f"speed_64_racks with {setting.split('=')[1]}, 1 thread", one)
        bench.report("  speed-up on 2 threads", one.seconds / two.seconds, "x", at_least=1.4)
