"""`trainyard sweep` as a user drives it: its tables, and what survives failures, kills and rebuilds."""

import csv
import json
import os
import resource
import shutil
import signal
import statistics
import subprocess
import time
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT, rows

T_2 = 4.302652730  # Student's 97.5% quantile for two degrees of freedom: 0.95 * sqrt(2 / (1 - 0.95 ** 2))

# Two jobs that each need the whole cluster. In order, they end at LONG and LONG + 10 s; shortest first, at 10 s
# and LONG + 10 s. So the mean completion time is LONG + 5 s, or LONG / 2 + 10 s.
QUEUE = """
cluster: {racks: 1, workers_per_rack: 1, gpus_per_worker: 2}
workload:
  jobs:
    - {name: long, gpus: 2, duration: 100s, group: slow}
    - {name: short, gpus: 2, duration: 10s}
sweep:
  grid:
    workload.jobs.long.duration: {from: 100s, to: 200s, step: 100s}
    dispatch.policy: [fifo, sjf]
  baseline: {dispatch.policy: fifo}
"""

PACKETS = """
cluster: {racks: 2, workers_per_rack: 2, gpus_per_worker: 2}
dispatch: {placement: random}
models: {net: {profile: net.csv}}
workload:
  generate: {count: 3, models: net, gpus: [2, 4], iterations: 3, interval: 1ms, arrivals: poisson}
sweep:
  grid:
    collective.scheduler: [none, sincronia]
  zip:
    - {cluster.link.bandwidth: [10Gbps, 100Gbps], network.slots: [32, 128]}
  repeat: 3
  baseline: {collective.scheduler: none}
"""
PROFILE = "elements,forward_ps,backward_ps,update_ps\n500000,1000000000,2000000000,1000000\n"
LONGER = ("--set", "workload.generate.iterations=150")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("queue.yaml").write_text(QUEUE)
    Path("packets.yaml").write_text(PACKETS)
    Path("net.csv").write_text(PROFILE)


def trainyard(*words, status=0, program=PROGRAM, **options):
    done = subprocess.run([program, *map(str, words)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done


def sweep(*flags, file="packets.yaml", out="out", **options):
    return trainyard("sweep", file, "--out", out, *flags, **options)


def start(*flags):
    return subprocess.Popen([PROGRAM, "sweep", "packets.yaml", "--out", "out", "--threads", "1", *flags],
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def column(path, name):
    return [row[name] for row in rows(path)]


def tables(out="out"):
    return Path(out, "sweep.csv").read_bytes(), Path(out, "sweep_summary.csv").read_bytes()


def stored(out="out"):
    """When each finished run was written."""
    return {file.parent.name: file.stat().st_mtime_ns for file in Path(out).glob("points/*/summary.json")}


def folder_of(row):
    [folder] = Path("out/points").glob(row["id"] + "-*")
    return folder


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


def test_tables_are_the_same_on_any_threads_and_in_shards():
    sweep("--threads", 1, out="one")
    sweep("--threads", 30, out="many")
    for shard in range(5):
        sweep("--shard", f"{shard}/5", out="shared")
        sweep("--shard", f"{shard + 1}/5", out=f"part{shard}")
    parts = [f"part{shard}" for shard in range(5)]
    assert sorted(len(stored(part)) for part in parts) == [2, 2, 2, 3, 3]
    assert "no folder has 3 runs" in sweep("--merge", *parts[:4], status=1).stderr
    assert column("out/sweep.csv", "status").count("missing") == 3
    sweep("--merge", *parts)
    sweep("--merge")
    assert tables("one") == tables("many") == tables("shared") == tables()


def test_the_batch_script_runs_a_shard_for_each_task():
    for task in "1", "2":
        slurm = {"SLURM_ARRAY_TASK_ID": task, "SLURM_ARRAY_TASK_COUNT": "2", "TRAINYARD": str(PROGRAM)}
        trainyard(ROOT / "configs/sweep.sbatch", "queue.yaml", program="bash", env=os.environ | slurm)
        assert len(stored("results/queue")) == 2 * int(task)
    assert column("results/queue/sweep.csv", "status") == ["completed"] * 4


def test_after_ctrl_c_and_kill_the_same_command_does_the_rest():
    kept = {}
    for stop, status in (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL):
        process = start(*LONGER)
        while len(stored()) <= len(kept) and process.poll() is None:
            time.sleep(0.002)
        process.send_signal(stop)
        assert process.wait() == status
        assert kept.items() < stored().items()
        kept = stored()
    assert f"{12 - len(kept)} computed, {len(kept)} reused" in sweep(*LONGER).stdout
    assert kept.items() < stored().items()
    assert not list(Path("out/.partial").iterdir())
    sweep(*LONGER, out="whole")
    assert tables() == tables("whole")


def test_sweeps_at_once_on_one_folder():
    more = ("--set", "sweep.repeat=20")
    assert [process.wait() for process in [start(*more) for _ in range(3)]] == [0, 0, 0]
    sweep(*more, out="alone")
    assert tables() == tables("alone")
    assert sorted(os.listdir("out/points")) == sorted(os.listdir("alone/points"))


def test_only_what_has_changed_is_computed():
    sweep()
    first = tables()
    assert "4 computed, 12 reused" in sweep("--set", "sweep.repeat=4").stdout
    assert "0 computed, 12 reused" in sweep("--set", "logging.level=debug", "--set", "network.mtu=9000").stdout
    assert "12 computed, 0 reused" in sweep("--set", "training.jitter=0.1").stdout
    Path("net.csv").write_text(PROFILE.replace("500000,", "600000,", 1))
    assert "12 computed, 0 reused" in sweep().stdout
    assert column("out/sweep.csv", "bytes_sent") != [row["bytes_sent"] for row in csv.DictReader(
        first[0].decode().splitlines())]

    Path("moved").mkdir()
    Path("moved/net.csv").write_text(PROFILE)
    Path("moved/packets.yaml").write_text("# A comment changes nothing.\n" + PACKETS)
    assert "0 computed, 12 reused" in sweep(file="moved/packets.yaml").stdout
    assert tables() == first


def test_runs_that_differ_only_by_a_set_have_monitor_folders_of_their_own():
    for duration in ("1s", "2s"):
        sweep("--set", "csv_monitor.enabled=true", "--set", f"workload.jobs.short.duration={duration}",
              file="queue.yaml")
    assert len(os.listdir("DeepSpeedJobName")) == 8


def test_a_range_never_passes_its_end():
    sweep("--set", "sweep.grid.seed={from: 0, to: 9999999999, step: 1e10}", file="queue.yaml")
    assert set(column("out/sweep.csv", "seed")) == {"0", "9999999999"}


def test_a_damaged_or_deleted_run_is_computed_again():
    sweep()
    first = tables()
    runs = rows("out/sweep.csv")
    (folder_of(runs[0]) / "summary.json").write_text('{"format_ver')
    (folder_of(runs[1]) / "summary.json").unlink()
    shutil.rmtree(folder_of(runs[2]))
    assert "3 computed, 9 reused" in sweep().stdout
    assert tables() == first


def test_runs_of_another_build_are_kept_and_used_only_when_asked():
    rebuilt = Path(shutil.copy(PROGRAM, "rebuilt")).resolve()
    with rebuilt.open("ab") as file:
        file.write(b"\0")
    sweep()
    first, kept = tables(), stored()
    assert "0 computed, 12 reused" in sweep("--any-build", program=rebuilt).stdout
    assert tables() == first
    done = sweep(program=rebuilt)
    assert "12 computed, 0 reused" in done.stdout and "--any-build" in done.stderr
    assert kept.items() < stored().items() and len(stored()) == 24


def test_a_failed_run_is_recorded_while_the_rest_go_on_and_is_tried_again():
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    flags = ("--set", "sweep=null", "--set", "sweep.grid={output.iterations: [true, false]}", *LONGER)
    assert "output.iterations=true" in sweep(*flags, status=1, preexec_fn=limit_file_size).stderr
    failed, completed = rows("out/sweep.csv")
    assert (failed["status"], failed["mean_jct_s"], completed["status"]) == ("failed", "", "completed")
    assert "iterations.csv" in failed["error"] and ".partial" not in failed["error"]
    assert column("out/sweep_summary.csv", "runs") == ["0", "1"]
    assert "1 computed, 1 reused" in sweep(*flags).stdout
    assert column("out/sweep.csv", "status") == ["completed"] * 2


def test_points_that_are_one_experiment_are_computed_once():
    done = sweep("--set", "sweep.grid.workload.jobs.long.duration=[2min, 120s]", file="queue.yaml")
    assert "2 computed" in done.stdout
    assert column("out/sweep.csv", "mean_jct_s") == ["125", "70"] * 2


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


def test_a_folder_with_other_results_needs_force():
    trainyard("run", "queue.yaml", "--set", "sweep=null", "--set", "profile.enabled=true", "--out", "out")
    assert "--force" in sweep(file="queue.yaml", status=2).stderr
    assert not Path("out/sweep.json").exists()
    sweep("--force", file="queue.yaml")
    assert not any(Path("out", name).exists() for name in ("summary.json", "jobs.csv", "trace.json", "profiles"))
    assert "the sweep 'queue'" in sweep(status=2).stderr
    Path("out/sweep.json").write_text('{"name": "queue", "format_version": 99}')
    assert "format 99" in sweep(file="queue.yaml", status=2).stderr


def test_a_folder_that_cannot_be_made_is_named():
    assert "net.csv/out" in sweep(out="net.csv/out", status=1).stderr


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


def study_ratios(name, figure, *settings):
    """A study, narrowed by `settings`: the ratio to the baseline, by the values of its last key."""
    file = ROOT / f"configs/study_{name}.yaml"
    sweep("--dry-run", file=file)
    sweep(*(f"--set={setting}" for setting in settings), file=file, out=settings[0])
    key = json.loads(Path(settings[0], "sweep.json").read_text())["keys"][-1]
    return {row[key]: float(row[figure + "_ratio"]) for row in rows(Path(settings[0], "sweep_summary.csv"))}


def test_switchml_gains_on_a_ring_only_while_the_links_are_the_limit():
    def ratio(bandwidth):
        return study_ratios("switchml_vs_ring", "mean_iteration_s", f"cluster.link.bandwidth={bandwidth}",
                            "workload.jobs.train.model=vgg16", "sweep.repeat=1")["switchml"]

    # Each of 8 workers sends its gradients once to the switch, and 2 * 7 / 8 times around a ring.
    assert ratio("1Gbps") == pytest.approx(8 / 14, abs=0.01)
    assert ratio("800Gbps") == pytest.approx(1, abs=0.01)


def test_the_scheduler_study_has_contention():
    ratios = study_ratios("schedulers", "mean_jct_s", "cluster.link.bandwidth=25Gbps", "sweep.repeat=2")
    assert ratios["sincronia"] < ratios["none"] < ratios["fifo_exclusive"]


def test_the_dispatch_study_has_queues():
    ratios = study_ratios("dispatch", "mean_jct_s", "workload.generate.interval=190s", "sweep.repeat=2")
    assert ratios["srsf"] < ratios["backfill"] < ratios["fifo"]
