"""Folders that release 0.1.0 wrote, in format 1, stay usable. Never write the fixtures anew to make these pass.

They came from `trainyard run run.yaml --out run` and `trainyard sweep sweep.yaml --out half_sweep --shard 1/2`.
"""

import json
import re
import shutil
import subprocess

import pytest
import yaml
from conftest import rows


@pytest.fixture(autouse=True)
def kept_folders(trainyard):
    shutil.copytree(trainyard.root / "tests/fixtures/format_1", trainyard.folder, dirs_exist_ok=True)


def report_data(trainyard, folder):
    process = trainyard("report", folder)
    assert process.returncode == 0, process.stderr
    page = (trainyard.folder / folder / "report.html").read_text()
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', page)[1])


def leaves(value, path=()):
    if not isinstance(value, (dict, list)):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, part in parts for key, leaf in leaves(part, (*path, name)).items()}


def test_a_run_has_its_report(trainyard):
    data = report_data(trainyard, "run")
    assert data["jobs"]["name"] == ["long", "short"] and data["jobs"]["run_s"][1] == 0.001
    assert data["preemptions"]["preempted_s"] == [0.004]
    assert "job0.rank1" in [actor["name"] for actor in data["profile"]["actors"]]


def test_a_run_has_its_timelines(trainyard):
    spans = sum(path.read_text().count(" Enter ") for path in (trainyard.folder / "run/profiles").iterdir())
    process = subprocess.run([trainyard.root / "tools/visualize"], cwd=trainyard.folder / "run/profiles",
                             capture_output=True, text=True)
    assert f"{spans} spans in" in process.stdout, process.stderr


def test_a_run_can_be_repeated_and_loses_no_column(trainyard):
    kept = trainyard.folder / "run"
    again = trainyard.run(kept / "experiment.yaml", "--set", "models.net.profile=net.csv")
    for table in ["jobs.csv", "links.csv", "iterations.csv", "preemptions.csv"]:
        assert rows(kept / table)[0].keys() <= again.table(table)[0].keys()
    assert json.loads((kept / "summary.json").read_text()).keys() <= again.json("summary.json").keys()


def test_no_default_has_changed(trainyard):
    """A run's ID leaves defaults out, so changing one needs a new sweep_format_version."""
    kept = leaves(yaml.safe_load((trainyard.folder / "run/experiment.yaml").read_text()))
    del kept["models", "net", "profile"]
    now = leaves(yaml.safe_load((trainyard.run(trainyard.folder / "run.yaml").folder / "experiment.yaml").read_text()))
    assert {key: now.get(key) for key in kept} == kept


def test_a_half_done_sweep_has_its_report(trainyard):
    assert report_data(trainyard, "half_sweep")["points"]["runs"] == [0, 1, 0, 1]


@pytest.mark.parametrize("killed", [False, True])
def test_a_half_done_sweep_is_resumed(trainyard, killed):
    folder = trainyard.folder / "half_sweep"
    finished = [row for row in rows(folder / "sweep.csv") if row["status"] == "completed"]
    files = {path: path.read_bytes() for path in folder.glob("points/*/*")}
    for table in folder.glob("*.csv") if killed else []:
        table.unlink()
    process = trainyard("sweep", "sweep.yaml", "--out", "half_sweep", "--any-build")
    assert "2 computed, 2 reused" in process.stdout, process.stderr
    runs = rows(folder / "sweep.csv")
    assert [row["status"] for row in runs] == ["completed"] * 4
    assert [{name: row[name] for name in finished[0]} for row in runs[1::2]] == finished
    assert {path: path.read_bytes() for path in files} == files
    assert report_data(trainyard, "half_sweep")["points"]["runs"] == [1] * 4
