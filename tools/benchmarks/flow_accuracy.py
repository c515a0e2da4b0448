"""The flow model against the packet model, on seeded random experiments. FLOW_SEED picks other ones."""

import os
import random
import statistics
from dataclasses import dataclass
from typing import Any

from .harness import Bench

EXPERIMENTS = 216
ALGORITHMS = ["switchml", "ring", "tree", "halving_doubling", "hierarchical", "parameter_server"]
WHOLE_LAYERS = ["none", "ready_and_go", "fifo_exclusive"]
SCHEDULERS = [*WHOLE_LAYERS, "bytescheduler", "sincronia", "deficit_round_robin"]
MODELS = ["alexnet", "bert", "googlenet", "inception", "resnet50", "resnet101", "resnet152", "vgg11", "vgg16",
          "vgg19"]


@dataclass
class Comparison:
    algorithm: str
    scheduler: str
    errors: list[float]  # of each job's run time, in per cent
    slowdown: float  # the greatest, with packets
    warned: bool  # that it needs packets
    packet_seconds: float
    flow_seconds: float


def experiment(seed: int) -> dict[str, Any]:
    """Any 36 seeds in a row cover every pair of an algorithm and a scheduler."""
    draw = random.Random(seed)
    racks, workers_per_rack = draw.randint(1, 4), draw.randint(3, 5)
    gbps = draw.choice([10, 25, 40, 100])
    cluster: dict[str, Any] = {"racks": racks, "workers_per_rack": workers_per_rack,
                               "link": {"bandwidth": f"{gbps}Gbps"}}
    if draw.random() < 0.7:
        cluster["uplink"] = {"bandwidth": f"{gbps * draw.choice([0.5, 1, 1, 2])}Gbps"}
    else:
        cluster.update(topology=draw.choice(["leaf_spine", "fat_tree"]), oversubscription=draw.choice([1, 2]))
    workers = range(racks * workers_per_rack)
    jobs = []
    for _ in range(draw.randint(2, 6)):  # fewer than a worker's GPUs, so none ever queues
        chosen = sorted(draw.sample(workers, draw.randint(2, min(8, len(workers)))))
        jobs.append({"model": draw.choice(MODELS), "gpus": len(chosen), "workers": chosen,
                     "iterations": draw.randint(3, 5), "submit": f"{draw.randint(0, 100_000)}us"})
    return {
        "seed": seed,
        "cluster": cluster,
        "network": {"routing": draw.choice(["ecmp", "ecmp", "spray"])},
        "collective": {"algorithm": ALGORITHMS[seed % 6], "scheduler": SCHEDULERS[seed // 6 % 6],
                       "chunk_elements": draw.choice([262_144, 262_144, 2_621_440])},
        "training": {"jitter": draw.choice([0, 0.02])},
        "workload": {"jobs": jobs},
    }


def compare(bench: Bench, seed: int) -> Comparison:
    settings = experiment(seed)
    path = bench.write("random", settings)

    def simulate(*overrides: str) -> tuple[list[dict[str, str]], float]:
        done = bench.run(path, *overrides)
        return done.rows("jobs.csv"), done.json("run.json")["simulation_s"]

    packet, packet_seconds = simulate("network.model=packet")
    flow, flow_seconds = simulate("network.model=flow")
    again = bench.run(path, "network.model=flow", "output.solo=true")
    with_solo = again.rows("jobs.csv")
    errors = [100 * abs(float(ours["run_s"]) / float(truth["run_s"]) - 1) for ours, truth in zip(flow, packet)]
    slowdown = max(float(truth["run_s"]) / float(ours["solo_s"]) for ours, truth in zip(with_solo, packet))
    collective = settings["collective"]
    return Comparison(collective["algorithm"], collective["scheduler"], errors, slowdown,
                      "network.model: packet" in again.errors, packet_seconds, flow_seconds)


def errors_of(comparisons: list[Comparison]) -> list[float]:
    return [error for comparison in comparisons for error in comparison.errors]


def speed_up(comparisons: list[Comparison]) -> float:
    return sum(one.packet_seconds for one in comparisons) / sum(one.flow_seconds for one in comparisons)


def run(bench: Bench) -> None:
    first = int(os.environ.get("FLOW_SEED", 1008))
    results = [compare(bench, seed) for seed in range(first, first + EXPERIMENTS)]
    groups = {f"algorithm {name}": [one for one in results if one.algorithm == name] for name in ALGORITHMS}
    groups |= {f"scheduler {name}": [one for one in results if one.scheduler == name] for name in SCHEDULERS}
    for name, group in groups.items():
        bench.report(f"{name}: {speed_up(group):.0f}x faster, worst error {max(errors_of(group)):.1f}%, mean",
                     statistics.mean(errors_of(group)), "%")

    errors = errors_of(results)
    bench.report(f"of {len(results)} experiments, those with a slowdown above 1.3",
                 100 * statistics.mean(one.slowdown > 1.3 for one in results), "%", at_least=50)
    bench.report(f"mean error in run_s of {len(errors)} jobs", statistics.mean(errors), "%", at_most=1)
    bench.report("worst error in run_s", max(errors), "%")
    bench.report("  in the runs without a warning", max(errors_of([one for one in results if not one.warned])), "%",
                 at_most=10)
    bench.report("runs with a warning", 100 * statistics.mean(one.warned for one in results), "%", at_most=10)
    bench.report("faster than packets, in the worst experiment", min(speed_up([one]) for one in results), "x",
                 at_least=1)
    whole = [one for one in results if one.scheduler in WHOLE_LAYERS]
    bench.report("faster than packets without chunks, in all", speed_up(whole), "x", at_least=30)
    bench.report("  in the worst experiment", min(speed_up([one]) for one in whole), "x")
