"""The search for layouts: its speed, and its best against the best of a sweep."""

from typing import Any

from .harness import Bench

# The preset's racks, and the job.
JOBS: dict[str, tuple[int, dict[str, Any]]] = {
    "Llama 3 70B on 512 H100s": (2, {"model": "llama3_70b", "gpus": 512, "global_batch": 512}),
    "DeepSeek-V3 on 2,048 H100s": (8, {"model": "deepseek_v3", "gpus": 2048, "global_batch": 8192, "precision": "fp8"}),
    "Llama 3 405B on 16,384 H100s": (64, {"model": "llama3_405b", "gpus": 16384, "global_batch": 2048}),
}
TARGET_SECONDS = {"Llama 3 70B on 512 H100s": 10}
GRID = {"parallelism.tensor": [1, 2, 4, 8], "parallelism.context": [1, 2], "parallelism.pipeline": [1, 2, 4, 8],
        "parallelism.virtual_stages": [1, 5, 10], "parallelism.zero": [1, 2, 3], "parallelism.sequence": [True],
        "recompute": [False, "selective"]}


def experiment_of(racks: int, job: dict[str, Any]) -> dict[str, Any]:
    return {"extends": "dgx_h100", "cluster": {"racks": racks}, "workload": {"jobs": [{**job, "iterations": 1}]}}


def against_a_sweep(bench: Bench) -> None:
    """A sweep prunes nothing, and simulates every point in full."""
    experiment = experiment_of(1, {"model": "llama3_70b", "gpus": 64, "global_batch": 64})
    sweep = {"grid": {f"workload.jobs.0.{key}": values for key, values in GRID.items()}}
    swept = bench.time([bench.program, "sweep", bench.write("swept", {**experiment, "sweep": sweep}),
                        "--out", bench.scratch / "out", "--force"])
    best = min(float(row["mean_run_s"]) for row in swept.rows("sweep.csv") if row["mean_run_s"])
    searched = bench.time([bench.program, "layouts", bench.write("searched", experiment),
                           "--out", swept.folder / "layouts.csv"])
    bench.report("Llama 3 70B on 64 H100s: the best's time over that of a sweep's best",
                 float(searched.rows("layouts.csv")[0]["simulated_s"]) / best, at_most=1.01)


def run(bench: Bench) -> None:
    for name, (racks, job) in JOBS.items():
        path = bench.write("layouts", experiment_of(racks, job))
        timed, = bench.fastest(lambda: bench.time([bench.program, "layouts", path]))
        bench.report(name, timed.seconds, "s", at_most=TARGET_SECONDS.get(name))
        bench.report("  its CPU time", timed.cpu_seconds, "s")
    against_a_sweep(bench)
