"""Every algorithm against its closed form, on both network models."""

import math

import pytest

HOST_BASED = ["ring", "tree", "halving_doubling", "hierarchical", "parameter_server"]
GIB_OF_ELEMENTS = 2**28


def wire_time(elements):
    """A 9,000-byte packet holds (9000 - 82) // 4 elements, and takes 720 ns at 100 Gbps."""
    return elements / 2229 * 720e-9


def closed_form(algorithm, n):
    """In wire times."""
    if algorithm == "switchml":
        return 1
    if algorithm == "tree":
        # A worker sends half the buffer to each of its neighbours in each tree. Two workers have 1 + 1. Three
        # form two chains, whose middles have 2 + 1. With more, somebody has two children and a parent: 3 + 1.
        return min(n, 4) / 2
    if algorithm == "halving_doubling":
        p = 2 ** int(math.log2(n))
        return 2 * (p - 1) / p + (2 if n > p else 0)
    return 2 * (n - 1) / n


def all_reduce_time(trainyard, model, algorithm, layers, racks, workers_per_rack, **cluster):
    results = trainyard.run({
        "cluster": {"racks": racks, "workers_per_rack": workers_per_rack, "gpus_per_worker": 1, **cluster},
        "network": {"model": model},
        "collective": {"algorithm": algorithm},
        "models": {"m": {"layers": [{"elements": elements, "forward": 0, "backward": 0, "update": 0}
                                    for elements in layers]}},
        "workload": {"jobs": [{"model": "m", "iterations": 1,
                               "gpus": racks * workers_per_rack * cluster.get("gpus_per_worker", 1)}]},
        "output": {"solo": False},
    }, "--threads", "1")
    return float(results.table("jobs.csv")[0]["run_s"])


@pytest.mark.parametrize("model", ["packet", "flow"])
@pytest.mark.parametrize("algorithm", HOST_BASED)
def test_a_gibibyte_takes_the_closed_form(trainyard, algorithm, model):
    for n in [2, 3, 7, 8, 23]:
        assert all_reduce_time(trainyard, model, algorithm, [GIB_OF_ELEMENTS], 1, n) == pytest.approx(
            closed_form(algorithm, n) * wire_time(GIB_OF_ELEMENTS), rel=0.01), f"{n} workers"


@pytest.mark.parametrize("model", ["packet", "flow"])
def test_hierarchical_takes_the_sum_of_its_phases(trainyard, model):
    # 3/4 to scatter and 3/4 to gather. Four rings of three racks, a quarter each, share every uplink: 4/3.
    assert all_reduce_time(trainyard, model, "hierarchical", [GIB_OF_ELEMENTS], 3, 4) == pytest.approx(
        (3 / 4 + 4 / 3 + 3 / 4) * wire_time(GIB_OF_ELEMENTS), rel=0.01)


@pytest.mark.parametrize("model", ["packet", "flow"])
@pytest.mark.parametrize("algorithm", ["switchml", "ring"])
def test_four_rails_carry_a_quarter_each(trainyard, algorithm, model):
    took = all_reduce_time(trainyard, model, algorithm, [GIB_OF_ELEMENTS], 1, 3, topology="rail",
                           gpus_per_worker=4)
    assert took == pytest.approx(closed_form(algorithm, 3) * wire_time(GIB_OF_ELEMENTS) / 4, rel=0.01)
