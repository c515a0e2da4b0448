"""Experiments of any size in the manner of speed_64_racks."""

import random
from pathlib import Path

from .harness import Bench

WORKERS_PER_RACK = 15
RANKS = 8
MODELS = ("alexnet", "bert", "googlenet", "inception", "resnet50", "resnet101", "resnet152", "vgg11", "vgg16", "vgg19")


def write_crowd(bench: Bench, racks: int) -> Path:
    """Jobs of one iteration, on eight workers from anywhere, take a quarter of the GPUs and arrive 130 us apart."""
    draw = random.Random(racks)
    workers = racks * WORKERS_PER_RACK
    jobs = [{"model": MODELS[job % len(MODELS)], "gpus": RANKS, "iterations": 1, "submit": f"{130 * job}us",
             "workers": sorted(draw.sample(range(workers), RANKS))} for job in range(workers // 4)]
    return bench.write(f"crowd_{racks}_racks", {
        "cluster": {"racks": racks, "workers_per_rack": WORKERS_PER_RACK, "gpus_per_worker": 8,
                    "gpu": "a100_match_v100_bs", "link": {"bandwidth": "100Gbps", "latency": "1us"},
                    "uplink": {"bandwidth": "400Gbps", "latency": "1us"}},
        "network": {"model": "packet", "mtu": 9000, "slots": 512},
        "collective": {"algorithm": "switchml", "scheduler": "none"},
        "training": {"jitter": 0}, "workload": {"jobs": jobs}})
