"""Streams of generated jobs, and a trace's layouts and resampling."""

from collections import Counter

import pytest

SMALL = {"group": "small", "count": 30, "gpus": [1, 2], "interval": "10s", "arrivals": "poisson",
         "duration": {"distribution": "exponential", "mean": "1min"}}
MODELS = {"t": {"transformer": {"hidden_size": 256, "num_hidden_layers": 4, "num_attention_heads": 8,
                                "intermediate_size": 512, "vocab_size": 512}, "sequence_length": 128}}


def drawn(results, group):
    return [(job["submit_s"], job["gpus"], job["run_s"]) for job in results.table("jobs.csv") if job["group"] == group]


def replay(**trace):
    return {"extends": "dgx_h100", "models": MODELS, "workload": {"trace": {"path": "t.csv", **trace}}}


def test_streams_arrive_side_by_side_and_draw_apart(trainyard):
    alone = trainyard.run({"workload": {"generate": SMALL}})
    both = trainyard.run({"workload": {"generate": [SMALL, {**SMALL, "group": "twin"}]}})
    assert drawn(both, "small") == drawn(alone, "small")
    assert len(drawn(both, "twin")) == 30
    assert not set(drawn(both, "twin")) & set(drawn(both, "small"))
    submits = [float(job["submit_s"]) for job in both.table("jobs.csv")]
    assert submits == sorted(submits)
    assert trainyard.run(both.folder / "experiment.yaml").reproducible_bytes() == both.reproducible_bytes()


def test_a_stream_is_set_and_refused_by_its_position(trainyard):
    path = trainyard.write("e.yaml", {"workload": {"generate": [SMALL, {**SMALL, "group": "twin"}]}})
    results = trainyard.run(trainyard.folder / path, "--set", "workload.generate.1.count=3")
    assert Counter(job["group"] for job in results.table("jobs.csv")) == {"small": 30, "twin": 3}
    assert "workload.generate.1.gpus" in trainyard("check", path, "--set", "workload.generate.1.gpus=9999").stderr
    many = trainyard("check", path, "--set", "workload.generate.0.count=10000000")
    assert "the streams together pass the limit" in many.stderr


def test_a_trace_takes_layouts_by_model_and_size_and_from_named_columns(trainyard):
    trainyard.write("t.csv", "model,gpus,submit,iterations,pp,tensor\nt,2,0,2,,x\nt,16,1,2,,x\nt,16,2,2,2,x\n")
    layouts = [{"model": "t", "min_gpus": 8, "parallelism": {"tensor": 4}, "global_batch": 8}, {"min_gpus": 99}]
    traced = trainyard.run(replay(layouts=layouts, columns={"pipeline": "pp"}))
    large = {"model": "t", "gpus": 16, "iterations": 2, "global_batch": 8}
    listed = trainyard.run({"extends": "dgx_h100", "models": MODELS, "workload": {"jobs": [
        {"model": "t", "gpus": 2, "iterations": 2}, {**large, "submit": "1s", "parallelism": {"tensor": 4}},
        {**large, "submit": "2s", "parallelism": {"tensor": 4, "pipeline": 2}}]}})
    assert traced.table("jobs.csv") == listed.table("jobs.csv")
    assert "workload.trace.layouts.1: no transformer job of the trace takes this layout" in traced.stderr


@pytest.mark.parametrize("cell, message", [("3", "t.csv:2: the model 't' on 8 GPUs cannot run with its layout"),
                                           ("0", "is below 1"), ("1.5", "is not a whole number")])
def test_a_bad_layout_is_refused_by_its_row(trainyard, cell, message):
    trainyard.write("t.csv", f"model,gpus,submit,iterations,tp\nt,8,0,2,{cell}\n")
    refused = trainyard("check", trainyard.write("e.yaml", replay(columns={"tensor": "tp"})))
    assert refused.returncode == 2
    assert message in refused.stderr


def test_resampling_draws_whole_blocks_by_the_seed(trainyard):
    # Each of 12 days has two jobs, at 0 and 6 hours, whose length names the day.
    trainyard.write("t.csv", "gpus,submit,duration\n" + "".join(
        f"1,{day * 86400 + hour * 3600},{day + 1}\n" for day in range(12) for hour in (0, 6)))
    experiment = {"workload": {"trace": {"path": "t.csv", "resample": True}}}
    draws = set()
    for seed in (1, 2, 3):
        jobs = trainyard.run({**experiment, "seed": seed}).table("jobs.csv")
        assert [float(job["submit_s"]) for job in jobs] == [day * 86400 + hour * 3600
                                                            for day in range(12) for hour in (0, 6)]
        days = tuple(float(job["run_s"]) for job in jobs)
        assert days[::2] == days[1::2]
        draws.add(days)
    assert len(draws) == 3
    path = trainyard.write("e.yaml", experiment)
    assert "fits in one block" in trainyard("check", path, "--set", "workload.trace.resample_block=20d").stderr


def test_jobs_that_come_at_once_are_resampled_one_by_one(trainyard):
    trainyard.write("t.csv", "gpus,duration\n" + "".join(f"1,{length}\n" for length in range(1, 101)))
    results = trainyard.run({"workload": {"trace": {"path": "t.csv", "resample": True, "submit_all_at_start": True}}})
    lengths = [job["run_s"] for job in results.table("jobs.csv")]
    # A bootstrap keeps about 1 - 1/e of them.
    assert len(lengths) == 100
    assert 53 <= len(set(lengths)) <= 73
