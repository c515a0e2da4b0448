"""Known answers: SwitchML-omnetpp's results, closed forms and real hardware (see docs/validation.md)."""

import math
from collections import defaultdict

import pytest
from conftest import ROOT, rows

REFERENCE = ROOT / "tests/reference"


EXPECTED = defaultdict(list)
for expected_row in rows(REFERENCE / "expected.csv"):
    EXPECTED[expected_row["case"]].append(expected_row)


def run_times(results):
    return [float(job["run_s"]) for job in results.table("jobs.csv")]


def all_reduces(elements, gpus, **sections):
    """An experiment whose jobs are each one all-reduce of one of `elements`, a minute apart."""
    return {**sections, "training": {"jitter": 0}, "output": {"solo": False},
            "models": {f"m{size}": {"layers": [{"elements": size, "forward": 0, "backward": 0, "update": 0}]}
                       for size in elements},
            "workload": {"jobs": [{"model": f"m{size}", "gpus": gpus, "iterations": 1, "submit": 60 * index}
                                  for index, size in enumerate(elements)]}}


@pytest.mark.parametrize("case", EXPECTED)
def test_matches_switchml_omnetpp(trainyard, case):
    times = run_times(trainyard.run(REFERENCE / "cases" / f"{case}.yaml", "--set", "output.solo=false"))
    assert times == [pytest.approx(float(row["run_s"]), rel=float(row["tolerance"])) for row in EXPECTED[case]]


@pytest.mark.parametrize("row", rows(REFERENCE / "published_solo.csv"), ids=lambda row: f"{row['model']}-{row['gbps']}")
def test_matches_the_published_solo_runs(trainyard, row):
    results = trainyard.run({
        "cluster": {"racks": 1, "workers_per_rack": 2, "link": {"bandwidth": f"{row['gbps']}Gbps"}},
        "network": {"slots": int(row["slots"])},
        "output": {"solo": False},
        "workload": {"jobs": [{"model": row["model"], "gpus": 2, "workers": [0, 1],
                               "iterations": int(row["iterations"])}]}})
    assert run_times(results) == [pytest.approx(float(row["run_s"]), rel=0.03)]


def test_a_ring_of_1_gib_takes_its_closed_form(trainyard):
    cluster = {"racks": 2, "workers_per_rack": 4, "gpus_per_worker": 1}
    results = trainyard.run(all_reduces([2**28], 8, cluster=cluster, collective={"algorithm": "ring"}))
    wire_time = math.ceil(2**28 / 2229) * 9000 * 8 / 100e9
    assert run_times(results) == [pytest.approx(2 * 7 / 8 * wire_time, rel=0.01)]


@pytest.mark.parametrize("workers, measured", [(4, 2830e6), (8, 2820e6), (16, 2810e6)])
def test_switchml_is_close_to_its_hardware(trainyard, workers, measured):
    cluster = {"racks": 1, "workers_per_rack": workers, "gpus_per_worker": 1}
    [seconds] = run_times(trainyard.run(all_reduces([2**24], workers, cluster=cluster, network={"mtu": 1106})))
    assert 2**24 / seconds == pytest.approx(measured, rel=0.04)


def test_large_nvlink_all_reduces_are_close_to_the_hardware(trainyard):
    measured_us = {2**26: 2420.6, 2**28: 8203.9, 2**30: 32136}
    cluster = {"racks": 1, "workers_per_rack": 1, "intra_worker": {"bandwidth": "235GB/s", "latency": "7us"}}
    times = run_times(trainyard.run(all_reduces(measured_us, 8, cluster=cluster)))
    assert times == [pytest.approx(time / 1e6, rel=0.15) for time in measured_us.values()]
