"""Calibration: the error on the other runs of a source and GPU, after a fit to eight."""

import random
import re
from collections import defaultdict
from pathlib import Path
from statistics import mean

from .harness import Bench
from .training_runs import Row, experiment_of, training_runs

FITTED_RUNS = 8
LEAST_HELD_OUT = 3


def percent_error(bench: Bench, experiment: Path, row: Row, *settings: str) -> float:
    job, = bench.run(experiment, *settings).rows("jobs.csv")
    return 100 * abs(float(job["iteration_s"]) / float(row["step_s"]) - 1)


def calibrated_errors(bench: Bench, fitted: list[Row], held_out: list[Row]) -> tuple[float, float, float]:
    """The mean error on `held_out`, the one that `calibrate` led us to expect, and the seconds that it took."""
    fit = bench.scratch / "fit.yaml"
    paths = [bench.write(f"fitted{index}", experiment_of(row)) for index, row in enumerate(fitted)]
    fitting = bench.time([bench.program, "calibrate", *paths, "--out", fit])
    expected = re.findall(r"([\d.]+)%", re.findall(r"mean error.*", fitting.output)[0])[-1]
    errors = [percent_error(bench, bench.write("held_out", experiment_of(row)), row, f"cluster.calibration={fit}")
              for row in held_out]
    return mean(errors), float(expected), fitting.seconds


def run(bench: Bench) -> None:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in training_runs():
        groups[f"{row['source']}, {row['gpu']}"].append(row)

    found = []
    for name, rows in sorted(groups.items()):
        if len(rows) < FITTED_RUNS + LEAST_HELD_OUT:
            continue
        # The rows that the built-in constants and the prior have seen are never held out.
        seen = [row for row in rows if row["fitted"]]
        unseen = [row for row in rows if not row["fitted"]]
        draws = random.Random(name)
        trials = []
        for _ in range(bench.repeats):
            shuffled = draws.sample(seen, len(seen)) + draws.sample(unseen, len(unseen))
            held_out = [row for row in shuffled[FITTED_RUNS:] if not row["fitted"]]
            trials.append((*calibrated_errors(bench, shuffled[:FITTED_RUNS], held_out),
                           mean(percent_error(bench, bench.write("plain", experiment_of(row)), row)
                                for row in held_out)))
        after, expected, seconds, before = (mean(column) for column in zip(*trials))
        bench.report(f"{name}: {len(held_out)} other runs", after, "%")
        bench.report("  without calibration", before, "%")
        bench.report("  what calibrate expects, from runs left out", expected, "%")
        bench.report("  the time of calibrate", seconds, "s")
        found.append((after, len(held_out)))
    bench.report("the mean over sources", mean(error for error, _ in found), "%", at_most=6)
    bench.report("the mean over runs", sum(error * count for error, count in found) / sum(count for _, count in found),
                 "%", at_most=6)
