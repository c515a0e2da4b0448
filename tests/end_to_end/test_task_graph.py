"""The task graph that a run writes, and its replay on imagined cores."""

import sys

import pytest
from conftest import ROOT

sys.path.insert(0, str(ROOT / "tools"))
from benchmarks.task_graph import Task, read_tasks, replay  # noqa: E402

FOUR_APART = {
    "cluster": {"racks": 4, "workers_per_rack": 2, "gpus_per_worker": 1},
    "network": {"model": "flow"},
    "workload": {"generate": {"count": 4, "models": "resnet50", "gpus": 2, "iterations": 500, "interval": "1ms"}}}


def test_a_fork_and_join_replays_as_by_hand():
    tasks = [Task(1, []), Task(4, [0]), Task(4, [0]), Task(4, [0]), Task(2, [1, 2, 3])]
    assert replay(tasks, 1, 0) == 1 + 3 * 4 + 2
    assert replay(tasks, 2, 0) == 1 + 2 * 4 + 2
    # The first task and the forks that other cores take are handed over; the join stays where the last fork ended.
    assert replay(tasks, 3, 0.5) == (0.5 + 1) + (0.5 + 4) + 2


def test_the_graph_holds_the_runs_work_and_its_longest_chain(trainyard, tmp_path):
    graph = tmp_path / "tasks.csv"
    engine = trainyard.run(FOUR_APART, "--threads", "1", "--task-graph", graph).json("run.json")
    tasks = read_tasks(graph)
    assert engine["peak_islands"] == 4
    assert replay(tasks, 1, 0) == pytest.approx(engine["work_s"], rel=1e-6)
    assert replay(tasks, len(tasks), 0) == pytest.approx(engine["critical_path_s"], rel=1e-6)
    assert engine["critical_path_s"] < engine["work_s"] <= engine["simulation_s"]


def test_a_graph_that_cannot_be_written_stops_the_run_before_it_simulates(trainyard, tmp_path):
    experiment = tmp_path / "endless.yaml"
    experiment.write_text("workload: {jobs: [{model: resnet50, gpus: 1, iterations: 1000000000}]}")
    done = trainyard("run", experiment, "--out", tmp_path / "out", "--task-graph", tmp_path / "no" / "tasks.csv")
    assert done.returncode == 1 and "tasks.csv" in done.stderr
