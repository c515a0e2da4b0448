"""One packet island's gain from more cores: measured on two, and projected to 64. Run it on an idle machine."""

import math
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from .crowds import write_crowd
from .harness import CASES, Bench, Run

SCATTERED = CASES / "scale_scattered.yaml"
EIGHTFOLD = ("cluster.racks=128", "workload.generate.count=64", "workload.generate.interval=25us")


@dataclass
class Case:
    name: str
    experiment: Path
    settings: tuple[str, ...] = ()
    targets: dict[int, float] = field(default_factory=dict)  # By cores.

    def run(self, bench: Bench, shards: int, threads: int = 1) -> Run:
        return bench.run(self.experiment, *self.settings, threads=threads, flags=("--packet-shards", shards))


@dataclass
class HandOver:
    """What passing work between two cores costs, in seconds."""

    barrier: float
    crossing: float


def outside_shards(timed: Run) -> float:
    """For a run on one thread: the time of the hosts, of setting up and of cutting."""
    return float(timed.engine["simulation_s"] - timed.engine["shard_work_s"])


def measure_hand_over(bench: Bench) -> HandOver:
    """Runs two shards on one thread and on two, in experiments that nothing is projected for."""
    thin = Case("thin", CASES / "crowd_sincronia_none.yaml")
    one, two = bench.fastest(partial(thin.run, bench, 2), partial(thin.run, bench, 2, threads=2))
    beyond_shards = two.engine["simulation_s"] - two.engine["shard_critical_path_s"] - outside_shards(one)
    barrier = max(beyond_shards, 0) / two.engine["windows"]

    thick = Case("thick", CASES / "speed_16_racks.yaml")
    one, two = bench.fastest(partial(thick.run, bench, 2), partial(thick.run, bench, 2, threads=2))
    return HandOver(barrier, max(two.engine["shard_work_s"] - one.engine["shard_work_s"], 0) / two.engine["crossings"])


def projected_seconds(timed: Run, hand_over: HandOver) -> float:
    """The simulation's time with a core for each shard of a run on one thread. A window takes as long as its slowest
    shard, whose crossings then come from other cores, and a barrier that grows with the logarithm of the cores."""
    engine = timed.engine
    slowest_share = engine["shard_critical_path_s"] / engine["shard_work_s"]
    return float(outside_shards(timed) + engine["shard_critical_path_s"]
                 + engine["crossings"] * slowest_share * hand_over.crossing
                 + engine["windows"] * math.log2(engine["shards"]) * hand_over.barrier)


def check_projection(bench: Bench, case: Case, hand_over: HandOver) -> None:
    one, two = bench.fastest(partial(case.run, bench, 2), partial(case.run, bench, 2, threads=2))
    predicted, measured = projected_seconds(one, hand_over), two.engine["simulation_s"]
    bench.report(f"{case.name}: {predicted:.2f} s predicted on 2 threads and {measured:.2f} s measured, an error of",
                 abs(predicted / measured - 1) * 100, "%", at_most=10)


def project(bench: Bench, case: Case, hand_over: HandOver) -> None:
    counts = (16, 64)
    whole, *cut = bench.fastest(*(partial(case.run, bench, shards) for shards in (1, *counts)))
    alone = whole.engine["simulation_s"]
    bench.report(f"{case.name}, 1 thread", alone, "s")
    for cores, timed in zip(counts, cut):
        bench.report(f"  PROJECTION for {cores} cores, with {outside_shards(timed):.2f} s outside the shards and "
                     f"{timed.engine['shard_critical_path_s']:.2f} s in the slowest",
                     alone / projected_seconds(timed, hand_over), "x", at_least=case.targets.get(cores))
    most = cut[-1].engine
    bench.report("  events on 64 shards, over those on one", most["events"] / whole.engine["events"], "x")
    bench.report("  the same with crossings", (most["events"] + most["crossings"]) / whole.engine["events"], "x",
                 at_most=1.25)


def run(bench: Bench) -> None:
    hand_over = measure_hand_over(bench)
    bench.report("a barrier between two cores", hand_over.barrier * 1e9, "ns")
    bench.report("an event that crosses between them", hand_over.crossing * 1e9, "ns")
    check_projection(bench, Case("scale_scattered", SCATTERED), hand_over)
    check_projection(bench, Case("speed_64_racks", CASES / "speed_64_racks.yaml"), hand_over)
    project(bench, Case("scale_scattered, eight times the racks and jobs", SCATTERED, EIGHTFOLD, {16: 12, 64: 32}),
            hand_over)
    project(bench, Case("speed_64_racks on 256 racks", write_crowd(bench, 256), targets={16: 7, 64: 14}), hand_over)
