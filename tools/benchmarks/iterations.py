"""A million iterations take no more memory than ten thousand, on every network, with fast-forward and without."""

from .harness import Bench


def experiment(iterations: int) -> dict[str, object]:
    """Two tiny jobs on the same links."""
    job = {"model": "tiny", "gpus": 2, "workers": [0, 1], "iterations": iterations}
    return {"cluster": {"racks": 2, "workers_per_rack": 1},
            "models": {"tiny": {"layers": [{"elements": 1000, "forward": "9us", "backward": "9us", "update": "1us"}]}},
            "workload": {"jobs": [job, job]}}


def run(bench: Bench) -> None:
    few, many = bench.write("few", experiment(10_000)), bench.write("many", experiment(1_000_000))
    for network in ("ideal", "flow", "packet"):
        for fast in ("false", "true"):
            peaks = []
            for path in (few, many):
                done = bench.run(path, f"network.model={network}", f"training.fast_forward={fast}")
                peaks.append(done.json("run.json")["peak_memory_bytes"])
            bench.report(f"{network}, fast_forward {fast}: {done.seconds:.2f} s, {peaks[1] / 2**20:.0f} MiB; growth",
                         (peaks[1] - peaks[0]) / 2**20, "MiB", at_most=2)
