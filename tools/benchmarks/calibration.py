"""Calibration: the error on the other runs of a source and GPU, after a fit to eight."""

import random
import re
from collections import defaultdict
from statistics import mean
from typing import NamedTuple

from .harness import Bench
from .training_runs import Row, experiment_of, training_runs

FITTED_RUNS = 8
LEAST_HELD_OUT = 3


class Trial(NamedTuple):
    """One fit. Errors are in percent."""

    held_out: list[Row]
    error: float
    expected: float  # What `calibrate` reports from runs left out.
    difference: float  # The largest between a time of `calibrate` and that of `run`.
    seconds: float


def percent_error(bench: Bench, row: Row, *settings: str) -> float:
    job, = bench.run(bench.write("row", experiment_of(row)), *settings).rows("jobs.csv")
    return 100 * (float(job["iteration_s"]) / float(row["step_s"]) - 1)


def trial(bench: Bench, rows: list[Row], draws: random.Random) -> Trial:
    # The rows that the built-in constants and the prior have seen are never held out.
    shuffled = sorted(draws.sample(rows, len(rows)), key=lambda row: not row["fitted"])
    fitted, held_out = shuffled[:FITTED_RUNS], [row for row in shuffled[FITTED_RUNS:] if not row["fitted"]]
    fit = bench.scratch / "fit.yaml"
    paths = [bench.write(f"fitted{index}", experiment_of(row)) for index, row in enumerate(fitted)]
    fitting = bench.time([bench.program, "calibrate", *paths, "--out", fit])
    *reported, means = re.findall(r"% +([-+]?[\d.]+)% +([-+]?[\d.]+)%", fitting.output)
    errors = [percent_error(bench, row, f"cluster.calibration={fit}") for row in fitted + held_out]
    difference = max(100 * abs((100 + float(after)) / (100 + ran) - 1) for (after, _), ran in zip(reported, errors))
    error = mean(abs(each) for each in errors[FITTED_RUNS:])
    return Trial(held_out, error, float(means[1]), difference, fitting.seconds)


def run(bench: Bench) -> None:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in training_runs():
        groups[f"{row['source']}, {row['gpu']}"].append(row)

    errors, counts, differences = [], [], []
    for name, rows in sorted(groups.items()):
        if len(rows) < FITTED_RUNS + LEAST_HELD_OUT:
            continue
        draws = random.Random(name)
        trials = [trial(bench, rows, draws) for _ in range(bench.repeats)]
        plain = {id(row): abs(percent_error(bench, row)) for row in rows if not row["fitted"]}
        errors.append(mean(each.error for each in trials))
        counts.append(len(trials[0].held_out))
        differences += [each.difference for each in trials]
        bench.report(f"{name}: {counts[-1]} other runs", errors[-1], "%", at_most=6)
        bench.report("  without calibration", mean(plain[id(row)] for each in trials for row in each.held_out), "%")
        bench.report("  what calibrate expects, from runs left out", mean(each.expected for each in trials), "%")
        bench.report("  the time of calibrate", mean(each.seconds for each in trials), "s")
    bench.report("the mean over sources", mean(errors), "%", at_most=6)
    bench.report("the mean over runs", sum(error * count for error, count in zip(errors, counts)) / sum(counts), "%")
    bench.report("the largest difference between calibrate's time of a job and run's", max(differences), "%")
