"""The wall time that `trainyard check` predicts, over the time that the run takes. ESTIMATE_SEED picks other runs."""

import os
import re
import statistics
from pathlib import Path

from . import fast_forward, flow_accuracy, prediction
from .harness import CASES, Bench

SECONDS = {"ms": 1e-3, "s": 1, "min": 60, "h": 3600}
FIXED = ["full_days", "full_scattered", "full_llm_month", "speed_16_racks", "speed_gpt_175b", "speed_llama_405b",
         "scale_flow", "crowd_sincronia_none"]


def ratio(bench: Bench, experiment: Path, *settings: str) -> float:
    sets = [word for setting in ("output.solo=false", *settings) for word in ("--set", setting)]
    said = re.search(r"wall time +about ([\d.]+) (\w+)", bench.time([bench.program, "check", experiment, *sets]).output)
    assert said is not None
    return float(said[1]) * SECONDS[said[2]] / bench.run(experiment, *settings).seconds


def run(bench: Bench) -> None:
    first = int(os.environ.get("ESTIMATE_SEED", 1000))
    groups = {
        "reference cases, which the costs were fitted to": [ratio(bench, CASES / f"{name}.yaml") for name in FIXED],
        "packet runs": [ratio(bench, bench.write("e", flow_accuracy.experiment(seed)))
                        for seed in range(first, first + 36, 5)],
        "flow runs": [ratio(bench, bench.write("e", flow_accuracy.experiment(seed)), "network.model=flow",
                            "workload.jobs.0.iterations=40", "workload.jobs.1.iterations=40")
                      for seed in range(first, first + 36)],
        "measured runs": [ratio(bench, bench.write("e", fast_forward.long_experiment(seed)),
                                "training.fast_forward=true") for seed in range(first, first + 36, 5)],
        "predicted runs": [ratio(bench, bench.write("e", prediction.workload(seed)), "training.fast_forward=true")
                           for seed in range(first, first + 8)]}
    for name, ratios in groups.items():
        bench.report(f"{len(ratios)} {name}: {min(ratios):.2f}x to {max(ratios):.2f}x; within a factor of 3",
                     100 * statistics.mean(1 / 3 <= one <= 3 for one in ratios), "%", at_least=100)
