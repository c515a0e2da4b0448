"""Kinds of input that have broken other simulators of training.

Four kinds have their tests among their like: odd numbers of workers in test_algorithms.py, values that are refused
in test_input.py, batches that do not divide in test_transformers.py, and numbers of nodes in test_nodes.py.
"""

import random
import re
import resource

import pytest
from test_algorithms import HOST_BASED, all_reduce_time, closed_form, wire_time

ALGORITHMS = ["switchml", *HOST_BASED]
NETWORKS = ["packet", "flow", "ideal"]
SCHEDULERS = ["none", "ready_and_go", "fifo_exclusive", "bytescheduler", "deficit_round_robin", "sincronia"]
every_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS)
every_network = pytest.mark.parametrize("network", NETWORKS)
real_networks = pytest.mark.parametrize("network", ["packet", "flow"])


def layer(elements=10_000, forward="10us", backward="20us"):
    return {"elements": elements, "forward": forward, "backward": backward, "update": 0}


def job(**keys):
    return {"model": "m", "iterations": 2, **({} if "workers" in keys else {"gpus": 16}), **keys}


def experiment(network="packet", algorithm="switchml", layers=(layer(),), jobs=(job(),), scheduler="none"):
    """Four racks of two workers, each with two GPUs."""
    return {"cluster": {"racks": 4, "workers_per_rack": 2, "gpus_per_worker": 2}, "network": {"model": network},
            "collective": {"algorithm": algorithm, "scheduler": scheduler}, "training": {"jitter": 0},
            "models": {"m": {"layers": layers}}, "workload": {"jobs": jobs}, "output": {"solo": False}}


def column(results, name):
    return [row[name] for row in results.table("jobs.csv")]


def run_times(results):
    assert set(column(results, "status")) == {"completed"}
    return [float(time) for time in column(results, "run_s")]


def effort(results):
    """What a run's wall time grows with."""
    machine = results.json("run.json")
    return machine["windows"] + machine["events"] + sum(machine["messages"].values())


def fails(trainyard, keys, status, *flags, **options):
    process = trainyard("run", trainyard.write("e.yaml", keys), *(flags or ["--out", "out"]), **options)
    assert process.returncode == status, process.stderr
    assert not (trainyard.folder / "out/summary.json").exists()
    return process.stderr


@real_networks
@every_algorithm
def test_time_stays_in_proportion_past_32_bits(trainyard, algorithm, network):
    # The first two are around 2^31 and 2^32 bytes.
    for elements in [2**29 - 1, 2**30 + 1, 3_300_000_000] + [2**44] * (network == "flow"):
        assert all_reduce_time(trainyard, network, algorithm, [elements], 1, 2) == pytest.approx(
            closed_form(algorithm, 2) * wire_time(elements), rel=1e-4)


@real_networks
@every_algorithm
def test_fewer_elements_than_workers(trainyard, algorithm, network):
    # Two collectives, each at least one packet's way across racks (4 * 1.72 us). The longest plan is the
    # ring's 14 rounds.
    took = all_reduce_time(trainyard, network, algorithm, [0, 1, 7], 2, 4)
    assert 2 * 6.88e-6 <= took * (1 + 1e-9) <= 2 * 14 * 6.88e-6


@every_network
def test_a_model_without_elements_only_computes(trainyard, network):
    for algorithm, scheduler in zip(ALGORITHMS, SCHEDULERS):
        assert run_times(trainyard.run(experiment(network, algorithm, [layer(0)], scheduler=scheduler))) == [60e-6]


@every_network
@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_collectives_that_are_all_ready_at_one_instant(trainyard, scheduler, network):
    for algorithm in ["switchml", HOST_BASED[SCHEDULERS.index(scheduler) - 1]]:
        keys = experiment(network, algorithm, [layer(30_000, 0, 0)] * 3, [job(workers=[0, 2, 5, 7])] * 2, scheduler)
        one = trainyard.run(keys, "--threads", "1")
        assert max(run_times(one)) >= (0 if network == "ideal" else 2 * 2 * 3 * wire_time(30_000))
        assert trainyard.run(keys, "--threads", "3").reproducible_bytes() == one.reproducible_bytes()


@every_network
@pytest.mark.parametrize("algorithm", ["switchml", "ring"])
def test_idle_time_costs_nothing(trainyard, algorithm, network):
    short = trainyard.run(experiment(network, algorithm, [layer(forward="1ms")], [job(), job(submit="10ms")]))
    long = trainyard.run(experiment(network, algorithm, [layer(forward="3s")],
                                    [job(submit="200d"), job(submit="3650d")]))
    # Events fall differently among windows. A window for each idle 1.72 us would be millions more.
    assert effort(long) <= 1.1 * effort(short)
    assert run_times(long) == pytest.approx([time + 2 * 2.999 for time in run_times(short)], abs=1e-8)


def random_experiment(seed):
    draw = random.Random(seed)
    models = {f"m{index}": {"layers": [{"elements": draw.randint(0, 900_000), "forward": f"{draw.randint(0, 300)}us",
                                        "backward": f"{draw.randint(0, 300)}us", "update": "20us"}
                                       for _ in range(draw.randint(1, 4))]} for index in range(3)}
    return {
        "seed": seed,
        "cluster": {"racks": draw.randint(8, 12), "workers_per_rack": 3, "gpus_per_worker": 2},
        "network": {"slots": 64, **({"loss_probability": 0.001, "retransmission_timeout": "300us"} if seed % 3 == 2
                                    else {})},
        "collective": {"algorithm": ["switchml", "ring"][seed % 2], "chunk_elements": 100_000,
                       "scheduler": ["none", "bytescheduler", "sincronia"][seed // 2 % 3]},
        "dispatch": {"placement": "random", "policy": draw.choice(["fifo", "srtf"])},
        "models": models,
        "output": {"iterations": True},
        "workload": {"generate": {"count": 20, "models": list(models), "gpus": [2, 4, 8], "iterations": 2,
                                  "interval": "50us", "arrivals": "poisson"}}}


@pytest.mark.parametrize("seed", range(6))
def test_results_are_the_same_bytes_on_any_number_of_threads(trainyard, seed):
    one = trainyard.run(random_experiment(seed), "--threads", "1").reproducible_bytes()
    for threads in (2, 3, 5, 8):
        results = trainyard.run(random_experiment(seed), "--threads", str(threads))
        assert results.json("run.json")["shards"] == threads
        assert results.reproducible_bytes() == one


@every_network
def test_the_same_experiment_twice(trainyard, network):
    keys = random_experiment(5)
    keys["network"]["model"] = network
    assert trainyard.run(keys).reproducible_bytes() == trainyard.run(keys).reproducible_bytes()


def test_a_folder_that_cannot_be_made_is_named_before_simulating(trainyard):
    assert "'e.yaml/out'" in fails(trainyard, experiment(jobs=[job(iterations=10**11)]), 1, "--out", "e.yaml/out")


@pytest.mark.parametrize("setting, file", [("output.iterations=true", "iterations.csv"),
                                           ("cluster.racks=200", "links.csv")])
def test_a_full_disk_is_named_and_leaves_no_summary(trainyard, setting, file):
    assert f"cannot write 'out/{file}'" in fails(
        trainyard, experiment(jobs=[job(iterations=100)]), 1, "--out", "out", "--set", setting,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000)))


@real_networks
@every_algorithm
def test_loss_only_delays(trainyard, algorithm, network):
    keys = experiment(network, algorithm, [layer(200_000)])
    [lossless] = run_times(trainyard.run(keys))
    keys["network"].update(loss_probability=0.05, retransmission_timeout="200us")
    assert run_times(trainyard.run(keys))[0] > lossless


@every_network
def test_a_run_in_which_everyone_waits_says_who_waits_for_what(trainyard, network):
    hog = {"name": "hog", "model": "m", "gpus": 16, "background": True}
    message = fails(trainyard, experiment(network, jobs=[hog, job(name="late", gpus=8, submit="1ms")]), 1)
    assert "job 0 (hog) holds 16 GPUs" in message and "job 1 (late) waits for 8 GPUs" in message


@pytest.mark.parametrize("gpus, placement, why", [(512, "packed", "512 GPUs and the cluster has 128"),
                                                  (16, "random_multi_rack", "rack")])
def test_a_job_that_can_never_be_placed_is_named(trainyard, gpus, placement, why):
    keys = {"cluster": {"racks": 1, "workers_per_rack": 16}, "dispatch": {"placement": placement}}
    listed = fails(trainyard, {**keys, "workload": {"jobs": [{"name": "big", "gpus": gpus, "duration": 1}]}}, 2)
    assert "'big' can never be placed" in listed and why in listed
    trainyard.write("t.csv", f"name,gpus,submit,duration\nbig,{gpus},0,1\n")
    traced = trainyard.run({**keys, "workload": {"trace": {"path": "t.csv"}}})
    assert "'big' is rejected" in traced.stderr and column(traced, "status") == ["rejected"]


@every_network
@pytest.mark.parametrize("only", [job(gpus=1), {"gpus": 1, "duration": "1ps"}, job(model="instant")],
                         ids=["one GPU", "no model", "no time"])
def test_statistics_over_nothing_are_never_nan(trainyard, only, network):
    keys = {**experiment(network, jobs=[{**only, "group": "g"}]), "output": {"solo": True, "iterations": True},
            "statistics": {"enabled": True}, "profile": {"enabled": True}}
    keys["models"]["instant"] = {"layers": [layer(0, 0, 0)]}
    results = trainyard.run(keys)
    assert results.json("summary.json")["packet_hops"] == 0
    files = [path for path in results.folder.rglob("*.*") if path.suffix != ".gz"]
    for text in [results.stdout, *(path.read_text() for path in files)]:
        assert not re.search(r"\b(nan|inf|infinity)\b", text, re.IGNORECASE), text


def test_a_misspelt_key_is_refused_in_every_section(trainyard):
    keys = {**experiment(), "workload": {"jobs": [job()], "generate": {"count": 1, "gpus": 1, "duration": 1}}}
    written = (trainyard.run(keys).folder / "experiment.yaml").read_text()
    names = list(re.finditer(r"\b(?!m:|trainyard:)[a-z_]+(?=:)", written))
    assert len(names) > 80
    for name in names:
        process = trainyard("check", trainyard.write("e.yaml", written[:name.end()] + "x" + written[name.end():]))
        assert process.returncode == 2 and f"unknown key '{name[0]}x'" in process.stderr, name[0]


@real_networks
@pytest.mark.parametrize("scheduler", SCHEDULERS)
def test_jobs_that_share_some_workers(trainyard, scheduler, network):
    # Each job meets the next on one worker, and the last meets the first.
    jobs = [job(workers=workers) for workers in ([0, 1, 2], [2, 3, 4], [4, 5, 0])]
    for algorithm in ALGORITHMS:
        results = trainyard.run(experiment(network, algorithm, [layer(300_000), layer()], jobs, scheduler))
        assert min(run_times(results)) > 2 * wire_time(300_000)


@pytest.mark.parametrize("network, many", [("packet", 10**6), ("flow", 200_000), ("ideal", 200_000)])
def test_a_million_iterations_take_no_more_memory(trainyard, network, many):
    def peak(iterations):
        keys = experiment(network, layers=[layer(1)], jobs=[job(workers=[0, 2], iterations=iterations)])
        return trainyard.run(keys, "--threads", "1").json("run.json")["peak_memory_bytes"]
    assert peak(many) < peak(1000) + 2 * 10**6


@every_network
def test_nothing_is_simulated_after_the_last_job(trainyard, network):
    # Timeouts, a policy's next demotion and a background job all lie beyond the end.
    keys = {**experiment(network, jobs=[job(gpus=8), {"model": "m", "gpus": 8, "background": True}]),
            "dispatch": {"policy": "tiresias"}}
    keys["network"].update(loss_probability=1e-12, retransmission_timeout="10s")
    results = trainyard.run(keys)
    assert results.json("summary.json")["makespan_s"] == run_times(results)[0] < 1e-3
    assert effort(results) < 2000


def test_submissions_out_of_order_are_sorted(trainyard):
    trainyard.write("t.csv", "name,gpus,submit,duration\nd,16,3,10\na,16,0,10\n")
    jobs = [{"name": name, "gpus": 16, "duration": 10, "submit": at} for name, at in [("c", 2), ("b", 1)]]
    results = trainyard.run({**experiment(), "workload": {"jobs": jobs, "trace": {"path": "t.csv"}}})
    assert column(results, "name") == list("abcd")
    assert [float(start) for start in column(results, "start_s")] == [0, 10, 20, 30]
