"""`trainyard sweep` as a user drives it: its points, its tables and its ranking, and what it refuses."""

import json
import statistics
from pathlib import Path

import pytest
from conftest import ROOT, rows
from sweeping import QUEUE, column, folder_of, in_scratch_folder, sweep, trainyard  # noqa: F401

T_2 = 4.302652730  # Student's 97.5% quantile for two degrees of freedom: 0.95 * sqrt(2 / (1 - 0.95 ** 2))


def ranking(done):
    return [line.split() for line in done.stdout.splitlines() if line.startswith("  ")][1:]


def test_tables_and_ranking_of_a_queue_worked_by_hand():
    done = sweep(file="queue.yaml")
    assert column("out/sweep.csv", "mean_jct_s") == ["105", "60", "205", "110"]
    assert column("out/sweep.csv", "groups.slow.mean_wait_s") == ["0", "10", "0", "10"]
    assert [float(cell) for cell in column("out/sweep_summary.csv", "mean_jct_s_ratio")] == [1, 60 / 105, 1, 110 / 205]
    assert column("out/sweep_summary.csv", "mean_jct_s_ci95") == [""] * 4
    assert column("out/sweep_summary.csv", "groups.slow.mean_wait_s_ratio") == [""] * 4
    assert [row[1:3] for row in ranking(done)] == [["100s", "sjf"], ["100s", "fifo"], ["200s", "sjf"], ["200s", "fifo"]]
    assert json.loads(Path("out/sweep.json").read_text())["format_version"] == 1


def test_a_figure_of_which_more_is_better_ranks_downwards():
    done = sweep("--set", "sweep={grid: {workload.jobs.long.gpus: [1, 2]}, best: gpu_allocation}", file="queue.yaml")
    figures = [float(row[4]) for row in ranking(done)]
    assert figures == sorted(figures, reverse=True) and figures[0] == 1 > figures[-1]


def test_means_intervals_and_paired_ratios_follow_from_the_runs():
    sweep()
    runs = rows("out/sweep.csv")
    assert [run["seed"] for run in runs] == ["1", "2", "3"] * 4
    times = [[float(run["mean_jct_s"]) for run in runs[first:first + 3]] for first in range(0, 12, 3)]
    for number, point in enumerate(rows("out/sweep_summary.csv")):
        ratios = [own / base for own, base in zip(times[number], times[number % 2])]
        for sample, mean, interval in (times[number], "_mean", "_ci95"), (ratios, "_ratio", "_ratio_ci95"):
            assert float(point["mean_jct_s" + mean]) == pytest.approx(statistics.mean(sample), rel=1e-12)
            assert float(point["mean_jct_s" + interval]) == pytest.approx(T_2 * statistics.stdev(sample) / 3 ** 0.5)
        assert float(point["mean_jct_s_ci95"]) > 0


def test_a_run_of_a_sweep_is_the_same_as_a_single_run():
    sweep()
    last = rows("out/sweep.csv")[-1]
    settings = "sweep=null seed=3 collective.scheduler=sincronia cluster.link.bandwidth=100Gbps network.slots=128"
    trainyard("run", "packets.yaml", "--out", "one", *(f"--set={setting}" for setting in settings.split()))
    for name in "jobs.csv", "links.csv", "summary.json", "experiment.yaml":
        assert (folder_of(last) / name).read_bytes() == Path("one", name).read_bytes()
    assert float(last["makespan_s"]) == json.loads(Path("one/summary.json").read_text())["makespan_s"]


@pytest.mark.parametrize("threads, shares", [(2, [1] * 4), (6, [1, 1, 2, 2]), (8, [2] * 4)])
def test_cores_go_to_runs_first(threads, shares):
    sweep("--threads", threads, file="queue.yaml")
    used = [json.loads(file.read_text())["threads"] for file in Path("out").glob("points/*/run.json")]
    assert len(used) == 4 and set(used) <= set(shares)


def test_a_range_never_passes_its_end():
    sweep("--set", "sweep.grid.seed={from: 0, to: 9999999999, step: 1e10}", file="queue.yaml")
    assert set(column("out/sweep.csv", "seed")) == {"0", "9999999999"}


def test_a_swept_seed_has_one_column_and_text_stays_text():
    sweep("--set", "sweep=null", "--set", "sweep.grid={seed: [5, 9], workload.jobs.long.group: ['=1+1']}",
          file="queue.yaml")
    assert Path("out/sweep.csv").read_text().splitlines()[0].count("seed") == 1
    assert column("out/sweep.csv", "seed") == ["5", "9"]
    assert column("out/sweep.csv", "workload.jobs.long.group") == ["'=1+1"] * 2


@pytest.mark.parametrize("flags, message", [
    (["--set", "sweep.grid.workload.jobs.short.gpus=[1, 2, 3]"], "workload.jobs.short.gpus=3"),
    (["--set", "sweep.grid.dispatch.policy=[fifo, sjg]"], "'sjf'"),
    (["--set", "sweep.grid.network.slot=[1]"], "did you mean 'slots'"),
    (["--set", "sweep.grid.workload.jobs.lung.gpus=[1]"], "'long'"),
    (["--set", "sweep.best=mean_jct"], "did you mean 'mean_jct_s'"),
    (["--set", "sweep=null"], "no 'sweep' block"),
    (["--shard", "4/3"], "I/N"),
    (["--shard", "2"], "I/N"),
    (["--merge", "nowhere"], "holds no sweep"),
])
def test_bad_input_is_refused_before_anything_is_written(flags, message):
    assert message in sweep(*flags, file="queue.yaml", status=2).stderr
    assert not Path("out").exists()


def test_a_bad_value_is_refused_at_its_own_line():
    Path("queue.yaml").write_text(QUEUE.replace("[fifo, sjf]", "[fifo, sjg]"))
    assert "queue.yaml:10: dispatch.policy" in sweep(file="queue.yaml", status=2).stderr


def test_dry_run_check_and_run_write_nothing():
    done = sweep("--dry-run")
    assert "4 points x 3 seeds = 12 runs" in done.stdout
    assert ranking(done)[-1] == ["3", "sincronia", "100Gbps", "128", "3"]
    assert "12 runs" in trainyard("check", "packets.yaml").stdout
    assert "trainyard sweep" in trainyard("run", "packets.yaml", "--out", "out", status=2).stderr
    assert not Path("out").exists()


def test_the_tables_keep_their_order_and_the_ranking_is_cut_short_with_many_points():
    lengths = "sweep.grid.workload.jobs.long.duration={from: 300s, to: 20s, step: -1s}"
    done = sweep("--set", lengths, "--set", "dispatch.policy=fifo", "--threads", 3, file="queue.yaml")
    assert column("out/sweep_summary.csv", "mean_jct_s_mean") == [str(long + 5) for long in range(300, 19, -1)]
    assert ranking(done)[0][1] == "20s" and "and 241 more" in done.stdout


def test_a_layout_that_does_not_divide_is_skipped_with_its_reason():
    study = ROOT / "configs/best_layout_70b.yaml"
    narrowed = ("--set", "sweep=null", "--set", "network.model=ideal", "--set", "workload.jobs.llama.iterations=1")
    tensor = "sweep.grid.workload.jobs.llama.parallelism.tensor="
    assert "skipping 1 run" in sweep(*narrowed, "--set", tensor + "[7, 8]", file=study).stderr
    skipped, completed = rows("out/sweep.csv")
    assert (skipped["status"], completed["status"]) == ("skipped", "completed")
    assert "tensor" in skipped["error"]
    assert "no point can run" in sweep(*narrowed, "--set", tensor + "[7]", file=study, status=2).stderr


@pytest.mark.parametrize("key, values, setting", [
    ("cluster.link.bandwidth", "[10Gbps, 100Gbps]", "cluster.link={bandwidth: 1Gbps}"),
    ("cluster.link", "[{bandwidth: 10Gbps}, {bandwidth: 100Gbps}]", "cluster.link.bandwidth=1Gbps"),
    ("workload.jobs.long.gpus", "[1, 2]", "workload.jobs.0.gpus=1"),
    ("workload.jobs.long.group", "[a, b]", "workload.jobs.0.group=null"),
    ("cluster.link.bandwidth", "[10Gbps, 100Gbps]", "cluster.link=null"),
    ("cluster.link.bandwidth", "[10Gbps, 100Gbps]", "cluster.link={bandwidth: null}"),
])
def test_a_set_that_a_swept_key_would_replace_is_refused(key, values, setting):
    Path("queue.yaml").write_text(QUEUE.replace("  grid:\n", f"  grid:\n    {key}: {values}\n"))
    assert f"the swept '{key}' would replace this" in sweep("--set", setting, file="queue.yaml", status=2).stderr


def test_a_set_of_a_map_beside_the_swept_key_has_its_effect():
    sweep("--set", "workload.jobs.long={group: other}", file="queue.yaml")
    assert any("other" in heading for heading in rows("out/sweep.csv")[0])


@pytest.mark.parametrize("workload, job", [
    ({"jobs": [{"model": "tiny", "gpus": 12, "iterations": 1}]}, "jobs.0"),
    ({"jobs": [{"model": "tiny", "workers": [0] * 6 + [1] * 6, "iterations": 1}]}, "jobs.0"),
    ({"generate": {"count": 1, "models": "tiny", "gpus": 12, "iterations": 1}}, "generate"),
])
def test_a_layout_whose_tensor_groups_cannot_be_placed_is_skipped(workload, job):
    # Two workers of 6 GPUs hold six groups of 2, but only two of the three groups of 4.
    shape = {"n_embd": 64, "n_layer": 2, "n_head": 4, "vocab_size": 128}
    Path("groups.yaml").write_text(json.dumps({
        "cluster": {"racks": 1, "workers_per_rack": 2, "gpus_per_worker": 6},
        "network": {"model": "ideal"},
        "models": {"tiny": {"transformer": shape}},
        "workload": workload,
        "sweep": {"grid": {f"workload.{job}.parallelism.tensor": [2, 4]}},
    }))
    sweep(file="groups.yaml")
    completed, skipped = rows("out/sweep.csv")
    assert (completed["status"], skipped["status"]) == ("completed", "skipped")
    assert "groups of 4" in skipped["error"]
