"""Fast-forward that predicts each job's pace, and the choice between it and measuring."""

import re

import pytest

PREDICT = {"fast_forward": True, "fast_forward_method": "predict", "jitter": 0}


def pairs(*jobs, forward="0s", **keys):
    """Jobs on the same two workers. An all-reduce is 10,000 packets of 1 us each: 10 ms of a link."""
    return {"cluster": {"racks": 1, "workers_per_rack": 2, "link": {"bandwidth": "8Gbps"}},
            "network": {"model": "flow", "mtu": 1000, "elements_per_packet": 100}, "training": PREDICT,
            "models": {"m": {"layers": [{"elements": 1_000_000, "forward": forward}]}},
            "workload": {"jobs": [{"model": "m", "workers": [0, 1], **job} for job in jobs]}, **keys}


def column(results, name):
    return [float(job[name]) for job in results.table("jobs.csv")]


def crowd(count=40, **generate):
    return {"extends": "dgx_a100", "network": {"routing": "ecmp"}, "dispatch": {"placement": "random"},
            "cluster": {"racks": 4, "workers_per_rack": 4, "oversubscription": 4, "link": {"bandwidth": "25Gbps"}},
            "training": {"fast_forward": True},
            "workload": {"generate": {"count": count, "models": ["vgg16", "alexnet"], "gpus": [4, 8],
                                      "iterations": 30, "interval": "200ms", **generate}}}


def test_a_lone_job_computes_and_then_sends(trainyard):
    results = trainyard.run(pairs({"iterations": 1000}, forward="30ms"))
    [job] = results.table("jobs.csv")
    assert float(job["run_s"]) == pytest.approx(40, rel=1e-3)
    assert float(job["gpu_utilization"]) == pytest.approx(0.75, rel=1e-3)
    assert float(job["slowdown"]) == pytest.approx(1)
    assert (job["iterations"], float(job["simulated_share"])) == ("1000", 0)
    assert int(job["bytes_sent"]) == 2 * 1000 * 10_000 * 1000


@pytest.mark.parametrize("count", [2, 3, 7])
def test_jobs_that_always_send_share_a_link_evenly_and_fill_it(trainyard, count):
    results = trainyard.run(pairs(*[{"iterations": 1000}] * count))
    assert column(results, "run_s") == pytest.approx([10 * count] * count, rel=0.01)
    assert column(results, "solo_s") == pytest.approx([10] * count, rel=1e-3)
    assert 0.99 < results.json("summary.json")["peak_link_utilization"] < 1 + 1e-5


def test_a_job_speeds_up_when_its_neighbour_leaves_and_slows_when_one_comes(trainyard):
    # The first has the link for 10 s, half of it for 20 s, and then needs 10 s more.
    results = trainyard.run(pairs({"iterations": 3000}, {"iterations": 1000, "submit": "10s"}))
    assert column(results, "finish_s") == pytest.approx([40, 30], rel=0.01)


def test_jobs_that_seldom_send_meet_by_chance(trainyard):
    # By the arrival theorem, the other is sending a tenth of the time, so an all-reduce takes 11 ms and not 10.
    results = trainyard.run(pairs(*[{"iterations": 1000}] * 2, forward="90ms"))
    assert column(results, "run_s") == pytest.approx([101, 101], abs=0.25)


def test_compression_and_slow_workers_have_their_effect(trainyard):
    experiment = pairs({"iterations": 100}, forward="30ms",
                       collective={"compress_probability": 1, "compress_elements_per_ns": 1})
    experiment["cluster"]["compute_speed"] = {"1": 0.5}
    # 60 ms of computing, 1 ms of compressing, and a quarter of the packets.
    assert column(trainyard.run(experiment), "run_s") == pytest.approx([6.35], rel=1e-3)


def test_a_preempted_job_keeps_its_whole_iterations(trainyard):
    experiment = pairs({"iterations": 100}, forward="90ms", dispatch={"policy": "srtf", "restart_overhead": "1s"})
    experiment["cluster"]["gpus_per_worker"] = 1
    experiment["workload"]["jobs"].append({"gpus": 2, "duration": "2s", "submit": "3.05s"})
    job = trainyard.run(experiment).table("jobs.csv")[0]
    # It loses half an iteration, waits for 2 s and restarts for 1 s.
    assert (job["iterations"], job["preemptions"]) == ("100", "1")
    assert float(job["finish_s"]) == pytest.approx(13.05, rel=1e-3)


def test_a_background_job_ends_with_the_others(trainyard):
    results = trainyard.run(pairs({"iterations": 1000}, {"background": True}, forward="1us"))
    assert column(results, "finish_s") == pytest.approx([20, 20], rel=0.01)
    assert column(results, "iterations") == pytest.approx([1000, 1000], rel=0.01)


@pytest.mark.parametrize("layout", [{"zero": 3}, {"tensor": 4, "pipeline": 2, "zero": 1}, {"expert": 16, "zero": 1}])
def test_a_transformer_takes_as_long_and_sends_as_much_as_when_simulated(trainyard, layout):
    shape = {"hidden_size": 1024, "num_hidden_layers": 4, "num_attention_heads": 8, "intermediate_size": 4096}
    if "expert" in layout:
        shape.update(num_local_experts=16, num_experts_per_tok=2)
    experiment = {"extends": "dgx_h100", "cluster": {"racks": 2, "workers_per_rack": 2},
                  "models": {"m": {"transformer": shape}},
                  "workload": {"jobs": [{"model": "m", "gpus": 32, "iterations": 20, "parallelism": layout}]}}
    whole, predicted = trainyard.run(experiment), trainyard.run({**experiment, "training": {**PREDICT, "jitter": 0.02}})
    assert column(predicted, "run_s") == pytest.approx(column(whole, "run_s"), rel=0.02)
    assert column(predicted, "bytes_sent") == column(whole, "bytes_sent")
    assert ([(link["link"], link["packets"]) for link in predicted.table("links.csv")]
            == [(link["link"], link["packets"]) for link in whole.table("links.csv")])


def test_a_crowd_is_predicted_closely_and_alike_on_any_threads(trainyard):
    one, two = (trainyard.run(crowd(), "--threads", threads) for threads in "12")
    assert one.reproducible_bytes() == two.reproducible_bytes()
    assert one.json("summary.json")["simulated_share"] == 0
    whole = trainyard.run(crowd(), "--set", "training.fast_forward=false", "--set", "output.solo=false")
    assert sum(column(one, "run_s")) == pytest.approx(sum(column(whole, "run_s")), rel=0.05)
    assert one.json("summary.json")["mean_slowdown"] > 1.1


@pytest.mark.parametrize("count, setting, method", [
    (19, "seed=1", "measure"), (20, "seed=1", "predict"), (20, "training.fast_forward_method=measure", "measure"),
    (2, "training.fast_forward_method=predict", "predict"), (20, "collective.scheduler=sincronia", "measure"),
    (20, "collective.scheduler=bytescheduler", "predict")])
def test_the_method_is_chosen_by_counts_unless_it_is_given(trainyard, count, setting, method):
    checked = trainyard("check", trainyard.write("e.yaml", crowd(count)), "--set", setting)
    assert re.search(f"fast-forward +{method}\n", checked.stdout)
    assert re.search("wall time +about .* on one core", checked.stdout)


def test_what_cannot_be_predicted_is_refused_or_warned_of(trainyard):
    path = trainyard.write("e.yaml", pairs({"iterations": 10}))
    refused = trainyard("check", path, "--set", "collective.scheduler=deficit_round_robin")
    assert refused.returncode == 2
    assert "cannot be predicted, since the scheduler 'deficit_round_robin'" in refused.stderr
    warned = trainyard("check", path, "--set", "network.model=packet", "--set", "output.iterations=true")
    assert "no packets" in warned.stderr and "no rows in iterations.csv" in warned.stderr


def test_monitors_change_no_result(trainyard):
    watched = {**crowd(), "profile": {"enabled": True}, "statistics": {"enabled": True},
               "csv_monitor": {"enabled": True}, "logging": {"level": "debug"}}
    assert trainyard.run(watched).reproducible_bytes() == trainyard.run(crowd()).reproducible_bytes()


def test_a_long_run_gets_its_slowdowns_without_running_jobs_again(trainyard):
    # 2 jobs of 150 iterations of 40,000 hops are past the 10 million up to which jobs are run again.
    experiment = pairs(*[{"iterations": 150}] * 2, training={"jitter": 0})
    assert "their times are predicted" in trainyard("check", trainyard.write("e.yaml", experiment)).stdout
    assert column(trainyard.run(experiment), "slowdown") == pytest.approx([2, 2], rel=1e-3)


def test_measured_jobs_never_compute_for_longer_than_they_run(trainyard):
    for seed in range(1, 7):
        results = trainyard.run({"seed": seed, "cluster": {"racks": 1, "workers_per_rack": 2, "gpus_per_worker": 1},
                                 "training": {"fast_forward": True},
                                 "models": {"a": {"layers": [{"elements": 0, "forward": "1ms"}]}},
                                 "workload": {"jobs": [{"model": "a", "gpus": 2, "iterations": 300}]}})
        assert 0.98 < column(results, "gpu_utilization")[0] <= 1
        assert column(results, "idle_s")[0] >= 0


def test_a_queue_of_ages_is_refused_for_its_span(trainyard):
    refused = trainyard("check", trainyard.write("e.yaml", {
        "cluster": {"racks": 1, "workers_per_rack": 1},
        "workload": {"generate": {"count": 400, "gpus": 8, "duration": "36500d"}}}))
    assert refused.returncode == 2
    assert "busy for 40000 years, past the limit of 30000 years" in refused.stderr
