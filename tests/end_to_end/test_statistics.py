"""system_metrics.log and eval_results, in FederatedScope's forms."""
import ast
import gzip
import json

import pytest
from conftest import rows
from watching import PIPELINE, experiment, run

# All start at once, so each completes in its duration.
FIXED = {
    "cluster": {"racks": 1, "workers_per_rack": 1, "gpus_per_worker": 8}, "workload": {
        "jobs": [{"gpus": 1, "duration": 10, "group": "x"}, {"gpus": 3, "duration": 30, "group": "y"},
                 {"gpus": 4, "duration": 50, "group": "x"}]
    }
}


def evaluated(folder, sections=FIXED, **statistics):
    run(folder, experiment(**sections, statistics={"enabled": True, **statistics}))
    return [ast.literal_eval(line) for line in (folder / "out" / "eval_results.log").read_text().splitlines()]


def system_metrics(folder):
    return [json.loads(line) for line in (folder / "out" / "system_metrics.log").read_text().splitlines()]


def test_the_default_forms(tmp_path):
    *clients, server, final = evaluated(tmp_path)
    assert [(line["Role"], line["Results_raw"]["job_jct_s"]) for line in clients] == [
        ("Client #1", 10), ("Client #2", 30), ("Client #3", 50)]
    assert list(server) == ["Role", "Round", "Results_weighted_avg", "Results_avg", "Results_fairness"]
    assert server["Results_avg"]["job_jct_s"] == 30
    assert server["Results_weighted_avg"]["job_jct_s"] == (1 * 10 + 3 * 30 + 4 * 50) / 8
    assert all(server[form]["job_total"] == 8 / 3 for form in list(server)[2:])
    assert server["Results_fairness"]["job_jct_s_std"] == pytest.approx((800 / 3) ** 0.5)
    assert server["Results_fairness"]["job_jct_s_bottom10%"] == 10
    assert (final["Role"], final["Round"]) == ("Server #", "Final")
    assert final["Results_raw"]["client_best_individual"] == clients[0]["Results_raw"]

    # FederatedScope reads its files by swapping the quotes.
    for line in (tmp_path / "out" / "eval_results.log").read_text().splitlines():
        assert json.loads(line.replace("'", '"')) == ast.literal_eval(line)
    raw = gzip.decompress((tmp_path / "out" / "eval_results.raw.gz").read_bytes()).decode().splitlines()
    assert ast.literal_eval(raw[-1])["Results_raw"]["job_jct_s"] == [10, 30, 50]


@pytest.mark.parametrize("groups, means", [(None, {1: 30, 2: 30}), ([2, 5, 1], {1: 20, 2: 50}),
                                           ([1], {1: 10})])
def test_group_averages_go_by_sizes_or_by_the_jobs_own_groups(tmp_path, groups, means):
    server, _ = evaluated(tmp_path, forms=["group_avg"], groups=groups)
    assert list(server) == ["Role", "Round", "Results_group_avg"]
    assert {group: figures["job_jct_s"] for group, figures in server["Results_group_avg"].items()} == means


def test_only_a_strictly_better_round_becomes_the_best(tmp_path):
    jobs = [{"gpus": 1, "submit": 100 * index, "duration": length}
            for index, length in enumerate((40, 20, 30, 20))]
    jobs[3]["gpus"] = 2
    document = experiment(workload={"jobs": jobs}, logging={"level": "info"},
                          statistics={"enabled": True, "round": "100s", "forms": ["avg"], "best": "run_s"})
    assert run(tmp_path, document).stderr.count("Find new best result: ") == 2
    lines = [
        ast.literal_eval(line) for line in (tmp_path / "out" / "eval_results.log").read_text().splitlines()
    ]
    assert [line["Round"] for line in lines] == [0, 1, 2, 3, "Final"]
    assert lines[-1]["Results_raw"]["client_summarized_avg"] == lines[1]["Results_avg"]


def test_figures_are_those_of_jobs_csv_and_utilisation_is_better_when_larger(tmp_path):
    lines = evaluated(tmp_path, {"training": {"jitter": 0.2}, "output": {"solo": True}},
                      best="gpu_utilization")
    jobs = rows(tmp_path / "out" / "jobs.csv")
    for line, job in zip(lines, jobs):
        for name in ("jct_s", "wait_s", "run_s", "iteration_s", "slowdown", "gpu_utilization"):
            assert line["Results_raw"][f"job_{name}"] == pytest.approx(float(job[name]), abs=1e-6)
    assert lines[-1]["Results_raw"]["client_best_individual"]["job_gpu_utilization"] == pytest.approx(
        max(float(job["gpu_utilization"]) for job in jobs), abs=1e-6)


def test_system_metrics_per_worker_with_their_mean_and_deviation(tmp_path):
    jobs = [{"model": "tiny", "gpus": 2, "iterations": 8, "workers": [0, 1]},
            {"model": "tiny", "gpus": 1, "iterations": 3, "workers": [3]}]
    evaluated(tmp_path, {"workload": {"jobs": jobs}})
    first, _, alone, mean, deviation = system_metrics(tmp_path)
    # A packet of 9000 bytes carries 2229 elements, so the layers take 180 and 404, up and down, 8 times.
    sent = (180 + 404) * 9000 * 8
    assert list(alone.items()) == [("id", 3), ("fl_end_time_minutes", pytest.approx(3 * 0.0105 / 60)),
                                   ("total_model_size", 1_300_000), ("total_flops", 0),
                                   ("total_upload_bytes", 0), ("total_download_bytes", 0),
                                   ("global_convergence_round", 0), ("local_convergence_round", 0),
                                   ("global_convergence_time_minutes", 0),
                                   ("local_convergence_time_minutes", 0)]
    assert first["total_upload_bytes"] == first["total_download_bytes"] == sent
    assert first["global_convergence_round"] == first["local_convergence_round"] == 5
    assert first["local_convergence_time_minutes"] == pytest.approx(first["fl_end_time_minutes"] * 5 / 8)
    # Of 42,048,000 twice and 0: the mean is 2/3 of it, and the deviation sqrt(2)/3.
    assert (mean["id"], mean["sys_avg/total_upload_bytes"]) == ("sys_avg", "26.73M")
    assert (deviation["id"], deviation["sys_std/total_upload_bytes"]) == ("sys_std", "18.9M")
    assert mean["sys_avg/local_convergence_round"] == pytest.approx(10 / 3)


def test_flops_are_counted_where_the_model_gives_them(tmp_path):
    evaluated(tmp_path, PIPELINE)
    [job] = rows(tmp_path / "out" / "jobs.csv")
    flops = [line["total_flops"] for line in system_metrics(tmp_path)[:4]]
    assert flops == [pytest.approx(float(job["tflops_per_gpu"]) * 1e12 * float(job["run_s"]), rel=1e-3)] * 4


def test_a_sweep_keeps_its_best_run_so_far(tmp_path):
    def best_after(durations):
        sweep = {"grid": {"workload.jobs.only.duration": durations}, "best": "mean_jct_s"}
        document = experiment(workload={"jobs": [{"name": "only", "gpus": 1, "duration": 1}]}, sweep=sweep,
                              statistics={"enabled": True}, logging={"level": "info"})
        assert "Find new best result: {'best_run'" in run(tmp_path, document, verb="sweep").stderr
        best = ast.literal_eval(
            (tmp_path / "out" / "eval_results.log").read_text())["Results_raw"]["best_run"]
        return best["run"], best["mean_jct_s"]

    assert best_after([30, 10, 20]) == (1, 10)
    # Runs that are reused count as well.
    assert best_after([30, 20, 10, 15]) == (2, 10)
