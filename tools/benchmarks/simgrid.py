"""The flow model against SimGrid, on the same contended ring all-reduces."""

import random
import statistics
import subprocess
from functools import partial
from pathlib import Path

from .harness import ROOT, Bench

WORKERS_PER_RACK = 8
GBPS = 100
MTU = 9000
ELEMENTS_PER_PACKET = (MTU - 82) // 4

# SimGrid's plain max-min model, without the corrections for TCP that would only slow it here.
SIMGRID_FLAGS = ["--cfg=network/model:CM02", "--cfg=network/TCP-gamma:0", "--cfg=network/crosstraffic:0",
                 "--log=root.threshold:warning"]


def compare(bench: Bench, program: Path, racks: int, jobs: int, ranks: int, iterations: int) -> None:
    """Each job computes and then all-reduces, over and over, on workers drawn from the whole cluster."""
    draw = random.Random(1)
    lines = [f"{racks} {WORKERS_PER_RACK} {GBPS * 1e9 / 8} 1e-6 {iterations}"]
    models = {}
    pinned = []
    for job in range(jobs):
        workers = sorted(draw.sample(range(racks * WORKERS_PER_RACK), ranks))
        compute_ms = draw.randint(20, 100)
        packets = ranks * draw.randint(1000, 3000)
        lines.append(f"{ranks} {compute_ms / 1000} {packets * MTU} {' '.join(map(str, workers))}")
        layer = {"elements": packets * ELEMENTS_PER_PACKET, "forward": f"{compute_ms}ms", "backward": 0,
                 "update": 0}
        models[f"model{job}"] = {"layers": [layer]}
        pinned.append({"model": f"model{job}", "gpus": ranks, "iterations": iterations, "workers": workers})
    ours = bench.write("rings", {
        "cluster": {"racks": racks, "workers_per_rack": WORKERS_PER_RACK, "gpus_per_worker": jobs,
                    "link": {"bandwidth": f"{GBPS}Gbps", "latency": "1us"}},
        "network": {"model": "flow", "mtu": MTU}, "collective": {"algorithm": "ring"},
        "training": {"jitter": 0}, "models": models, "workload": {"jobs": pinned}})
    theirs = bench.scratch / "rings.txt"
    theirs.write_text("\n".join(lines))
    command = [str(program), str(theirs), *SIMGRID_FLAGS]

    simgrid, trainyard = bench.fastest(partial(bench.time, command), partial(bench.run, ours))
    our_mean = statistics.mean(float(row["run_s"]) for row in trainyard.rows("jobs.csv"))
    their_mean = float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    bench.report(f"{jobs} jobs of {ranks} workers: SimGrid {simgrid.seconds:.2f} s, "
                 f"trainyard {trainyard.seconds:.3f} s", simgrid.seconds / trainyard.seconds, "x", at_least=10)
    bench.report("  difference in mean run time", 100 * (our_mean / their_mean - 1), "%")


def run(bench: Bench) -> None:
    subprocess.run([ROOT / "tools" / "install-packages", "bench"], check=True)
    program = bench.scratch / "simgrid_rings"
    source = Path(__file__).with_name("simgrid_rings.cpp")
    subprocess.run(["c++", "-std=c++20", "-O2", str(source), "-o", str(program), "-lsimgrid"], check=True)
    compare(bench, program, racks=4, jobs=8, ranks=4, iterations=2000)
    compare(bench, program, racks=16, jobs=16, ranks=8, iterations=200)
