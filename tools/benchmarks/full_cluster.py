"""Full clusters for days to a year, and inputs on which time could grow faster than the run."""

from functools import partial
from pathlib import Path
from typing import Any

from .harness import CASES, ROOT, Bench

Experiment = dict[str, Any]

ALIBABA = ROOT.parent / "shared" / "data" / "traces" / "switchml_alibaba.csv"
SECONDS = {"full_days": 10, "full_scattered": 10, "full_llm_month": 60, "speed_llama_405b": 4}
LLMS = {"extends": str(CASES / "llm_models.yaml"), "training": {"fast_forward": True}}
PRETRAINING = {"model": "l70b", "parallelism": {"tensor": 4, "pipeline": 4, "virtual_stages": 5, "zero": 1,
                                                "sequence": True}}
MOE = {"transformer": {"model_type": "qwen3_moe", "hidden_size": 2048, "num_hidden_layers": 48,
                       "num_attention_heads": 32, "num_key_value_heads": 4, "moe_intermediate_size": 768,
                       "num_experts": 128, "num_experts_per_tok": 8}, "sequence_length": 4096}

HOSTILE: dict[str, tuple[int, Experiment]] = {
    "two scattered language models for an hour": (2, {
        **LLMS, "cluster": {"racks": 8, "workers_per_rack": 16, "oversubscription": 3},
        "network": {"routing": "ecmp"}, "dispatch": {"placement": "random"},
        "workload": {"jobs": [{**PRETRAINING, "gpus": 256, "duration": "1h", "global_batch": 256},
                              {"model": "l8b", "gpus": 64, "duration": "1h", "global_batch": 128,
                               "parallelism": {"zero": 3}}]}}),
    "one job on 2,048 GPUs for three days": (2, {
        **LLMS, "workload": {"jobs": [{**PRETRAINING, "gpus": 2048, "duration": "3d", "global_batch": 2048}]}}),
    "300 scattered jobs in chunks": (2, {
        "cluster": {"topology": "leaf_spine", "racks": 150, "workers_per_rack": 8, "gpus_per_worker": 2},
        "network": {"model": "flow"}, "collective": {"scheduler": "bytescheduler"},
        "dispatch": {"placement": "random"},
        "workload": {"generate": {"count": 300, "models": "resnet50", "gpus": 4, "iterations": 2}}}),
    "a pipeline on 102,400 GPUs": (10, {
        "extends": LLMS["extends"], "cluster": {"racks": 400},
        "workload": {"jobs": [{"model": "l8b", "gpus": 102_400, "iterations": 1,
                               "parallelism": {"tensor": 8, "pipeline": 4, "zero": 1}}]}}),
    "two mixtures of experts, spread out": (1, {
        "extends": "dgx_h100", "cluster": {"racks": 4, "workers_per_rack": 8, "oversubscription": 4},
        "dispatch": {"placement": "spread"}, "models": {"m": MOE},
        "workload": {"generate": {"count": 2, "models": "m", "gpus": 64, "iterations": 1, "recompute": True,
                                  "parallelism": {"expert": 64, "zero": 1}}}})}

PARAMETER_SERVER = {
    "cluster": {"topology": "fat_tree", "racks": 64, "workers_per_rack": 32, "gpus_per_worker": 1},
    "network": {"model": "flow"}, "collective": {"algorithm": "parameter_server"}, "dispatch": {"placement": "random"},
    "workload": {"jobs": [{"model": "resnet50", "gpus": 256, "iterations": 3}]}}


def write_alibaba(bench: Bench) -> Path:
    return bench.write("months", {
        "cluster": {"racks": 16, "workers_per_rack": 16, "gpus_per_worker": 4}, "network": {"model": "flow"},
        "training": {"fast_forward": True}, "workload": {"trace": {"path": str(ALIBABA)}}})


def many_layers(bench: Bench, layers: int) -> float:
    profile = bench.scratch / "layers.csv"
    profile.write_text("elements,forward_ps,backward_ps,update_ps\n" + "20000,1000000,1000000,100000\n" * layers)
    return bench.run(bench.write("layers", {
        "cluster": {"racks": 2, "workers_per_rack": 4, "gpus_per_worker": 1}, "network": {"model": "flow"},
        "collective": {"scheduler": "fifo_exclusive"}, "dispatch": {"placement": "spread"},
        "models": {"m": {"profile": str(profile)}},
        "workload": {"generate": {"count": 2, "models": "m", "gpus": 4, "iterations": 2}}})).seconds


def run(bench: Bench) -> None:
    cases = {name: (seconds, CASES / f"{name}.yaml") for name, seconds in SECONDS.items()}
    if ALIBABA.exists():
        cases["Alibaba's trace"] = (5, write_alibaba(bench))
    for number, (name, (seconds, experiment)) in enumerate(HOSTILE.items()):
        cases[name] = (seconds, bench.write(f"hostile{number}", experiment))
    for name, (seconds, path) in cases.items():
        [timed] = bench.fastest(partial(bench.run, path, "output.solo=auto" if name.startswith("full") else "seed=1"))
        bench.report(f"{name}, {timed.peak_mib:.0f} MiB", timed.seconds, "s", at_most=seconds)

    server = partial(bench.run, bench.write("server", PARAMETER_SERVER))
    hashed, sprayed = bench.fastest(partial(server, "network.routing=ecmp"), partial(server, "network.routing=spray"))
    bench.report("a parameter server of 256 on a fat tree, spray over ecmp", sprayed.seconds / hashed.seconds, "x",
                 at_most=5)
    bench.report("100,000 layers over 10,000", many_layers(bench, 100_000) / many_layers(bench, 10_000), "x",
                 at_most=15)

    one, two = (bench.run(CASES / "full_llm_year.yaml", "output.solo=auto", threads=threads) for threads in (1, 2))
    bench.report("full_llm_year", one.seconds, "s", at_most=600)
    bench.report("  peak memory", one.peak_mib, "MiB", at_most=8192)
    bench.report("  gain on 2 threads", one.seconds / two.seconds, "x", at_least=1.7)
