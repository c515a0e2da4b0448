"""The gain of a run's islands from more cores: measured up to this machine's, and projected to 64.

Run it on an idle machine.
"""

import os
import statistics
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Optional

from .full_cluster import ALIBABA, write_alibaba
from .harness import CASES, Bench, Run
from .task_graph import Task, read_tasks, replay

CORES = sorted(os.sched_getaffinity(0))
PROJECTED_TARGETS = {4: None, 16: 13, 64: 40}


@dataclass
class Case:
    name: str
    experiment: Path
    settings: tuple[str, ...] = ()
    target: Optional[float] = None  # On two threads.
    eightfold: tuple[str, ...] = ()  # The settings for eight times the racks and jobs.
    is_hostile: bool = False


def cases(bench: Bench) -> list[Case]:
    packed = ("cluster.racks=128", "workload.generate.count=64", "workload.generate.interval=25us")
    flow = ("cluster.racks=512", "workload.generate.count=8000", "workload.generate.interval=6250us")
    # A quarter of the racks for the same jobs: they queue, and most are split over racks.
    crowded = ("cluster.racks=16", "workload.generate.count=400")
    listed = [Case("scale_packed", CASES / "scale_packed.yaml", target=1.8, eightfold=packed),
              Case("scale_flow", CASES / "scale_flow.yaml", target=1.8, eightfold=flow),
              Case("scale_flow, full", CASES / "scale_flow.yaml", crowded, is_hostile=True, eightfold=(
                  "cluster.racks=128", "workload.generate.count=3200", "workload.generate.interval=6250us"))]
    if ALIBABA.exists():
        listed.append(Case("Alibaba's trace, measured", write_alibaba(bench),
                           ("training.fast_forward_method=measure",), target=1.5))
    return listed


def wake_up_seconds() -> float:
    """The time from a message on one core to a sleeping process running on another."""
    trips = 2000
    there, back = os.pipe(), os.pipe()
    child = os.fork()
    os.sched_setaffinity(0, {CORES[0] if child else CORES[-1]})
    if child == 0:
        for _ in range(trips):
            os.write(back[1], os.read(there[0], 1))
        os._exit(0)
    times = []
    for _ in range(trips):
        began = time.perf_counter()
        os.write(there[1], b".")
        os.read(back[0], 1)
        times.append(time.perf_counter() - began)
    os.waitpid(child, 0)
    os.sched_setaffinity(0, CORES)
    for end in (*there, *back):
        os.close(end)
    return statistics.median(times) / 2


@dataclass
class Recording:
    """A run on one thread, with its tasks."""

    timed: Run
    tasks: list[Task]

    def gains(self, cores: int, hand_over: float, slowdown: float = 1) -> tuple[float, float]:
        """Of the simulation, and of the whole command. Each core is `slowdown` times as slow as one alone."""
        simulation = float(self.timed.engine["simulation_s"])
        # The scheduler's own time belongs to no task, so it is spread over all.
        stretch = simulation / sum(task.seconds for task in self.tasks) * slowdown
        projected = replay(self.tasks, cores, hand_over / stretch) * stretch
        return simulation / projected, self.timed.seconds / (self.timed.seconds - simulation + projected)


def record(bench: Bench, experiment: Path, settings: tuple[str, ...]) -> Recording:
    graph = bench.scratch / "tasks.csv"
    recordings = []
    for _ in range(bench.repeats):
        timed = bench.run(experiment, *settings, flags=("--task-graph", graph))
        recordings.append(Recording(timed, read_tasks(graph)))
    return min(recordings, key=lambda recording: recording.timed.seconds)


def measure(bench: Bench, case: Case, hand_over: float) -> None:
    counts = sorted({2**power for power in range(len(CORES).bit_length())} | {len(CORES)})
    once = partial(bench.run, case.experiment, *case.settings)
    pair, one, *more = bench.fastest(partial(bench.side_by_side, case.experiment, *case.settings),
                                     *(partial(once, threads=count) for count in counts))
    bench.report(f"{case.name}, 1 thread, at most {one.engine['peak_islands']} islands", one.seconds, "s")
    for count, timed in zip(counts[1:], more):
        bench.report(f"  gain on {count} threads", one.seconds / timed.seconds, "x",
                     at_least=case.target if count == 2 else None)
    if not more:
        return
    bench.report("  this machine's own gain, from two separate runs at once", 2 * one.seconds / pair.seconds, "x")
    _, predicted = record(bench, case.experiment, case.settings).gains(2, hand_over, pair.seconds / one.seconds)
    bench.report(f"  the replay predicts {predicted:.2f}x on 2 threads, which is off by",
                 abs(predicted * more[0].seconds / one.seconds - 1) * 100, "%", at_most=10)


def project(bench: Bench, case: Case, hand_over: float) -> None:
    recording = record(bench, case.experiment, case.eightfold)
    bench.report(f"  eight times the racks and jobs, 1 thread, {len(recording.tasks):,} tasks",
                 recording.timed.seconds, "s")
    for cores, target in PROJECTED_TARGETS.items():
        simulation, whole = recording.gains(cores, hand_over)
        bench.report(f"    PROJECTION for {cores} cores: the command gains {whole:.1f}x, its simulation",
                     simulation, "x", at_least=None if case.is_hostile else target)


def run(bench: Bench) -> None:
    hand_over = wake_up_seconds()
    bench.report("handing a task to a sleeping core", hand_over * 1e6, "us")
    for case in cases(bench):
        measure(bench, case, hand_over)
        if case.eightfold:
            project(bench, case, hand_over)
