"""Built-in shapes, configs with layers of several kinds, and profiles on GPUs that were not measured."""

import re

import pytest

SIZES = {"hidden_size": 1024, "num_hidden_layers": 8, "num_attention_heads": 16, "num_key_value_heads": 4,
         "intermediate_size": 4096, "vocab_size": 32000}
ONE_LAYER = {"layers": [{"elements": 7, "forward": "1ms"}]}


def one_job(model, models=None, gpu=None, **keys):
    experiment = {"extends": "dgx_h100", "training": {"jitter": 0}, "models": models or {},
                  "workload": {"jobs": [{"model": model, "gpus": 1, "iterations": 1, **keys}]}}
    return {**experiment, "cluster": {"gpu": gpu}} if gpu else experiment


def replay(**trace):
    return {"extends": "dgx_h200", "training": {"jitter": 0}, "workload": {"trace": {"path": "t.csv", **trace}}}


def only_job(results):
    [job] = results.table("jobs.csv")
    return job


def tokens(job):
    return float(job["tokens_per_s"]) * float(job["iteration_s"])


def refusal(trainyard, experiment):
    process = trainyard("check", trainyard.write("e.yaml", experiment))
    assert process.returncode == 2
    return process.stderr


def test_a_built_in_shape_needs_no_entry(trainyard):
    results = trainyard.run(one_job("Llama3_8B", ignore_memory=True))
    job = only_job(results)
    assert (job["model"], job["parameters"], results.stderr) == ("llama3_8b", "8030261248", "")
    assert tokens(job) == pytest.approx(8192)
    assert "did you mean 'llama3_70b'" in refusal(trainyard, one_job("llama3-70b"))


def test_a_built_in_shape_takes_another_sequence_length(trainyard):
    models = {"short": {"transformer": "llama3_8b", "sequence_length": 512}}
    results = trainyard.run(one_job("short", models, ignore_memory=True))
    assert tokens(only_job(results)) == pytest.approx(512)
    assert trainyard.run(results.folder / "experiment.yaml").reproducible_bytes() == results.reproducible_bytes()
    assert "did you mean 'llama3_8b'" in refusal(trainyard, one_job("m", {"m": {"transformer": "llama3_8"}}))


def test_an_own_model_wins_over_a_built_in_shape(trainyard):
    assert only_job(trainyard.run(one_job("llama3_70b", {"llama3_70b": ONE_LAYER})))["parameters"] == "7"


@pytest.mark.parametrize("keys, model", [
    ({"default_model": "resnet50"}, "resnet50"),
    ({"model_map": {"llama2_7b": "vgg16"}}, "vgg16"),
    ({}, "llama2_7b"),
    ({"default_model": "resnet50", "model_map": {"llama2_7b": "llama2_7b"}}, "llama2_7b"),
    ({"default_model": "resnet50", "layouts": [{"model": "llama2_7b"}]}, "llama2_7b")])
def test_a_traces_default_model_goes_before_a_shape_that_it_does_not_name(trainyard, keys, model):
    trainyard.write("t.csv", "model,gpus,submit,iterations,z\nllama2_7b,8,0,1,1\n")
    results = trainyard.run(replay(columns={"zero": "z"}, **keys))
    assert only_job(results)["model"] == model
    assert ("name it in layouts or model_map" in results.stderr) == (model == "resnet50")


def test_a_trace_has_columns_for_context_precision_and_recompute(trainyard):
    trainyard.write("t.csv", "model,gpus,submit,iterations,cp,dtype,ac\n"
                             "t,2,0,1,2,FP8,selective\nt,2,1,1,,bf16,none\nt,2,2,1,,,\n")
    models = {"t": {"transformer": SIZES}}
    entry = {"precision": "fp8", "recompute": True}
    columns = {"context": "cp", "precision": "dtype", "recompute": "ac"}
    traced = trainyard.run({**replay(columns=columns, layouts=[entry]), "models": models})
    layouts = [{"precision": "fp8", "recompute": "selective", "parallelism": {"context": 2}}, {}, entry]
    listed = trainyard.run({**replay(), "models": models, "workload": {"jobs": [
        {"model": "t", "gpus": 2, "iterations": 1, "submit": at, **keys} for at, keys in enumerate(layouts)]}})
    assert traced.table("jobs.csv") == listed.table("jobs.csv")
    assert "is not bf16 or fp8" in refusal(trainyard, replay(columns={"precision": "ac"}))
    assert "is not true, false or selective" in refusal(trainyard, replay(columns={"recompute": "dtype"}))


# Matrices of 154,402,816 weights cost 6 FLOPs each, and a layer 12 × 1,024 for each token that a token sees:
# 16,384 on average, or 127.75 with a window of 128.
@pytest.mark.parametrize("keys, flops", [
    ({"model_type": "mistral", "sliding_window": 128, "layer_types": ["sliding_attention", "full_attention"] * 4},
     6 * 154_402_816 + 12_288 * 4 * (16_384 + 127.75)),
    ({"model_type": "qwen2", "sliding_window": 1024, "use_sliding_window": True, "max_window_layers": 8},
     6 * 154_402_816 + 12_288 * 8 * 16_384)])
def test_only_the_layers_with_a_window_save_work(trainyard, keys, flops):
    models = {"m": {"transformer": trainyard.write("config.json", {**SIZES, **keys}), "sequence_length": 32768}}
    job = only_job(trainyard.run(one_job("m", models, ignore_memory=True)))
    assert float(job["tflops_per_gpu"]) * 1e12 / float(job["tokens_per_s"]) == pytest.approx(flops, rel=1e-4)


def test_a_part_that_is_not_modelled_is_refused_by_name(trainyard):
    trainyard.write("config.json", {**SIZES, "model_type": "llama", "hybrid_override_pattern": "M-M-M*M-"})
    message = refusal(trainyard, one_job("m", {"m": {"transformer": "config.json"}}))
    assert "config.json:1: hybrid_override_pattern: state-space (Mamba) layers are not modelled" in message


@pytest.mark.parametrize("model, gpu, source, factor", [
    ("resnet50", "h100", "h200", (4800 / 3350) ** 0.5),
    ("googlenet", "h200", "a100", (312 * 2039 / (989 * 4800)) ** 0.5),
    ("gpt2", "v100", "h200", (989 * 4800 / (125 * 900)) ** 0.5),
    ("bert", {"tflops": 125, "memory_bandwidth": "225GB/s"}, "v100", 2),
    ("bert", {"name": "h100", "tflops": 3956, "memory_bandwidth": "4800GB/s"}, "h200", 0.5)])
def test_a_profile_is_scaled_from_the_nearest_measured_gpu(trainyard, model, gpu, source, factor):
    measured = trainyard.run(one_job(model, gpu=source))
    scaled = trainyard.run(one_job(model, gpu=gpu))
    assert float(only_job(scaled)["run_s"]) == pytest.approx(factor * float(only_job(measured)["run_s"]))
    assert (only_job(measured)["scaled_from"], only_job(scaled)["scaled_from"]) == ("", source)
    assert "scaled" not in measured.stderr
    assert f"the times of '{model}' are scaled from the {source}" in scaled.stderr


def test_a_gpu_without_figures_cannot_scale_a_profile(trainyard):
    assert "its tflops and memory_bandwidth" in refusal(trainyard, one_job("bert", gpu={"tflops": 100}))


def test_the_list_has_every_profile_on_every_gpu_and_the_shapes(trainyard):
    listed = trainyard("list", "models").stdout
    for gpu in ("h100", "b200", "gb200", "mi300x"):
        assert re.search(rf"^ *resnet50 +{gpu} .* h200$", listed, re.MULTILINE)
    assert re.search(r"^ *resnet50 +h200 .*s *$", listed, re.MULTILINE)
    assert re.search(r"^ *deepseek_v3 .* 671,026,404,352 ", listed, re.MULTILINE)


def test_the_keys_of_a_layout_warn_on_a_job_that_is_no_transformer(trainyard):
    results = trainyard.run(one_job("bert", precision="fp8", gradients="fp32", expert_imbalance=2))
    assert "precision, gradients and expert_imbalance can affect only a transformer" in results.stderr


def test_a_measured_job_needs_no_length(trainyard):
    assert only_job(trainyard.run(one_job("bert", iterations=None, measured_iteration="1s")))["iterations"] == "1"
    assert only_job(trainyard.run(one_job("bert", iterations=3, measured_iteration="1s")))["iterations"] == "3"
    assert "'iterations' is missing" in refusal(trainyard, one_job("bert", iterations=None))
