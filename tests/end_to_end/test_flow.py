"""The flow model against the packet model. tools/bench flow_accuracy does the same on many more cases."""

import pytest

ALGORITHMS = ["switchml", "ring", "tree", "halving_doubling", "hierarchical", "parameter_server"]


def contended(algorithm, scheduler):
    """Three jobs that share some workers and both uplinks. Their sizes differ: among equal jobs, Sincronia's
    order hangs on microseconds, in the packet model too."""
    models = {f"m{place}": {"layers": [{"elements": elements * 3**place, "forward": "1ms", "backward": "2ms",
                                        "update": "100us"} for elements in [100_000, 2_000_000, 800_000]]}
              for place in range(3)}
    return {
        "cluster": {"racks": 2, "workers_per_rack": 3, "link": {"bandwidth": "25Gbps"}},
        "collective": {"algorithm": algorithm, "scheduler": scheduler},
        "models": models,
        "workload": {"jobs": [{"model": f"m{place}", "gpus": len(workers), "workers": workers, "iterations": 6,
                               "submit": f"{3 * place}ms"}
                              for place, workers in enumerate([[0, 1, 3], [1, 2, 4, 5], [0, 5]])]},
        "output": {"solo": False},
    }


def run_times(trainyard, experiment, model):
    results = trainyard.run(experiment, "--set", f"network.model={model}", "--threads", "1")
    return [float(row["run_s"]) for row in results.table("jobs.csv")]


def assert_follows_packets(trainyard, experiment):
    assert run_times(trainyard, experiment, "flow") == pytest.approx(
        run_times(trainyard, experiment, "packet"), rel=0.1)


@pytest.mark.parametrize("scheduler", ["none", "bytescheduler", "sincronia"])
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_contended_jobs_follow_packets(trainyard, algorithm, scheduler):
    assert_follows_packets(trainyard, contended(algorithm, scheduler))


@pytest.mark.parametrize("algorithm", ["ring", "halving_doubling", "hierarchical", "parameter_server"])
def test_shares_of_many_windows_follow_packets(trainyard, algorithm):
    experiment = contended(algorithm, "none")
    experiment["network"] = {"slots": 16}
    assert_follows_packets(trainyard, experiment)


@pytest.mark.parametrize("algorithm", ["switchml", "ring"])
def test_loss_costs_what_it_does_with_packets(trainyard, algorithm):
    experiment = contended(algorithm, "none")
    experiment["workload"]["jobs"] = [{**experiment["workload"]["jobs"][0], "model": "m1", "iterations": 40}]
    [lossless] = run_times(trainyard, experiment, "flow")
    experiment["network"] = {"loss_probability": 0.001, "retransmission_timeout": "3ms"}
    assert run_times(trainyard, experiment, "flow")[0] > 1.15 * lossless
    assert_follows_packets(trainyard, experiment)


def test_the_same_after_two_hundred_days(trainyard):
    experiment = contended("tree", "none")
    early = run_times(trainyard, experiment, "flow")
    for place, job in enumerate(experiment["workload"]["jobs"]):
        job["submit"] = f"{200 * 86_400_000 + 3 * place}ms"
    assert run_times(trainyard, experiment, "flow") == pytest.approx(early, rel=1e-3)


@pytest.mark.parametrize("jobs, scheduler, cause", [
    (3, "none", None), (4, "none", "four or more jobs that aggregate"), (4, "fifo_exclusive", None),
    (4, "sincronia", "four or more jobs that aggregate"), (5, "sincronia", "five or more jobs have contended")])
def test_runs_that_need_packets_are_warned_of(trainyard, jobs, scheduler, cause):
    experiment = {"network": {"model": "flow"}, "collective": {"scheduler": scheduler},
                  "models": {"m": {"layers": [{"elements": 10_000_000}]}},
                  "workload": {"jobs": [{"model": "m", "workers": [0, 1], "iterations": 2}] * jobs}}
    warnings = trainyard.run(experiment).stderr
    assert cause in warnings if cause else "packet" not in warnings
    assert "flow model" not in trainyard.run(experiment, "--set", "network.model=packet").stderr


@pytest.mark.parametrize("topology", ["leaf_spine", "fat_tree"])
def test_bundles_of_sprayed_links_change_no_result(trainyard, topology):
    """Naming an uplink's bandwidth, though it stays the same, makes every route list all its links."""
    experiment = {**contended("halving_doubling", "none"), "network": {"model": "flow", "routing": "spray"},
                  "cluster": {"topology": topology, "racks": 4, "workers_per_rack": 4, "oversubscription": 2}}
    for job in experiment["workload"]["jobs"]:
        job["workers"] = [3 * worker for worker in job["workers"]]
    bundled = trainyard.run(experiment)
    uplink = next(link["link"] for link in bundled.table("links.csv") if link["link"].startswith("rack0-")
                  and "spine" in link["link"])
    experiment["cluster"]["link_bandwidth"] = {uplink: "100Gbps"}
    listed = trainyard.run(experiment)
    for ours, theirs in zip(bundled.table("jobs.csv"), listed.table("jobs.csv"), strict=True):
        assert float(ours["run_s"]) == pytest.approx(float(theirs["run_s"]), rel=0.005)
    assert ([(link["link"], link["packets"]) for link in bundled.table("links.csv")]
            == [(link["link"], link["packets"]) for link in listed.table("links.csv")])


def test_a_job_on_other_links_changes_nothing_under_sincronia(trainyard):
    experiment = {"network": {"model": "flow", "slots": 1},
                  "collective": {"scheduler": "sincronia", "chunk_elements": 10_000, "algorithm": "ring"},
                  "models": {"big": {"layers": [{"elements": 400_000}, {"elements": 100_000}]},
                             "small": {"layers": [{"elements": 30_000}]}},
                  "workload": {"jobs": [{"model": "big", "workers": [2, 11, 16, 23], "iterations": 5}]}}
    alone = run_times(trainyard, experiment, "flow")[0]
    experiment["workload"]["jobs"].append({"model": "small", "workers": [24, 25], "iterations": 20, "submit": "1ms"})
    assert run_times(trainyard, experiment, "flow")[0] == alone


@pytest.mark.parametrize("algorithm", ["tree", "hierarchical"])
def test_a_lone_job_whose_members_drift_apart_follows_packets(trainyard, algorithm):
    experiment = {"cluster": {"racks": 4, "workers_per_rack": 2}, "collective": {"algorithm": algorithm},
                  "models": {"m": {"layers": [{"elements": 400_000}]}},
                  "workload": {"jobs": [{"model": "m", "workers": [0, 2, 3, 5, 6, 7], "iterations": 10}]}}
    packets = run_times(trainyard, experiment, "packet")
    assert run_times(trainyard, experiment, "flow") == pytest.approx(packets, rel=0.04)
