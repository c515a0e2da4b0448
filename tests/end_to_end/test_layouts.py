"""`trainyard layouts`."""

import itertools
import re
import textwrap

import pytest
import yaml
from conftest import rows

DENSE = {"hidden_size": 4096, "num_hidden_layers": 8, "num_attention_heads": 32, "num_key_value_heads": 4,
         "intermediate_size": 14336, "vocab_size": 32000}
EXPERTS = {**DENSE, "model_type": "mixtral", "num_local_experts": 8, "num_experts_per_tok": 2}
SHARES = ["compute", "bubble", "exposed_tensor", "exposed_context", "exposed_expert", "exposed_pipeline",
          "exposed_data", "other"]


def experiment(shape=DENSE, cluster=(), **job):
    return {"extends": "dgx_h100", "cluster": {"racks": 1, **dict(cluster)}, "training": {"jitter": 0},
            "models": {"m": {"transformer": shape, "sequence_length": 4096}},
            "workload": {"jobs": [{"model": "m", "gpus": 16, "iterations": 1, "global_batch": 32, **job}]}}


def memory(size, **cluster):
    return {"gpu": {"name": "h100", "memory": size}, **cluster}


class Search:
    """A `layouts` that has succeeded."""

    def __init__(self, trainyard, keys, *flags):
        process = trainyard("layouts", trainyard.write("e.yaml", keys), "--out", "layouts.csv", *flags)
        assert process.returncode == 0, process.stderr
        self.stdout, self.stderr = process.stdout, process.stderr
        self.rows = rows(trainyard.folder / "layouts.csv")
        self.best = self.rows[0]
        self.keys = yaml.safe_load(textwrap.dedent(self.stdout.split("of its own:\n")[1].split("\nWrote")[0]))


@pytest.mark.parametrize("shape, cluster, job", [
    (DENSE, {}, {}),
    (DENSE, memory("6GiB"), {"precision": "fp8", "parallelism": {"overlap_tensor": True}}),
    (EXPERTS, memory("24GiB"), {"expert_imbalance": 3, "gradients": "fp32"})])
def test_the_printed_keys_run_as_the_table_says(trainyard, shape, cluster, job):
    search = Search(trainyard, experiment(shape, cluster, **job))
    [ran] = trainyard.run(experiment(shape, cluster, **search.keys)).table("jobs.csv")
    assert float(search.best["simulated_s"]) == pytest.approx(float(ran["iteration_s"]), rel=0.01)
    assert float(search.best["mfu"]) == pytest.approx(float(ran["mfu"]), rel=0.01)
    assert search.best["memory_per_gpu_bytes"] == ran["memory_per_gpu_bytes"]
    assert float(search.best["tokens_per_s_gpu"]) * float(search.best["simulated_s"]) == pytest.approx(32 * 4096 / 16)
    for key in ("precision", "gradients"):
        assert search.keys.get(key) == job.get(key)
    assert search.keys["parallelism"].get("overlap_tensor") == job.get("parallelism", {}).get("overlap_tensor")


@pytest.mark.parametrize("cluster", [memory("10GiB"), memory("16GiB", link={"bandwidth": "10Gbps"})])
def test_no_point_of_a_sweep_is_better(trainyard, cluster):
    keys = experiment(cluster=cluster)
    grid = {"parallelism.tensor": [1, 2, 4], "parallelism.context": [1, 2], "parallelism.pipeline": [1, 2, 4],
            "parallelism.virtual_stages": [1, 2], "parallelism.zero": [1, 2, 3], "parallelism.sequence": [True],
            "micro_batch": [1, 2], "recompute": [False, True]}
    sweep = {"grid": {f"workload.jobs.0.{key}": values for key, values in grid.items()}}
    assert trainyard("sweep", trainyard.write("s.yaml", {**keys, "sweep": sweep}), "--out", "out").returncode == 0
    swept = min(float(row["mean_run_s"]) for row in rows(trainyard.folder / "out/sweep.csv") if row["mean_run_s"])
    assert float(Search(trainyard, keys).best["simulated_s"]) <= 1.01 * swept


def test_every_row_divides_fits_and_is_in_order(trainyard):
    search = Search(trainyard, experiment(EXPERTS, memory("24GiB"), gpus=24, global_batch=36), "--top", "200")
    assert len(search.rows) >= 200
    for row in search.rows:
        count = {key: int(row[key]) for key in ("tensor", "context", "pipeline", "data", "expert", "micro_batch")}
        assert count["tensor"] * count["context"] * count["pipeline"] * count["data"] == 24
        assert 36 % (count["data"] * count["micro_batch"]) == 4 % count["tensor"] == 8 % count["expert"] == 0
        assert int(row["memory_per_gpu_bytes"]) <= 24 << 30
        assert sum(float(row[f"{part}_share"]) for part in SHARES) == pytest.approx(1, abs=0.02)
    finalists = list(itertools.takewhile(lambda row: row["simulated_s"], search.rows))
    for part, column in ((finalists, "simulated_s"), (search.rows[len(finalists):], "estimated_s")):
        assert part and part == sorted(part, key=lambda row: float(row[column]))


def test_a_longer_list_begins_alike_on_any_threads(trainyard):
    keys = experiment(EXPERTS, memory("24GiB"))
    one, many = (Search(trainyard, keys, "--threads", threads) for threads in ("1", "5"))
    assert (one.stdout, one.rows) == (many.stdout, many.rows)
    # With this many wanted, no layout is left out for its floor.
    assert Search(trainyard, keys, "--top", "1000000").rows[:30] == one.rows[:30]


def test_one_gpu_has_the_layouts_counted_by_hand(trainyard):
    # Nothing can be split or sharded, and all fit without recomputation: only the divisors of the batch are left.
    search = Search(trainyard, experiment({**DENSE, "num_hidden_layers": 2}, gpus=1, global_batch=6))
    assert sorted(int(row["micro_batch"]) for row in search.rows) == [1, 2, 3, 6]


def test_the_simulation_sees_a_thin_spine_that_the_estimate_does_not(trainyard):
    thin = {"topology": "leaf_spine", "racks": 2, "workers_per_rack": 1, "uplink": {"bandwidth": "10Gbps"},
            "oversubscription": 160}
    search = Search(trainyard, experiment(cluster=thin))
    # Two stages send only activations between the racks; replicas would send all gradients.
    assert int(search.best["pipeline"]) > 1


def test_the_jobs_own_layout_is_ranked_or_explained(trainyard):
    poor = Search(trainyard, experiment(recompute=True, parallelism={"pipeline": 8, "zero": 3}), "--top", "3")
    [own] = [row for row in poor.rows if row["own"] == "true"]
    assert (own["pipeline"], own["zero"], own["recompute"]) == ("8", "3", "true") and own["simulated_s"]
    assert re.findall(r"^  (\d+)", poor.stdout, re.MULTILINE) == 2 * ["1", "2", "3", own["rank"]]
    assert "own layout is the best" in Search(trainyard, experiment(**poor.keys)).stdout

    for job, why in [({"parallelism": {"tensor": 3}}, "tensor 3 does not divide"),
                     ({"parallelism": {"tensor": 32, "zero": 1, "shard_group": 2}}, ""),
                     ({"parallelism": {"data": 5}}, "leave 16 replicas"),
                     ({"micro_batch": 2, "ignore_memory": True}, "GiB of memory")]:
        search = Search(trainyard, experiment(cluster={} if "data" in str(job) else memory("10GiB"), **job))
        assert re.search(f"own layout is not ranked: .*{why}", search.stdout)
        assert all(row["own"] == "false" for row in search.rows)


def test_layouts_that_would_take_long_to_simulate_keep_their_estimates(trainyard):
    # The batch is a prime, so it can only be 16 million micro-batches.
    [row] = Search(trainyard, experiment(global_batch=16_777_213, gpus=1)).rows
    assert row["estimated_s"] and not row["simulated_s"]


def test_a_calibration_applies(trainyard):
    trainyard.write("fit.yaml", "{calibration_format: 1, gpu: h100, constants: {update_overhead: 100s}, runs: 1}")
    assert 100 < float(Search(trainyard, experiment(cluster={"calibration": "fit.yaml"})).best["simulated_s"]) < 102


def test_a_missing_batch_and_a_sweep_are_warned_of(trainyard):
    search = Search(trainyard, {**experiment(global_batch=None), "sweep": {"grid": {"seed": [1, 2]}}})
    assert "every layout gets 16 sequences" in search.stderr and "without its sweep" in search.stderr


def with_jobs(*jobs):
    return {**experiment(), "workload": {"jobs": [{"gpus": 8, "iterations": 1, **job} for job in jobs]}}


def test_a_job_is_chosen_by_its_name(trainyard):
    keys = with_jobs({"model": "resnet50"}, {"model": "m", "name": "a", "gpus": 2}, {"model": "m", "gpus": 4})
    assert Search(trainyard, keys, "--job", "a").stdout.startswith("a: m on 2 GPUs")
    assert Search(trainyard, keys, "--job", "job2").stdout.startswith("job2: m on 4 GPUs")
    assert Search(trainyard, with_jobs({"model": "resnet50"}, {"model": "m"})).stdout.startswith("job1: m on 8 GPUs")


@pytest.mark.parametrize("keys, flags, message", [
    (experiment(cluster=memory("1GiB")), [], "e.yaml:1: workload.jobs.0: no layout fits on 16 GPUs: the leanest"),
    (experiment(gpus=13, global_batch=2), [], "no layout divides"),
    (experiment(cluster={"gpu": "a100"}, precision="fp8"), [], "workload.jobs.0: its GPU has no FP8"),
    (experiment(gpus=100000), [], "can never be placed"),
    (with_jobs({"model": "resnet50"}), [], "no listed job trains a transformer"),
    (with_jobs({"model": "m"}, {"model": "m"}), [], "choose one, as with --job job0"),
    (with_jobs({"model": "m", "name": "big"}), ["--job", "bog"], "--job: unknown job 'bog'.*big"),
    (with_jobs({"model": "resnet50"}, {"model": "m"}), ["--job", "job0"], "trains no transformer"),
    (experiment(), ["--out", "e.yaml"], "is no table of layouts"),
    (experiment(), ["--top", "0"], "--top")])
def test_what_cannot_be_searched_is_refused(trainyard, keys, flags, message):
    process = trainyard("layouts", trainyard.write("e.yaml", keys), *flags)
    assert process.returncode == 2 and re.search(message, process.stderr), process.stderr
