"""Runs the commands of docs/capacity-planning.md, and holds the page to what they give."""

import json
import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT

PAGE = (ROOT / "docs" / "capacity-planning.md").read_text()
HISTORY = (ROOT / "configs" / "capacity" / "history.txt").read_text()


def blocks(language, page=PAGE):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operator")
    (folder / "configs").symlink_to(ROOT / "configs")
    (folder / "build").mkdir()
    (folder / "build" / "trainyard").symlink_to(PROGRAM)
    subprocess.run(["bash", "-e", "-c", "".join(blocks("sh"))], cwd=folder, check=True)
    return {path.parent.name: json.loads(path.read_text()) for path in folder.glob("results/*/summary.json")}


def test_the_page_shows_the_experiment_that_it_runs():
    assert blocks("yaml")[0] in (ROOT / "configs" / "capacity" / "today.yaml").read_text()


def test_the_history_has_the_columns_of_the_documented_export():
    command = blocks("sh", (ROOT / "docs" / "traces.md").read_text())[0]
    header = HISTORY.splitlines()[1]
    assert f"--format={header.replace('|', ',')} " in command


def test_every_upgrade_does_the_same_work(runs):
    started = HISTORY.count("gres/gpu=")
    assert {run["jobs_completed"] for run in runs.values()} == {started}
    assert runs["today"]["iterations"] == runs["gpus"]["iterations"] == runs["uplink"]["iterations"]


def test_without_contention_jobs_run_as_long_as_recorded(runs):
    rows = [line.split("|") for line in HISTORY.splitlines()]
    elapsed = [int(row[7]) for row in rows if "gres/gpu=" in row[-1]]
    assert runs["light-gpus"]["mean_run_s"] == pytest.approx(sum(elapsed) / len(elapsed), rel=0.01)


def test_the_tables_are_current(runs):
    rows = re.findall(r"^\| `([\w-]+)` \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|$", PAGE, re.MULTILINE)
    assert {row[0] for row in rows} == set(runs)
    for name, *hours in rows:
        simulated = [runs[name][figure] / 3600 for figure in ("mean_wait_s", "mean_run_s", "mean_jct_s")]
        assert simulated == pytest.approx([float(figure) for figure in hours], abs=0.01), name


def test_the_answer_follows(runs):
    jct = {name: run["mean_jct_s"] for name, run in runs.items()}
    assert jct["gpus"] <= jct["uplink"] < 0.85 * jct["today"]
    assert jct["light-gpus"] < jct["light-uplink"] == pytest.approx(jct["light-today"], rel=0.01)
