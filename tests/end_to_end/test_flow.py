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
