"""Measured fast-forward: its error on seeded random experiments. FAST_SEED picks others."""

import os
import random
import statistics
from typing import Any, Optional

from .flow_accuracy import experiment
from .harness import Bench

Experiment = dict[str, Any]


def long_experiment(seed: int) -> Experiment:
    """One of the flow model's experiments with a thousand iterations, and chunks few enough to run them all."""
    settings = experiment(seed)
    settings["network"]["model"] = "flow"
    settings["collective"]["chunk_elements"] = 16_777_216
    for job in settings["workload"]["jobs"]:
        job["iterations"] = 1000
    return settings


def twins(seed: int) -> Experiment:
    """The hardest kind: without jitter, jobs of one model can hold any of several rhythms, or starve each other."""
    settings = long_experiment(seed)
    settings["training"]["jitter"] = 0
    jobs = settings["workload"]["jobs"]
    for job in jobs:
        job.update({key: jobs[0][key] for key in (("model", "workers", "gpus") if seed // 36 % 2 else ("model",))})
    return settings


def small_model(draw: random.Random) -> dict[str, Any]:
    return {"layers": [{"elements": draw.randint(10_000, 100_000), "forward": f"{draw.randint(20, 200)}us",
                        "backward": f"{draw.randint(40, 400)}us", "update": "10us"}
                       for _ in range(draw.randint(1, 3))]}


def small(seed: int, network: str) -> Experiment:
    """With models small enough for a thousand iterations of packets."""
    settings = long_experiment(seed)
    settings["network"]["model"] = network
    settings["models"] = {}
    draw = random.Random(seed)
    for number, job in enumerate(settings["workload"]["jobs"]):
        settings["models"][f"small{number}"] = small_model(draw)
        job.update(model=f"small{number}", submit=f"{draw.randint(0, 1000)}us")
    return settings


def crowd(seed: int) -> Experiment:
    """Jobs that come and go, and so many that each is allowed the largest error."""
    draw = random.Random(seed)
    jobs = []
    for number in range(400):
        first = draw.randrange(14)
        jobs.append({"model": f"small{draw.randrange(3)}", "gpus": 2, "workers": [first, first + draw.randint(1, 2)],
                     "iterations": 1000, "submit": f"{number * 150}ms"})
    return {"seed": seed, "network": {"model": "flow"},
            "cluster": {"racks": 1, "workers_per_rack": 16, "gpus_per_worker": 16, "link": {"bandwidth": "10Gbps"}},
            "models": {f"small{number}": small_model(draw) for number in range(3)}, "workload": {"jobs": jobs}}


def compare(bench: Bench, name: str, experiments: list[Experiment], job_limit: Optional[float] = 5) -> None:
    mean_errors, job_errors, skipped = [], [], []
    for settings in experiments:
        path = bench.write("long", settings)
        results = []
        for setting in ("false", "true"):
            done = bench.run(path, f"training.fast_forward={setting}", "training.fast_forward_method=measure")
            results.append((done.json("summary.json"), [float(job["run_s"]) for job in done.rows("jobs.csv")]))
        (whole, whole_times), (fast, fast_times) = results
        mean_errors.append(100 * abs(fast["mean_jct_s"] / whole["mean_jct_s"] - 1))
        job_errors += [100 * abs(ours / truth - 1) for ours, truth in zip(fast_times, whole_times)]
        skipped.append(100 * (1 - fast["simulated_share"]))
    bench.report(f"{len(experiments)} {name}: mean change in mean_jct_s", statistics.mean(mean_errors), "%")
    bench.report("  worst", max(mean_errors), "%", at_most=1)
    bench.report("  worst change in a job's run_s", max(job_errors), "%", at_most=job_limit)
    bench.report("  iterations skipped, mean", statistics.mean(skipped), "%")
    bench.report("  least", min(skipped), "%", at_least=50)


def change_by_chance(bench: Bench, settings: Experiment) -> float:
    """The greatest change in a job's run time, in per cent, from other jitter without fast-forward."""
    path = bench.write("long", settings)
    one, other = ([float(job["run_s"]) for job in bench.run(path, f"seed={seed}").rows("jobs.csv")] for seed in (1, 2))
    return max(100 * abs(ours / theirs - 1) for ours, theirs in zip(one, other))


def run(bench: Bench) -> None:
    first = int(os.environ.get("FAST_SEED", 0))
    compare(bench, "on the flow network", [long_experiment(first + index) for index in range(54)])
    compare(bench, "of identical jobs", [twins(first + 2 * index + index // 3 % 2) for index in range(36)])
    for network in ("packet", "ideal"):
        compare(bench, f"on the {network} network", [small(first + 7 * index, network) for index in range(6)])
    crowds = [crowd(first + index) for index in range(3)]
    compare(bench, "of 400 jobs", crowds, job_limit=None)
    bench.report("  worst change in a job's run_s from another seed alone",
                 max(change_by_chance(bench, settings) for settings in crowds), "%")
