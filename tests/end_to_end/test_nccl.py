"""Collectives as NCCL runs them, the presets, and NVLink domains."""

import sys
from pathlib import Path
from statistics import mean

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from benchmarks import nccl as accuracy  # noqa: E402
from benchmarks.harness import Bench  # noqa: E402

MODELS = ["packet", "flow", "ideal"]
# A 9,000-byte packet has 2,229 elements of 4 bytes.
WITH_HEADERS = 9000 / (2229 * 4)
LLAMA_8B = {"sequence_length": 8192,
            "transformer": {"model_type": "llama", "hidden_size": 4096, "num_hidden_layers": 32, "vocab_size": 128256,
                            "num_attention_heads": 32, "num_key_value_heads": 8, "intermediate_size": 14336}}
EXPERTS = {"sequence_length": 512,
           "transformer": {"hidden_size": 512, "num_hidden_layers": 4, "num_attention_heads": 8, "vocab_size": 1024,
                           "intermediate_size": 512, "num_local_experts": 32, "num_experts_per_tok": 2}}


def layers(*elements, time=0):
    return {"layers": [{"elements": count, "forward": time, "backward": time, "update": 0} for count in elements]}


def experiment(preset, model, cluster=None, **job):
    return {"extends": preset, "cluster": cluster or {}, "training": {"jitter": 0}, "output": {"solo": False},
            "models": {"m": model}, "workload": {"jobs": [{"model": "m", "iterations": 1, **job}]}}


def run_seconds(results):
    return float(results.table("jobs.csv")[0]["run_s"])


def sent(results, source, target=""):
    """The bytes on each used link between nodes whose names begin so."""
    return [int(link["bytes"]) for link in results.table("links.csv")
            if link["from"].startswith(source) and link["to"].startswith(target) and int(link["bytes"])]


@pytest.mark.parametrize("system", accuracy.PRESETS)
def test_nccl_tests_are_met_on_rows_that_nothing_was_fitted_to(trainyard, system):
    errors = accuracy.percent_errors(Bench(trainyard.program, trainyard.folder, 1, None), system)
    assert mean(error for each in errors.values() for error in each) <= 15


@pytest.mark.parametrize("preset", ["dgx_b200", "gb200_nvl72", "mi300x"])
def test_a_preset_has_room_for_what_dgx_h100_holds(trainyard, preset):
    assert run_seconds(trainyard.run({"extends": preset, "workload": {"jobs": [{"gpus": 4096, "duration": 1}]}})) == 1


def test_a_ring_counts_gpus_and_not_workers(trainyard):
    cluster = {"racks": 1, "workers_per_rack": 2, "nics_per_worker": 1}
    keys = experiment("dgx_h100", LLAMA_8B, cluster, gpus=16, parallelism={"zero": 1}, ignore_memory=True)
    # A reduce-scatter and an all-gather of 8.03e9 16-bit numbers, of which a ring of 16 passes on 15/16.
    assert sent(trainyard.run(keys), "worker") == [pytest.approx(2 * 15 / 16 * 16.06e9 * WITH_HEADERS, rel=1e-3)] * 2


def test_an_all_to_all_changes_rail_in_the_spines_or_over_nvlink(trainyard):
    keys = experiment("dgx_h100", EXPERTS, {"racks": 1, "workers_per_rack": 4}, gpus=32, micro_batch=64,
                      parallelism={"expert": 32})
    direct = trainyard.run(keys)
    # Each of 32 GPUs sends 24 of its 31 shares to other workers. All else stays on its rail.
    tokens = 32 * float(direct.table("jobs.csv")[0]["expert_bytes_per_gpu"]) * 24 / 31 * WITH_HEADERS
    assert sum(sent(direct, "rack", "spine")) == pytest.approx(7 / 8 * tokens, rel=0.01)
    assert not sent(trainyard.run(keys, "--set", "collective.all_to_all=relay"), "rack", "spine")


def test_no_worker_is_left_with_a_stray_gpu(trainyard):
    keys = experiment("dgx_h100", layers(2**26), {"racks": 1, "workers_per_rack": 10}, gpus=64, submit=1)
    keys["workload"]["jobs"].insert(0, {"workers": list(range(10)), "duration": "1h"})
    # Seven GPUs are free on each worker, and 64 = 4 × 7 + 6 × 6.
    cards = sent(trainyard.run(keys, "--set", "collective.algorithm=ring"), "worker")
    assert len(cards) >= 10 * 6 and max(cards) == pytest.approx(2 * 63 / 64 * 2**28 / 6 * WITH_HEADERS, rel=0.01)


def test_what_a_wide_worker_writes_can_be_run(trainyard):
    first = trainyard.run({"cluster": {"topology": "rail", "racks": 1, "workers_per_rack": 2, "gpus_per_worker": 72},
                           "workload": {"jobs": [{"gpus": 72, "duration": 1}]}})
    assert trainyard.run(first.folder / "experiment.yaml").reproducible_bytes() == first.reproducible_bytes()


@pytest.mark.parametrize("gpus", [8, 16, 128])
def test_collectives_run_one_at_a_time(trainyard, gpus):
    one, twenty = (run_seconds(trainyard.run(experiment("dgx_h100", layers(*[2**20] * count), gpus=gpus)))
                   for count in (1, 20))
    assert twenty == pytest.approx(20 * one, rel=0.1)


@pytest.mark.parametrize("elements", [256, 2**20, 2**28])
def test_the_ideal_network_is_quickest_and_packets_agree_with_flows(trainyard, elements):
    keys = experiment("dgx_h100", layers(elements), {"racks": 2, "workers_per_rack": 2}, gpus=32)
    packet, flow, ideal = (run_seconds(trainyard.run(keys, "--set", f"network.model={model}")) for model in MODELS)
    assert ideal <= flow == pytest.approx(packet, rel=0.05)


@pytest.mark.parametrize("library", ["plain", "nccl"])
@pytest.mark.parametrize("model", MODELS)
def test_a_domain_talks_as_one_machine(trainyard, model, library):
    flags = "--set", f"network.model={model}", "--set", f"collective.library={library}"
    times = []
    for workers in (1, 4):
        cluster = {"racks": 2, "workers_per_rack": workers, "scale_up_workers": workers,
                   "gpus_per_worker": 16 // workers}
        results = trainyard.run(experiment("gb200_nvl72", layers(10**7, 10, 0, 10**6, time="50us"), cluster,
                                           gpus=16, iterations=3), *flags)
        assert not sent(results, "")
        times.append(run_seconds(results))
    assert times[0] == times[1]


def test_a_slow_worker_holds_back_its_domain(trainyard):
    cluster = {"compute_speed": {"1": 0.5}}
    keys = experiment("gb200_nvl72", layers(1, time=1), cluster, gpus=8, iterations=3)
    first_worker = trainyard.run(keys, "--set", "output.iterations=true").table("iterations.csv")[0]
    assert float(first_worker["full_s"]) == pytest.approx(4, abs=1e-3)


def test_expert_groups_are_placed_inside_domains(trainyard):
    # Two groups of 32 fit into a rack of 72, so four racks of 64 have no token on the network.
    results = trainyard.run(experiment("gb200_nvl72", EXPERTS, gpus=256, parallelism={"expert": 32}))
    job, = results.table("jobs.csv")
    assert job["racks"] == "4" and len(sent(results, "worker")) == 256


def crowd(model, **keys):
    jobs = [{"model": "plain", "gpus": 10}, {"model": "plain", "gpus": 4},
            {"model": "experts", "gpus": 16, "parallelism": {"pipeline": 4, "expert": 4}, "global_batch": 16},
            {"model": "experts", "gpus": 8, "parallelism": {"tensor": 4, "zero": 3}},
            {"model": "experts", "gpus": 16, "parallelism": {"expert": 16}}]
    return {"extends": "gb200_nvl72", "network": {"model": model}, "output": {"solo": False},
            "cluster": {"racks": 3, "workers_per_rack": 8, "gpus_per_worker": 2, "nics_per_worker": 2,
                        "scale_up_workers": 4},
            "models": {"plain": layers(10**6, 10**4, time="200us"), "experts": EXPERTS},
            "workload": {"jobs": [{"iterations": 3, **job} for job in jobs]}, **keys}


@pytest.mark.parametrize("scheduler", ["none", "bytescheduler", "sincronia"])
@pytest.mark.parametrize("model", MODELS)
def test_domains_give_the_same_bytes_on_any_threads(trainyard, model, scheduler):
    keys = crowd(model, collective={"scheduler": scheduler}, dispatch={"placement": "random"})
    assert (trainyard.run(keys, "--threads", "1").reproducible_bytes()
            == trainyard.run(keys, "--threads", "2").reproducible_bytes())


@pytest.mark.parametrize("method", ["measure", "predict"])
def test_skipping_iterations_keeps_the_times_in_domains(trainyard, method):
    keys = crowd("flow")
    for job in keys["workload"]["jobs"]:
        job["iterations"] = 100
    exact = [float(job["run_s"]) for job in trainyard.run(keys).table("jobs.csv")]
    keys["training"] = {"fast_forward": True, "fast_forward_method": method}
    assert [float(job["run_s"]) for job in trainyard.run(keys).table("jobs.csv")] == pytest.approx(exact, rel=0.05)


def test_a_job_without_switch_slots_runs_nccls_ring(trainyard):
    keys = experiment("dgx_h100", layers(2**24), gpus=16)
    keys["workload"]["jobs"] *= 2
    keys.update(collective={"algorithm": "switchml"}, network={"slots": 64, "switch_slots": 64})
    second = trainyard.run(keys).table("jobs.csv")[1]
    ring = trainyard.run(keys, "--set", "collective.algorithm=ring").table("jobs.csv")[1]
    assert (second["algorithm"], second["run_s"]) == ("ring", ring["run_s"])


@pytest.mark.parametrize("settings, warning", [
    (["collective.library=plain", "cluster.intra_worker.startup=1us"], "startup: this has no effect"),
    (["collective.library=plain", "cluster.intra_worker.sharp_efficiency=1"], "sharp_efficiency: this has no effect"),
    (["cluster.scale_up_workers=5"], "the last of each rack has 2 workers"),
    (["cluster.scale_up_workers=72"], "each has 64 workers"),
    (["cluster.racks=1", "cluster.scale_up_workers=32"], "the whole cluster is one NVLink domain"),
    (["collective.library=plain", "cluster.intra_worker.sharp_efficiency=none"], None),
])
def test_a_setting_without_its_effect_is_warned_of(trainyard, settings, warning):
    keys = experiment("dgx_h100", layers(1), {"link": {"latency": "2us"}}, gpus=16)
    errors = trainyard.run(keys, *(word for setting in settings for word in ("--set", setting))).stderr
    assert warning in errors if warning else "warning" not in errors


@pytest.mark.parametrize("preset, former_id", [("dgx_a100", "68023e0793a88ece"), ("dgx_h200", "9705f1872ca627ef")])
def test_a_sweep_stored_before_its_preset_was_corrected_is_resumed(trainyard, preset, former_id):
    """The IDs are those that release 0.1.0 gives this run."""
    sweep = trainyard.write("sweep.yaml", {"name": "study", "extends": preset,
                                           "workload": {"jobs": [{"gpus": 8, "duration": 1}]},
                                           "sweep": {"grid": {"collective.efficiency": [1]}}})
    trainyard("sweep", sweep, "--out", "out")
    stored, = (trainyard.folder / "out/points").iterdir()
    stored.rename(stored.with_name(f"{former_id}-000000000000"))
    assert "0 computed, 1 reused" in trainyard("sweep", sweep, "--out", "out", "--any-build").stdout
    assert "1 computed, 0 reused" in trainyard("sweep", sweep, "--out", "out").stdout
