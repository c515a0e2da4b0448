"""A sweep's folder: what is kept and reused across shards, failures, kills, edits and rebuilds."""

import csv
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

from conftest import PROGRAM, ROOT, rows
from sweeping import PACKETS, PROFILE, column, folder_of, in_scratch_folder, sweep, trainyard  # noqa: F401

LONGER = ("--set", "workload.generate.iterations=150")


def start(*flags):
    return subprocess.Popen([PROGRAM, "sweep", "packets.yaml", "--out", "out", "--threads", "1", *flags],
                            stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def tables(out="out"):
    return Path(out, "sweep.csv").read_bytes(), Path(out, "sweep_summary.csv").read_bytes()


def stored(out="out"):
    """When each finished run was written."""
    return {file.parent.name: file.stat().st_mtime_ns for file in Path(out).glob("points/*/summary.json")}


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
