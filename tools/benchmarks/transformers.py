"""Transformers: the error against measured hardware, the speed of large jobs, and packets against flows."""

from statistics import mean
from typing import Any, NamedTuple

from .harness import CASES, Bench
from .training_runs import measured_rows


class Comparison(NamedTuple):
    """A predicted and a measured rate, in TFLOP/s."""

    predicted: float
    measured: float


def llama(row: dict[str, Any], layers: int) -> dict[str, Any]:
    return {"sequence_length": row["sequence_length"],
            "transformer": {"hidden_size": row["hidden"], "num_hidden_layers": layers, "intermediate_size": row["ffn"],
                            "num_attention_heads": row["heads"], "num_key_value_heads": row["kv_heads"]}}


def h200_layers(bench: Bench) -> dict[str, list[Comparison]]:
    """A second layer adds a forward and a backward to a job's compute time, and recomputing adds a forward."""
    rows = measured_rows("h200_layers.csv")
    models = {f"{index}_{layers}": llama(row, layers) for index, row in enumerate(rows) for layers in (1, 2)}
    jobs = [{"model": f"{index}_{layers}", "gpus": row["tensor"], "iterations": 1, "micro_batch": row["micro_batch"],
             "recompute": recompute, "ignore_memory": True, "parallelism": {"tensor": row["tensor"]}}
            for index, row in enumerate(rows) for layers, recompute in ((1, False), (2, False), (1, True))]
    experiment = {"extends": "dgx_h200", "training": {"jitter": 0}, "models": models, "workload": {"jobs": jobs}}
    times = [float(job["compute_s"]) * 1e6 for job in bench.run(bench.write("layers", experiment)).rows("jobs.csv")]

    found: dict[str, list[Comparison]] = {"forward": [], "backward": []}
    for row, one, two, recomputed in zip(rows, times[0::3], times[1::3], times[2::3]):
        widths = 2 * row["hidden"] * (1 + row["kv_heads"] / row["heads"]) + 3 * row["ffn"] + row["sequence_length"]
        megaflops = 2e-6 * row["micro_batch"] * row["sequence_length"] * row["hidden"] * widths / row["tensor"]
        found["forward"].append(Comparison(megaflops / (recomputed - one), megaflops / row["forward_us"]))
        found["backward"].append(Comparison(2 * megaflops / (two - recomputed), 2 * megaflops / row["backward_us"]))
    return found


def megatron_row(bench: Bench, row: dict[str, Any]) -> Comparison:
    shape = {"n_embd": row["hidden"], "n_layer": row["layers"], "n_head": row["heads"], "vocab_size": 51200}
    job = {"model": "gpt", "iterations": 1, "recompute": True,
           "parallelism": {key: row[key] for key in ("tensor", "pipeline", "virtual_stages")},
           **{key: row[key] for key in ("gpus", "global_batch", "micro_batch")}}
    experiment = {"extends": "dgx_a100", "workload": {"jobs": [job]},
                  "models": {"gpt": {"transformer": shape, "sequence_length": 2048, "flash_attention": False}}}
    result, = bench.run(bench.write("megatron", experiment)).rows("jobs.csv")
    return Comparison(float(result["tflops_per_gpu"]), row["tflops_per_gpu"])


def megatron(bench: Bench, fitted: bool) -> list[Comparison]:
    """The rows that the A100's constants were fitted to, or the others."""
    rows = measured_rows("megatron_a100.csv")
    return [megatron_row(bench, row) for row in rows if (row["fitted"] == "yes") == fitted]


def percent_errors(comparisons: list[Comparison]) -> list[float]:
    return [100 * abs(each.predicted / each.measured - 1) for each in comparisons]


def report_errors(bench: Bench, what: str, comparisons: list[Comparison]) -> None:
    errors = percent_errors(comparisons)
    bench.report(f"{what}: mean error", mean(errors), "%", at_most=3)
    bench.report(f"{what}: worst error", max(errors), "%", at_most=7)
    constant = mean(each.measured for each in comparisons)
    errors = percent_errors([Comparison(constant, each.measured) for each in comparisons])
    bench.report(f"  a constant {constant:.0f} TFLOP/s: mean error", mean(errors), "%")
    bench.report(f"  a constant {constant:.0f} TFLOP/s: worst error", max(errors), "%")


def packets_against_flows(bench: Bench) -> None:
    shape = {"hidden_size": 4096, "num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8,
             "intermediate_size": 14336, "vocab_size": 128256}
    experiment = bench.write("both_models", {
        "extends": "dgx_h100", "cluster": {"racks": 4, "workers_per_rack": 4},
        "models": {"llama": {"transformer": shape, "sequence_length": 4096}},
        "workload": {"jobs": [{"model": "llama", "gpus": 128, "iterations": 1, "global_batch": 32,
                               "parallelism": {"tensor": 4, "pipeline": 4, "zero": 1}}]}})
    flows = bench.run(experiment, "network.model=flow").json("summary.json")["mean_run_s"]
    run = bench.run(experiment, "network.model=packet")
    bench.report("Llama 3 8B on 128 GPUs, packet by packet", run.seconds, "s")
    bench.report("  its difference from the flow model",
                 100 * abs(run.json("summary.json")["mean_run_s"] / flows - 1), "%", at_most=5)


def run(bench: Bench) -> None:
    for phase, comparisons in h200_layers(bench).items():
        report_errors(bench, f"H200 layers, {phase}", comparisons)
    report_errors(bench, "Megatron-LM, the rows fitted to", megatron(bench, fitted=True))
    report_errors(bench, "Megatron-LM, the other rows", megatron(bench, fitted=False))
    gpt, = bench.fastest(lambda: bench.run(CASES / "speed_gpt_175b.yaml"))
    bench.report("GPT 175B on 1,024 GPUs", gpt.seconds, "s", at_most=2)
    largest = bench.run(CASES / "speed_llama_405b.yaml")
    bench.report("Llama 405B on 16,384 GPUs", largest.seconds, "s", at_most=60)
    bench.report("  its memory", largest.peak_mib, "MiB", at_most=4096)
    packets_against_flows(bench)
