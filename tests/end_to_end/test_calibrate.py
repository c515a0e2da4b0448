"""`trainyard calibrate` and `cluster.calibration`. The "hardware" is a GPU with planted constants."""

import json
import re

import pytest
import yaml
from conftest import rows

PLANTED = {"name": "h100", "matmul_efficiency": 0.5, "attention_efficiency": 0.33, "memory_efficiency": 0.7}
SHAPE = {"hidden_size": 4096, "num_hidden_layers": 8, "num_attention_heads": 32, "intermediate_size": 11008}
FIT = "calibration_format: 1\ngpu: h100\nconstants:\n  matmul_efficiency: 0.35\n  update_overhead: 250ms\nruns: 3\n"


def job(model, gpus, micro_batch=1, recompute=False, **parallelism):
    return {"model": model, "gpus": gpus, "iterations": 1, "global_batch": 64, "micro_batch": micro_batch,
            "recompute": recompute, "parallelism": parallelism}


JOBS = [job("short", 8, 4), job("long", 8, zero=1), job("short", 16, 2, tensor=2), job("long", 16, tensor=4),
        job("short", 16, 2, pipeline=2), job("long", 8, recompute=True), job("short", 8, zero=3),
        job("long", 16, tensor=2, pipeline=2, sequence=True)]
OTHERS = [job("long", 32, zero=1), job("short", 8, 8, tensor=4), job("long", 16, 2, recompute=True, pipeline=4)]


def experiment(jobs, **cluster):
    return {"extends": "dgx_h100", "cluster": {"racks": 1, **cluster}, "training": {"jitter": 0},
            "models": {"short": {"transformer": SHAPE, "sequence_length": 2048},
                       "long": {"transformer": SHAPE, "sequence_length": 16384}},
            "workload": {"jobs": jobs}}


def times(trainyard, jobs, **cluster):
    return [float(row["iteration_s"]) for row in trainyard.run(experiment(jobs, **cluster)).table("jobs.csv")]


def measured(jobs, seconds):
    return [{**each, "measured_iteration": time} for each, time in zip(jobs, seconds)]


class Fit:
    """A `calibrate` that has succeeded: its file, and its table in percent."""

    def __init__(self, trainyard, *experiments, flags=()):
        paths = [trainyard.write(f"measured{index}.yaml", each) for index, each in enumerate(experiments)]
        process = trainyard("calibrate", *paths, "--out", "fit.yaml", *flags)
        assert process.returncode == 0, process.stderr
        self.stdout, self.stderr = process.stdout, process.stderr
        self.text = (trainyard.folder / "fit.yaml").read_text()
        self.constants = yaml.safe_load(self.text)["constants"]
        lines = [[float(cell) for cell in re.findall(r"([-+]?[\d.]+)%", line)] for line in self.stdout.splitlines()]
        *self.errors, self.means = [line for line in lines if line]


def test_planted_constants_are_found_and_carry_over_to_other_runs(trainyard):
    truth = times(trainyard, JOBS, gpu=PLANTED)
    fit = Fit(trainyard, experiment(measured(JOBS, truth)))
    assert fit.stderr == ""
    before = [100 * (time / true - 1) for time, true in zip(times(trainyard, JOBS), truth)]
    assert [errors[0] for errors in fit.errors] == pytest.approx(before, abs=0.3)
    assert fit.means[0] > 5 and fit.means[1] < 1 and fit.means[2] < 2
    for name in ("matmul_efficiency", "attention_efficiency"):
        assert fit.constants[name] == pytest.approx(PLANTED[name], rel=0.1)
    assert "fp8_speedup" not in fit.constants
    assert times(trainyard, OTHERS, calibration="fit.yaml") == pytest.approx(
        times(trainyard, OTHERS, gpu=PLANTED), rel=0.02)


@pytest.mark.parametrize("factor", [1.6, 0.5, 1000])
def test_an_outlier_is_pointed_out_and_does_not_spoil_the_fit(trainyard, factor):
    truth = times(trainyard, JOBS, gpu=PLANTED)
    truth[2] *= factor
    fit = Fit(trainyard, experiment(measured(JOBS, truth)))
    assert re.findall(r"workload.jobs.(\d).measured_iteration", fit.stderr) == ["2"]
    assert times(trainyard, OTHERS, calibration="fit.yaml") == pytest.approx(
        times(trainyard, OTHERS, gpu=PLANTED), rel=0.03)


@pytest.mark.parametrize("count, factor", [(1, 1.3), (1, 0.9), (1, 5), (2, 2)])
def test_a_run_or_two_set_the_overall_speed(trainyard, count, factor):
    slower = [factor * time for time in times(trainyard, JOBS[:count])]
    fit = Fit(trainyard, experiment(measured(JOBS, slower)))
    assert len(fit.means) == 1 + count and fit.means[1] < 2
    assert "network_efficiency" not in fit.constants  # They stay inside a worker.
    assert times(trainyard, JOBS[5:6], calibration="fit.yaml")[0] == pytest.approx(
        factor * times(trainyard, JOBS[5:6])[0], rel=0.05 * max(factor, 1))


def test_a_slow_network_is_told_from_a_slow_gpu(trainyard):
    jobs = [job("short", gpus, zero=zero) for gpus in (8, 32, 64) for zero in (0, 3)]
    slow = {**experiment(jobs, link={"bandwidth": "50Gbps"}), "collective": {"efficiency": 0.4}}
    truth = [float(row["iteration_s"]) for row in trainyard.run(slow).table("jobs.csv")]
    fit = Fit(trainyard, experiment(measured(jobs, truth), link={"bandwidth": "50Gbps"}))
    assert fit.constants["network_efficiency"] == pytest.approx(0.4, rel=0.05)
    assert fit.means[1] < 1


def test_left_out_is_the_error_of_a_fit_to_the_other_runs(trainyard):
    truth = [time * factor for time, factor in zip(times(trainyard, JOBS[:3]), (1.1, 1.15, 1.25))]
    reported = Fit(trainyard, experiment(measured(JOBS, truth))).errors[2][2]
    Fit(trainyard, experiment(measured(JOBS, truth[:2])))
    assert reported == pytest.approx(100 * (times(trainyard, JOBS[2:3], calibration="fit.yaml")[0] / truth[2] - 1),
                                     abs=0.5)


def test_the_fit_depends_on_neither_threads_nor_files_nor_an_earlier_fit(trainyard):
    jobs = measured(JOBS[:4], times(trainyard, JOBS[:4], gpu=PLANTED))
    unmeasured = {"gpus": 8, "duration": "1h"}
    # The first does not yet have the file that it names.
    texts = {Fit(trainyard, experiment(jobs, calibration="fit.yaml"), flags=["--threads", "1"]).text,
             Fit(trainyard, experiment(jobs, calibration="fit.yaml"), flags=["--threads", "3"]).text,
             Fit(trainyard, experiment(jobs[:1] + [unmeasured]), experiment(jobs[1:])).text}
    assert len(texts) == 1


def test_a_calibration_is_its_constants_and_wins_over_the_experiments(trainyard):
    trainyard.write("fit.yaml", FIT)
    same = {"name": "h100", "matmul_efficiency": 0.35, "update_overhead": "250ms"}
    results = trainyard.run(experiment(JOBS[:1], calibration="fit.yaml", gpu={**same, "matmul_efficiency": 0.9}))
    assert results.reproducible_bytes() == trainyard.run(experiment(JOBS[:1], gpu=same)).reproducible_bytes()
    assert re.findall(r"cluster.gpu.(\w+): cluster.calibration replaces", results.stderr) == ["matmul_efficiency"]
    assert re.search(r"calibration +\S+/fit.yaml", trainyard(
        "check", trainyard.write("e.yaml", experiment(JOBS[:1], calibration="fit.yaml"))).stdout)


def test_the_written_experiment_runs_again_without_the_fit(trainyard):
    trainyard.write("fit.yaml", FIT.replace("runs", "  intra_worker_factor: 0.37\n  network_efficiency: 0.6\nruns"))
    first = trainyard.run(experiment(JOBS[2:4], calibration="fit.yaml"))
    (trainyard.folder / "fit.yaml").unlink()
    assert trainyard.run(first.folder / "experiment.yaml").reproducible_bytes() == first.reproducible_bytes()


def test_a_sweep_runs_again_when_the_fit_has_changed(trainyard):
    trainyard.write("e.yaml", {**experiment(JOBS[:1], calibration="fit.yaml"), "sweep": {"grid": {"seed": [1]}}})
    found = []
    for overhead in ("250ms", "1250ms"):
        trainyard.write("fit.yaml", FIT.replace("250ms", overhead))
        process = trainyard("sweep", "e.yaml", "--out", "out", "--force")
        assert process.returncode == 0, process.stderr
        found.append(float(rows(trainyard.folder / "out/sweep.csv")[0]["mean_jct_s"]))
    assert found[1] - found[0] == pytest.approx(8)  # A second for each layer.


@pytest.mark.parametrize("text, cluster, message", [
    (FIT, {"gpu": "h200"}, r"e.yaml:1: cluster.calibration: .* fitted to the GPU 'h100', and cluster.gpu is 'h200'"),
    (FIT.replace("h100", "'custom, of 500 TFLOP/s'"),
     {"gpu": {"tflops": 400, "memory": "80GiB", "memory_bandwidth": "1TB/s"}}, "of 400 TFLOP/s"),
    (None, {}, r"e.yaml:1: cannot read .*fit.yaml"),
    ("", {}, "is no calibration"), ("[1, 2]", {}, "is no calibration"), ("seed: 1", {}, "is no calibration"),
    (FIT.replace("format: 1", "format: 2"), {}, r"fit.yaml:1: calibration_format: .*calibrate"),
    (FIT.replace("0.35", "35"), {}, r"fit.yaml:4: constants.matmul_efficiency: expected a number from"),
    (FIT.replace("250ms", "-1s"), {}, r"fit.yaml:5: constants.update_overhead"),
    (FIT.replace("matmul", "matmull"), {}, r"fit.yaml:4: .*'matmul_efficiency'"),
    (FIT[:FIT.index("5\n")], {}, r"fit.yaml.*cut short"),
    (FIT + "{", {}, r"fit.yaml:\d")])
def test_a_fit_that_cannot_be_used_is_refused(trainyard, text, cluster, message):
    if text is not None:
        trainyard.write("fit.yaml", text)
    process = trainyard("check", trainyard.write("e.yaml", experiment(JOBS[:1], calibration="fit.yaml", **cluster)))
    assert process.returncode == 2 and re.search(message, process.stderr), process.stderr


GOOD = experiment(measured(JOBS, ["1s"]))


@pytest.mark.parametrize("experiments, message", [
    ([experiment(JOBS)], "0.yaml:1: workload.jobs: no job has a 'measured_iteration'"),
    ([GOOD, experiment(JOBS)], "1.yaml:1: workload.jobs: no job has"),
    ([experiment(measured(JOBS, [7300]))], "measured_iteration: 7300 s is too far from the simulated"),
    ([experiment(measured([{"model": "resnet50", "gpus": 8, "iterations": 1}], [1]))],
     "workload.jobs.0.measured_iteration: this job trains no transformer"),
    ([experiment(measured([{"gpus": 8, "duration": 1}], [1]))], "trains no transformer"),
    ([GOOD, experiment(measured(JOBS, [1]), gpu="a100")], "1.yaml: cluster.gpu is 'a100' here, and 'h100' in 0.yaml"),
    ([experiment(measured([job("short", 8, tensor=3)], [1]))], "workload.jobs.0: tensor 3 does not divide"),
    ([experiment(measured([job("short", 64)], [1]), workers_per_rack=2)], "can never be placed")])
def test_runs_that_cannot_be_used_are_refused(trainyard, experiments, message):
    paths = [trainyard.write(f"{index}.yaml", each) for index, each in enumerate(experiments)]
    process = trainyard("calibrate", *paths, "--out", "fit.yaml")
    assert process.returncode == 2 and message in process.stderr, process.stderr
    assert not (trainyard.folder / "fit.yaml").exists()


@pytest.mark.parametrize("arguments, message", [
    (["--out", "e.yaml"], "e.yaml: this exists, and is no calibration"), (["--out", "."], "is no calibration"),
    (["--out", "absent/fit.yaml"], "there is no folder 'absent'"), ([], "--out is required"),
    (["./e.yaml", "--out", "fit.yaml"], "given twice")])
def test_bad_arguments_destroy_nothing(trainyard, arguments, message):
    process = trainyard("calibrate", trainyard.write("e.yaml", GOOD), *arguments)
    assert process.returncode == 2 and message in process.stderr, process.stderr
    assert json.loads((trainyard.folder / "e.yaml").read_text()) == GOOD
