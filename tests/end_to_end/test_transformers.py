"""Transformer jobs from YAML to results, on each network model, and against measured hardware."""

import sys
from pathlib import Path
from statistics import mean

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
from benchmarks import training, transformers as accuracy  # noqa: E402
from benchmarks.harness import Bench  # noqa: E402
from benchmarks.training_runs import training_runs  # noqa: E402

# A layer has 4 × 512² + 3 × 512 × 1,024 + 2 × 512 parameters. A sequence's activations are 256 × 512 × 2 bytes.
SMALL = {"hidden_size": 512, "num_hidden_layers": 8, "num_attention_heads": 8, "intermediate_size": 1024,
         "vocab_size": 8}
PARAMETERS = 8 * 2_622_464 + 2 * 8 * 512 + 512
ACTIVATIONS = 262_144
EXPERTS = {**SMALL, "num_local_experts": 8, "num_experts_per_tok": 2}


def experiment(shape=SMALL, **job):
    return {"extends": "dgx_a100", "cluster": {"racks": 4, "workers_per_rack": 4}, "training": {"jitter": 0},
            "output": {"solo": False}, "models": {"small": {"transformer": shape, "sequence_length": 256}},
            "workload": {"jobs": [{"model": "small", "iterations": 1, **job}]}}


def only_job(results):
    job, = results.table("jobs.csv")
    return job


@pytest.fixture
def bench(trainyard):
    return Bench(trainyard.program, trainyard.folder, 1, None)


def assert_accurate(comparisons):
    errors = accuracy.percent_errors(comparisons)
    assert mean(errors) <= 3 and max(errors) <= 7, errors


def test_h200_layer_times(bench):
    for comparisons in accuracy.h200_layers(bench).values():
        assert_accurate(comparisons)


def test_megatron_throughput(bench):
    assert_accurate(accuracy.megatron(bench, fitted=True))


def test_published_runs_that_were_not_fitted_to(bench):
    rows = [row for row in training_runs() if not row["fitted"] and row["gpus"] <= 64]
    assert len(rows) > 150 and mean(training.simulate(bench, row).error for row in rows) <= 12


def test_memory_is_what_megatron_reports(bench):
    rows = [row for row in training_runs() if row["source"] == "simumax"]
    ratios = [training.memory_ratio(bench, row) for row in rows]
    assert len(rows) == 32 and 0.9 < min(ratios) and max(ratios) < 1.05


def test_bytes_by_kind(trainyard):
    layout = {"tensor": 8, "pipeline": 2}
    job = only_job(trainyard.run(experiment(gpus=64, global_batch=12, parallelism=layout)))
    # Each of 4 replicas has 3 micro-batches, and a stage has 4 × 4 + 1 tensor all-reduces in each.
    assert int(job["parameters"]) == PARAMETERS
    assert int(job["tensor_bytes_per_gpu"]) == 3 * 17 * ACTIVATIONS * 2 * 7 / 8
    assert int(job["pipeline_bytes_per_gpu"]) == 3 * ACTIVATIONS / 8
    assert int(job["data_bytes_per_gpu"]) == 2 * PARAMETERS / 16 * 2 * 3 / 4
    # On the wire a packet of 9,000 bytes carries 8,916, and each card's last is filled up.
    payload = 64 * (int(job["pipeline_bytes_per_gpu"]) + int(job["data_bytes_per_gpu"]))
    assert payload < int(job["bytes_sent"]) * 8916 / 9000 < payload * 1.05


@pytest.mark.parametrize("chunks", [1, 2])
def test_bubble_on_the_ideal_network(trainyard, chunks):
    # (p - 1) / (v m + p - 1) of the time. Beside layers of a second, the embedding, head and update are nothing.
    layout = {"pipeline": 4, "virtual_stages": chunks}
    results = trainyard.run(experiment(gpus=4, global_batch=64, micro_batch=8, parallelism=layout),
                            "--set", "network.model=ideal", "--set", "cluster.gpu={name: a100, layer_overhead: 1s}")
    assert float(only_job(results)["bubble_share"]) == pytest.approx(3 / (8 * chunks + 3), rel=1e-3)
    assert float(only_job(results)["exposed_pipeline_s"]) == 0


LAYOUTS = [{"tensor": 8, "pipeline": 4, "virtual_stages": 2}, {"tensor": 4, "pipeline": 2, "zero": 1},
           {"tensor": 2, "zero": 3}, {"tensor": 4, "pipeline": 2, "expert": 8, "zero": 2},
           {"tensor": 4, "context": 4, "zero": 3, "shard_group": 8, "overlap_tensor": True},
           {"tensor": 4, "sequence": True, "pipeline": 2, "expert": 8, "expert_tensor": 2, "overlap_expert": True}]


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_packets_agree_with_flows_on_128_gpus(trainyard, layout):
    keys = experiment(EXPERTS if "expert" in layout else SMALL, gpus=128, global_batch=256, micro_batch=4,
                      parallelism=layout)
    flow, packet = (only_job(trainyard.run(keys, "--set", f"network.model={model}")) for model in ("flow", "packet"))
    assert float(packet["run_s"]) == pytest.approx(float(flow["run_s"]), rel=0.05)
    assert packet["bytes_sent"] == flow["bytes_sent"]


@pytest.mark.parametrize("settings", [
    ["collective.scheduler=none", "collective.algorithm=switchml"],
    ["collective.scheduler=sincronia", "cluster.topology=fat_tree", "network.routing=ecmp"],
    ["collective.scheduler=fifo_exclusive", "dispatch.policy=srtf"],
    ["collective.scheduler=deficit_round_robin", "collective.compress_probability=0.5"]], ids=str)
def test_scattered_jobs_give_the_same_bytes_on_any_threads(trainyard, settings):
    keys = experiment({**EXPERTS, "num_hidden_layers": 4, "intermediate_size": 64})
    job = {"model": "small", "gpus": 48, "iterations": 2}
    keys["workload"]["jobs"] = [
        {**job, "submit": f"{zero}ms", "parallelism": {"tensor": 2, "pipeline": 2, "expert": 4, "zero": zero}}
        for zero in (0, 2, 3)]
    settings = ["network.model=packet", "dispatch.placement=random", "training.jitter=0.05", *settings]
    flags = [word for setting in settings for word in ("--set", setting)]
    one, two = (trainyard.run(keys, *flags, "--threads", threads) for threads in "12")
    assert one.json("summary.json")["iterations"] == 6
    assert one.reproducible_bytes() == two.reproducible_bytes()


@pytest.mark.parametrize("model", ["flow", "packet"])
def test_a_tensor_group_leaves_its_worker_over_the_network_or_over_nvlink(trainyard, model):
    keys = experiment(gpus=8, parallelism={"tensor": 8})
    keys["cluster"] |= {"gpus_per_worker": 4, "nics_per_worker": 4}
    apart, joined = (only_job(trainyard.run(keys, "--set", f"network.model={model}", "--set",
                                            f"cluster.scale_up_workers={workers}")) for workers in (1, 2))
    # Each of 34 all-reduces sends at least the whole buffer out of both workers.
    assert int(apart["bytes_sent"]) > 34 * 2 * ACTIVATIONS and int(joined["bytes_sent"]) == 0
    assert float(apart["exposed_tensor_s"]) > float(joined["exposed_tensor_s"]) > 0


def test_a_small_model_is_no_slower_on_a_newer_gpu(trainyard):
    keys = experiment({"n_embd": 768, "n_layer": 12, "n_head": 12}, gpus=8, micro_batch=32)
    times = [float(only_job(trainyard.run({**keys, "extends": preset}))["run_s"])
             for preset in ("dgx_a100", "dgx_h100", "dgx_h200")]
    assert times == sorted(times, reverse=True)


def test_figures_without_a_gpu_are_refused_with_the_fix(trainyard):
    done = trainyard("check", trainyard.write("e.yaml", experiment(gpus=1)), "--set", "cluster.gpu.launch_time=0s")
    assert done.returncode == 2 and "add its name" in done.stderr


def test_every_key_of_a_layout_survives_experiment_yaml(trainyard):
    layout = {"tensor": 2, "context": 2, "pipeline": 2, "layers_per_stage": [5, 3], "expert": 4, "expert_tensor": 1,
              "zero": 3, "shard_group": 4, "overlap_tensor": True, "overlap_expert": True}
    keys = experiment(EXPERTS, gpus=32, precision="fp8", gradients="fp32", recompute="selective", expert_imbalance=1.2,
                      parallelism=layout)
    results = trainyard.run({**keys, "extends": "dgx_h100"})
    assert trainyard.run(results.folder / "experiment.yaml").reproducible_bytes() == results.reproducible_bytes()


def test_a_config_file_and_own_gpu_survive_experiment_yaml(trainyard):
    keys = experiment(trainyard.write("config.json", {**SMALL, "anything": [1]}), gpus=1)
    # With boundless memory and no overhead, time is FLOPs over a quarter of the peak, but that attention's
    # backward costs 2.75 forwards: 0.75 × 4 × 256 × 128 × 512 FLOPs more in each of 8 layers.
    keys["cluster"]["gpu"] = {"tflops": 0.01, "memory": "1GiB", "memory_bandwidth": "12TB/s", "layer_overhead": 0,
                              "matmul_efficiency": 0.25, "attention_efficiency": 0.25}
    flops = 256 * (6 * (8 * 2_621_440 + 8 * 512) + 8 * 12 * 128 * 512)
    results = trainyard.run(keys)
    assert float(only_job(results)["mfu"]) == pytest.approx(0.25 * flops / (flops + 8 * 3 * 256 * 128 * 512), rel=1e-4)
    assert trainyard.run(results.folder / "experiment.yaml").reproducible_bytes() == results.reproducible_bytes()


def test_generated_and_traced_jobs_may_be_transformers(trainyard):
    keys = experiment()
    keys["workload"] = {
        "generate": {"count": 8, "models": ["small"], "gpus": [4, 16], "iterations": 2, "parallelism": {"tensor": 4}},
        "trace": {"path": trainyard.write("jobs.csv", "name,submit,gpus,model,iterations\ntraced,0,3,small,2\n")}}
    for job in trainyard.run(keys).table("jobs.csv"):
        replicas = 3 if job["name"] == "traced" else int(job["gpus"]) / 4
        assert float(job["tokens_per_s"]) * float(job["iteration_s"]) == pytest.approx(256 * replicas, rel=1e-5)


@pytest.mark.parametrize("job, advice", [
    ({"gpus": 8, "global_batch": 100}, "global_batch: 96; or global_batch: 104"),
    ({"gpus": 8, "parallelism": {"tensor": 2, "data": 2}}, "parallelism.data: 4"),
    ({"gpus": 1, "expert_imbalance": 1.5}, "expert_imbalance needs a model with experts"),
    ({"gpus": 1, "precision": "fp8"}, "precision: bf16"),
    ({"gpus": 1, "micro_batch": 4096}, "recompute: true")])
def test_a_layout_is_refused_with_the_nearest(trainyard, job, advice):
    done = trainyard("check", trainyard.write("bad.yaml", experiment(**job)))
    assert (done.returncode, "bad.yaml:1" in done.stderr, advice in done.stderr) == (2, True, True), done.stderr


def test_bare_defaults_point_to_the_presets(trainyard):
    keys = experiment(gpus=16)
    assert "dgx" not in trainyard.run(keys).stderr
    del keys["extends"]
    assert "dgx_a100, dgx_h100 or dgx_h200" in trainyard.run(keys).stderr


def test_a_sweep_skips_what_does_not_divide(trainyard):
    keys = {**experiment(gpus=8, global_batch=8), "sweep": {"grid": {"workload.jobs.0.parallelism.tensor": [2, 3]}}}
    done = trainyard("sweep", trainyard.write("sweep.yaml", keys), "--out", "swept")
    assert done.returncode == 0, done.stderr
    lines = (trainyard.folder / "swept" / "sweep.csv").read_text().splitlines()
    assert (",completed," in lines[1], ",skipped," in lines[2]) == (True, True)


def test_an_undisturbed_background_job_is_not_slowed_by_its_last_iteration(trainyard):
    keys = experiment(gpus=16, iterations=None, background=True)
    # Eight layers of 3 s make an iteration, so the third is cut off half way.
    keys["cluster"]["gpu"] = {"name": "a100", "layer_overhead": "1s"}
    keys["workload"]["jobs"].append({"gpus": 1, "duration": "60s"})
    job = trainyard.run(keys, "--set", "output.solo=true").table("jobs.csv")[0]
    assert (float(job["slowdown"]), float(job["iteration_s"])) == pytest.approx((1, 24), rel=1e-3)


def test_fast_forward_keeps_a_pipeline_s_pace(trainyard):
    keys = experiment(gpus=32, iterations=300, parallelism={"tensor": 8, "pipeline": 2, "zero": 1})
    whole, skipping = (only_job(trainyard.run(keys, "--set", f"training.fast_forward={on}")) for on in (False, True))
    assert float(skipping["simulated_share"]) < 0.5
    assert float(skipping["run_s"]) == pytest.approx(float(whole["run_s"]), rel=0.01)


def test_a_transformer_that_does_not_fit_in_a_trace_is_refused_at_its_row(trainyard):
    # 12 * 48 * 8192 ** 2 = 39 billion parameters, at 16 bytes each, are far more than 80 GiB.
    trainyard.write("trace.csv", "job_id,num_gpu,submit_time,duration,model_name\n0,16,0,5,big\n")
    done = trainyard("check", trainyard.write("experiment.yaml", {
        "extends": "dgx_h100",
        "models": {"big": {"transformer": {"n_embd": 8192, "n_layer": 48, "n_head": 64}}},
        "workload": {"trace": {"path": "trace.csv", "length": "duration"}},
    }))
    assert done.returncode == 2
    assert "trace.csv:2: the model 'big'" in done.stderr and "workload.trace.layouts" in done.stderr
    assert "ignore_memory" not in done.stderr


def test_deepseeks_name_for_the_experts(trainyard):
    trainyard.write("config.json", {**SMALL, "n_routed_experts": 8, "num_experts_per_tok": 2,
                                    "moe_intermediate_size": 256, "n_shared_experts": 0, "moe_layer_freq": 1})
    results = trainyard.run(experiment("config.json", gpus=16))
    # In each layer, 8 experts of 3 × 512 × 256 and a router of 8 × 512 take the place of the MLP.
    assert int(only_job(results)["parameters"]) == PARAMETERS + 8 * (8 * 393_216 + 4096 - 3 * 512 * 1024)
    assert results.stderr == ""


@pytest.mark.parametrize("key", ["moe_num_experts", "num_experts_per_tok"])
def test_a_part_that_is_left_out_is_warned_of(trainyard, key):
    trainyard.write("config.json", {**SMALL, key: 2})
    process = trainyard("check", trainyard.write("e.yaml", experiment("config.json", gpus=16)))
    assert process.returncode == 0 and f"config.json:1: {key}: " in process.stderr and "as dense" in process.stderr
