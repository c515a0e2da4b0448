"""Traces load as they were published, and the program says what it made of them."""

import csv
import json
import subprocess

import pytest
from conftest import PROGRAM, ROOT

TRACES = ROOT.parent / "shared" / "data" / "traces"
FIXTURES = ROOT / "tests" / "traces" / "fixtures"
needs_traces = pytest.mark.skipif(not TRACES.is_dir(), reason="the public traces are not here")


def trainyard(folder, command, path, cluster=None, **keys):
    experiment = folder / "experiment.yaml"
    experiment.write_text(json.dumps({"cluster": cluster or {}, "network": {"model": "ideal"},
                                      "workload": {"trace": {"path": str(path), **keys}}}))
    out = ["--out", folder / "out"] if command == "run" else []
    words = [PROGRAM, command, experiment, *out]
    return subprocess.run(words, capture_output=True, text=True)


def replay(folder, path, cluster=None, **keys):
    result = trainyard(folder, "run", path, cluster, **keys)
    assert result.returncode == 0, result.stderr
    with (folder / "out" / "jobs.csv").open(newline="") as jobs:
        return json.loads((folder / "out" / "summary.json").read_text()), list(csv.DictReader(jobs))


@needs_traces
@pytest.mark.parametrize("file, keys, jobs, gpu_hours", [
    ("switchml_alibaba.csv", {}, 5335, 80287.305),
    ("tiresias_60_job.csv", {}, 60, 7.396),
    ("muri_trace3.csv", {"time_unit": "ms"}, 992, 116690.099),
    ("elasticflow_philly_103959.csv", {}, 876, 42816.077),
    ("philly_cluster_job_log.json", {}, 1, 429.458),
    ("openb_pod_list_default.csv", {}, 6203, 59612.211),
    ("helios_venus_first60.csv", {}, 57, 69380.335),
    ("acme_seren_2rows.csv", {}, 2, 6.244),
    ("sonar_2025_sacct.txt", {}, 65, 933.342),
])
def test_public_trace_has_its_figures(tmp_path, file, keys, jobs, gpu_hours):
    summary, _ = replay(tmp_path, TRACES / file, length="fixed", **keys)
    assert summary["jobs_completed"] == jobs
    assert summary["gpu_hours"] == pytest.approx(gpu_hours, abs=1e-3)


@needs_traces
def test_counts_are_run_where_there_are_no_durations(tmp_path):
    _, jobs = replay(tmp_path, TRACES / "switchml_distributed.csv")
    assert len(jobs) == 30
    assert sum(int(job["iterations"]) for job in jobs) == 903
    assert sum(int(job["gpus"]) for job in jobs) == 140


@needs_traces
def test_milliseconds_read_as_seconds_are_refused(tmp_path):
    result = trainyard(tmp_path, "check", TRACES / "muri_trace3.csv", length="fixed")
    assert result.returncode == 2
    assert "time_unit" in result.stderr


def test_check_explains_a_sacct_export(tmp_path):
    result = trainyard(tmp_path, "check", FIXTURES / "sacct.txt")
    assert result.returncode == 0
    for words in ["AllocTRES", "Elapsed", "never started", "no GPU"]:
        assert words in result.stdout
    for words in ["still running", "2 partitions", "2 GPU types"]:
        assert words in result.stdout + result.stderr


def test_a_replay_keeps_recorded_waits_and_rejects_what_cannot_run(tmp_path):
    one_worker = {"racks": 1, "workers_per_rack": 1}
    summary, jobs = replay(tmp_path, FIXTURES / "jobs.csv", one_worker, length="fixed")
    assert [summary[key] for key in ("jobs_completed", "jobs_rejected", "jobs_skipped")] == [2, 1, 1]
    # a17 comes at 60 s for all eight GPUs, and a18 holds one until 1,815 s.
    waits = [(float(job["wait_s"]), float(job["recorded_wait_s"])) for job in jobs[:2]]
    assert waits == [(0, 660), (1755, 30)]
    assert jobs[2]["status"] == "rejected"


def test_a_bad_cell_is_named_before_anything_is_written(tmp_path):
    (tmp_path / "bad.csv").write_text("gpus,submit,duration\n1,0,5\nmany,0,5\n")
    result = trainyard(tmp_path, "run", tmp_path / "bad.csv")
    assert result.returncode == 2
    assert "bad.csv:3: 'many' in the column 'gpus'" in result.stderr
    assert not (tmp_path / "out").exists()


def test_submission_times_are_not_needed_if_all_come_at_once(tmp_path):
    (tmp_path / "batch.csv").write_text("gpus,duration\n1,5\n2,7\n")
    summary, _ = replay(tmp_path, tmp_path / "batch.csv", submit_all_at_start=True)
    assert summary["makespan_s"] == 7
