"""Published training runs: the error in iteration time, in the choice of a layout, and in memory."""

from collections import defaultdict
from statistics import mean, median
from typing import Callable, Iterable, NamedTuple

from .harness import Bench
from .training_runs import Row, experiment_of, training_runs

JOB = ("source", "gpu", "gpus", "model", "layers", "precision", "sequence", "global_batch")
LAYOUT = ("micro_batch", "tensor", "pipeline", "virtual_stages", "context", "expert", "zero", "recompute",
          "sequence_parallel")
MANY_LAYOUTS = 5


class Outcome(NamedTuple):
    row: Row
    seconds: float  # Of the simulated iteration.
    measured_mfu: float
    wall_seconds: float

    @property
    def error(self) -> float:
        return float(100 * abs(self.seconds / self.row["step_s"] - 1))

    @property
    def chip(self) -> str:
        return str(self.row["gpu"].split("-")[0])


def simulate(bench: Bench, row: Row) -> Outcome:
    done = bench.run(bench.write("published", experiment_of(row)))
    job, = done.rows("jobs.csv")
    seconds = float(job["run_s"])
    return Outcome(row, seconds, float(job["mfu"]) * float(job["iteration_s"]) / row["step_s"], done.seconds)


def memory_ratio(bench: Bench, row: Row) -> float:
    """Ours over the reported, which is taken to be in GiB."""
    experiment = experiment_of(row)
    experiment["workload"]["jobs"][0]["gradients"] = "fp32" if row["fp32_gradients"] else "bf16"
    job, = bench.run(bench.write("published", experiment), "network.model=ideal").rows("jobs.csv")
    return float(int(job["memory_per_gpu_bytes"]) / 2**30 / row["memory_gb"])


def grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], object]) -> dict[object, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return groups


def report_times(bench: Bench, outcomes: list[Outcome]) -> None:
    fitted = [outcome for outcome in outcomes if outcome.row["fitted"]]
    others = [outcome for outcome in outcomes if not outcome.row["fitted"]]
    usual_mfu = {kind: median(outcome.measured_mfu for outcome in group) for kind, group in
                 grouped(fitted, lambda outcome: (outcome.chip, outcome.row["precision"])).items()}

    def guess_error(group: list[Outcome]) -> float:
        overall = median(outcome.measured_mfu for outcome in fitted)
        return mean(100 * abs(each.measured_mfu / usual_mfu.get((each.chip, each.row["precision"]), overall) - 1)
                    for each in group)

    for name, group in grouped(others, lambda outcome: f"{outcome.row['source']}, {outcome.chip}").items():
        errors = [outcome.error for outcome in group]
        bench.report(f"{name}: {len(group)} rows, worst {max(errors):.0f}%, constant MFU {guess_error(group):.1f}%",
                     mean(errors), "%")
    bench.report(f"the {len(others)} rows not fitted to: mean error", mean(each.error for each in others), "%",
                 at_most=12)
    bench.report("  the median", median(each.error for each in others), "%")
    bench.report("  a constant MFU for each GPU and precision", guess_error(others), "%")
    bench.report("  SimuMax's own, on its rows",
                 mean(abs(each.row["simumax_error"]) for each in others if each.row["simumax_error"]), "%")
    bench.report(f"the {len(fitted)} rows fitted to: mean error", mean(each.error for each in fitted), "%")


def report_choices(bench: Bench, outcomes: list[Outcome]) -> None:
    """How much slower the layout that we would choose really was than the source's best."""
    losses = defaultdict(list)
    for group in grouped(outcomes, lambda outcome: tuple(outcome.row[key] for key in JOB)).values():
        # A layout that was run twice counts with its better time.
        layouts = [min(same, key=lambda outcome: float(outcome.row["step_s"]))
                   for same in grouped(group, lambda outcome: tuple(outcome.row[key] for key in LAYOUT)).values()]
        if len(layouts) >= MANY_LAYOUTS:
            chosen = min(layouts, key=lambda outcome: outcome.seconds).row
            losses[chosen["source"]].append(chosen["step_s"] / min(each.row["step_s"] for each in layouts) - 1)
    for source, some in losses.items():
        bench.report(f"{source}: of {len(some)} jobs, our best layout is within 5% (worst {max(some):.0%}) in",
                     sum(loss <= 0.05 for loss in some))
    bench.report("all jobs with many layouts: our best is within 5% in",
                 100 * mean(loss <= 0.05 for some in losses.values() for loss in some), "%", at_least=80)


def report_memory(bench: Bench, rows: list[Row]) -> None:
    ratios = defaultdict(list)
    for row in rows:
        # Whether a tensor group splits the sequence decides much of its memory.
        if row["memory_gb"] and (row["tensor"] == 1 or row["sequence_parallel"] is not None):
            ratios[row["source"]].append(memory_ratio(bench, row))
    for source, some in ratios.items():
        bench.report(f"{source}: memory in {len(some)} rows, {min(some):.2f} to {max(some):.2f} times; mean error",
                     100 * mean(abs(ratio - 1) for ratio in some), "%")


def run(bench: Bench) -> None:
    rows = training_runs()
    outcomes = [simulate(bench, row) for row in rows]
    report_times(bench, outcomes)
    report_choices(bench, outcomes)
    report_memory(bench, rows)
    bench.report("the slowest row to simulate", max(each.wall_seconds for each in outcomes), "s", at_most=10)
