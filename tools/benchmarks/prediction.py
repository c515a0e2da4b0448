"""Predicted fast-forward against simulating every iteration, on contended workloads. PREDICT_SEED picks others."""

import os
import random
import statistics
from typing import Any

from .harness import Bench

Experiment = dict[str, Any]

WORKLOADS = 24
JOBS = 100
MODELS = ["alexnet", "bert", "googlenet", "inception", "resnet50", "resnet101", "vgg11", "vgg16"]
SMALL_LLAMA = {"transformer": {"model_type": "llama", "hidden_size": 2048, "num_hidden_layers": 8,
                               "num_attention_heads": 16, "intermediate_size": 8192, "vocab_size": 32000},
               "sequence_length": 4096}
LAYOUTS = [{"zero": 0}, {"zero": 1, "tensor": 2}, {"zero": 3}, {"zero": 1, "tensor": 4, "pipeline": 2}]


def rails(draw: random.Random) -> Experiment:
    return {"extends": "dgx_a100", "network": {"routing": draw.choice(["ecmp", "ecmp", "spray"])},
            "cluster": {"racks": 4, "workers_per_rack": 8, "gpus_per_worker": 8, "oversubscription": 8,
                        "link": {"bandwidth": draw.choice(["25Gbps", "50Gbps", "100Gbps"])}}}


def one_card(draw: random.Random, algorithm: str, scheduler: str = "none") -> Experiment:
    return {"network": {"model": "flow"},
            "collective": {"algorithm": algorithm, "scheduler": scheduler, "chunk_elements": 4_194_304},
            "cluster": {"topology": draw.choice(["tree", "leaf_spine"]), "racks": 4, "workers_per_rack": 4,
                        "gpus_per_worker": 16, "link": {"bandwidth": draw.choice(["50Gbps", "100Gbps"])}}}


def pinned_jobs(draw: random.Random, cluster: dict[str, Any], sizes: list[int], group: int,
                seconds: float) -> list[dict[str, Any]]:
    """Jobs that keep the cluster nearly full, on GPUs that are drawn `group` at a time. Each comes when enough would
    be free if jobs took three times as long as on the ideal network. Workers with one card have GPUs to spare, so that
    their jobs never wait, and meet the same neighbours in both runs."""
    per_worker = (8 if cluster["gpus_per_worker"] == 8 else 4) // group
    free = [worker for worker in range(cluster["racks"] * cluster["workers_per_rack"]) for _ in range(per_worker)]
    running: list[tuple[float, list[int]]] = []
    now = 0.0
    jobs = []
    for _ in range(JOBS):
        groups = max(draw.choice(sizes) // group, 1)
        while len(free) < groups:
            running.sort()
            now = max(now, running[0][0])
            free += running.pop(0)[1]
        draw.shuffle(free)
        taken, free = sorted(free[:groups]), free[groups:]
        duration = seconds * draw.lognormvariate(0, 0.6)
        now += draw.expovariate(20 / seconds)
        running.append((now + 3 * duration, taken))
        jobs.append({"workers": [worker for worker in taken for _ in range(group)], "submit": f"{now:.6f}s",
                     "duration": f"{duration:.6f}s"})
    return jobs


def workload(seed: int) -> Experiment:
    """Any eight seeds in a row cover each kind."""
    draw = random.Random(seed)
    kind = seed % 8
    if kind < 3:
        settings = rails(draw)
        jobs = pinned_jobs(draw, settings["cluster"], [4, 8, 8, 16] if kind == 0 else [16, 16, 32, 64],
                           1 if kind == 0 else 8, 6)
    else:
        settings = (one_card(draw, "switchml") if kind == 3 else one_card(draw, "ring") if kind == 4 else
                    one_card(draw, draw.choice(["switchml", "ring"]), "bytescheduler") if kind == 5 else
                    one_card(draw, draw.choice(["tree", "halving_doubling"])) if kind == 6 else
                    one_card(draw, draw.choice(["hierarchical", "parameter_server"])))
        jobs = pinned_jobs(draw, settings["cluster"], [2, 4, 4, 8], draw.choice([1, 2]), 8)
    models = [draw.choice(["bert", "vgg16"]), *draw.sample(MODELS, 2)]
    for job in jobs:
        job.update({"model": "llama", "parallelism": draw.choice(LAYOUTS), "micro_batch": 2} if kind == 2
                   else {"model": draw.choice(models)})
    return {**settings, "seed": seed, "models": {"llama": SMALL_LLAMA}, "dispatch": {"policy": "backfill"},
            "workload": {"jobs": jobs}}


def run(bench: Bench) -> None:
    first = int(os.environ.get("PREDICT_SEED", 1000))
    job_errors, mean_errors, gains, slowdowns = [], [], [], []
    for seed in range(first, first + WORKLOADS):
        path = bench.write("contended", workload(seed))
        whole = bench.run(path)
        truths = [float(job["run_s"]) for job in whole.rows("jobs.csv")]
        fast = bench.run(path, "training.fast_forward=true", "output.solo=auto")
        times = [float(job["run_s"]) for job in fast.rows("jobs.csv")]
        job_errors.append(100 * statistics.mean(abs(ours / truth - 1) for ours, truth in zip(times, truths)))
        mean_errors.append(100 * abs(sum(times) / sum(truths) - 1))
        gains.append(whole.seconds / fast.seconds)
        slowdowns.append(fast.json("summary.json")["mean_slowdown"])
        bench.report(f"seed {seed}: slowdown {slowdowns[-1]:.2f}, {gains[-1]:.0f}x faster, mean off by "
                     f"{mean_errors[-1]:.1f}%, a job by", job_errors[-1], "%")
    bench.report(f"{WORKLOADS} workloads: mean error in a job's run_s", statistics.mean(job_errors), "%", at_most=5)
    bench.report("  in the worst workload", max(job_errors), "%")
    for least, most in ((0, 1.05), (1.05, 2), (2, 100)):
        errors = [error for error, slowdown in zip(job_errors, slowdowns) if least <= slowdown < most]
        if errors:
            bench.report(f"  in the {len(errors)} with slowdowns from {least} to {most}", statistics.mean(errors), "%")
    bench.report("mean error in the mean run_s", statistics.mean(mean_errors), "%", at_most=2)
    bench.report("  worst", max(mean_errors), "%")
    bench.report("faster than every iteration, least", min(gains), "x", at_least=10)
    bench.report("  median", statistics.median(gains), "x")
