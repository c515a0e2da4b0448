"""report.html, in headless Chromium."""
import json
import re
import subprocess
import time
from xml.etree import ElementTree

import pytest
from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.common.by import By
from selenium.webdriver.support.select import Select
from conftest import PROGRAM, rows
from watching import experiment, run

ONE_WORKER = {"racks": 1, "workers_per_rack": 1, "gpus_per_worker": 4}


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    # The last two keep the browser's own background requests on this machine.
    for flag in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--disable-gpu",
                 "--window-size=1280,1000", "--disable-background-networking",
                 "--host-resolver-rules=MAP * ~NOTFOUND"):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, folder):
        subprocess.run([PROGRAM, "report", folder / "out"], check=True, capture_output=True)
        self.driver.get_log("performance")
        self.address = (folder / "out" / "report.html").as_uri()
        self.driver.get(self.address)

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return Array.from(document.querySelectorAll(arguments[0]), node => node.textContent)", selector)

    def choose(self, menu, text):
        Select(self.find(f"select[name='{menu}']")).select_by_visible_text(text)

    def axis(self, chart, name):
        """Turns pixels into values by the chart's own tick labels, as a reader would."""
        ticks = self.driver.find_elements(By.CSS_SELECTOR, f"#{chart} .{name}-tick")
        (first, low), (last, high) = ((float(tick.get_dom_attribute(name)) - 4 * (name == "y"),
                                       float(tick.get_property("textContent").replace(",", "")))
                                      for tick in (ticks[0], ticks[-1]))
        return lambda pixel: low + (float(pixel) - first) * (high - low) / (last - first)

    def path(self, chart, series):
        return self.find(f"#{chart} [data-series='{series}']").get_dom_attribute("d")

    def extents(self, chart, series, name="x"):
        """Where each bar begins and ends along one axis."""
        value = self.axis(chart, name)
        bars = re.findall(r"M(\S+) (\S+?)H(\S+?)V(\S+?)H", self.path(chart, series))
        return [sorted(map(value, bar[name == "y"::2])) for bar in bars]

    def steps(self, chart, series):
        x, y = self.axis(chart, "x"), self.axis(chart, "y")
        return [[x(at), y(level)]
                for at, level in re.findall(r"H([\d.-]+)V([\d.-]+)", self.path(chart, series))]


@pytest.fixture
def page(browser):
    """Every test also shows that the page logs nothing and asks for nothing."""
    page = Page(browser)
    yield page
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    asked = {
        event["params"]["request"]["url"]
        for event in events if event["method"] == "Network.requestWillBeSent"
    }
    assert {address for address in asked if not address.startswith(("data:", "blob:"))} == {page.address}


def close_to(pairs, tolerance=0.02):
    return [pytest.approx(list(pair), abs=tolerance) for pair in pairs]


def test_the_schedule_shows_waits_runs_and_preemptions(tmp_path, page):
    # The short job takes the GPUs from 10 to 30, so the long one ends at 120.
    jobs = [{"name": "long", "gpus": 4, "duration": 100},
            {"name": "short", "gpus": 3, "duration": 20, "submit": 10}]
    run(tmp_path, experiment(cluster=ONE_WORKER, dispatch={"policy": "srtf"}, workload={"jobs": jobs}))
    page.open(tmp_path)
    assert page.texts(".headlines dd")[:3] == ["2", "120 s", "70 s"]
    assert page.texts("#gantt .y-tick") == ["long", "short"]
    assert page.extents("gantt", "running") == close_to([(0, 10), (30, 120), (10, 30)])
    assert page.extents("gantt", "waiting") == close_to([(10, 30)])
    assert page.steps("gpu-use", "GPUs held") == close_to([(0, 4), (10, 3), (30, 4)])
    assert page.steps("queue", "Jobs waiting") == close_to([(0, 0), (10, 1), (30, 0)])
    assert page.steps("completion", "Completion time") == close_to([(20, 0.5), (120, 1)])
    assert page.extents("time-split", "Waiting", "y") == close_to([(100, 120), (20, 20)])
    assert "profile.enabled=true" in page.texts("#timeline")[0] and "No link" in page.texts("#links")[0]


def test_the_charts_of_training_jobs_hold_the_results(tmp_path, page):
    run(tmp_path, experiment(profile={"enabled": True, "time_unit": "us"}, output={"solo": True},
                             dispatch={"placement": "spread"}))
    page.open(tmp_path)
    jobs = rows(tmp_path / "out" / "jobs.csv")
    parts = {"Compute": "compute_s", "Exposed communication": "exposed_data_s", "Waiting": "wait_s"}
    for series, column in parts.items():
        heights = [top - bottom for bottom, top in page.extents("time-split", series, "y")]
        assert heights == pytest.approx([float(job[column]) * 1000 for job in jobs], abs=0.02)
    slowdowns = sorted(float(job["slowdown"]) for job in jobs)
    assert [at for at, _ in page.steps("slowdown", "Slowdown")] == pytest.approx(slowdowns, abs=1e-3)
    busiest = sorted((float(link["utilization"]) * 100 for link in rows(tmp_path / "out" / "links.csv")),
                     reverse=True)
    assert page.extents("links", "utilization") == close_to((0, share) for share in busiest[:10])

    assert page.texts("#timeline .y-tick") == ["job0.rank0", "job0.rank1"]
    assert page.extents("timeline", "backward")[:2] == close_to([(3, 7), (7, 10)], 0.1)
    page.choose("Actors", "workers")
    assert page.texts("#timeline .y-tick") == [f"worker{worker}" for worker in range(4)]


def many_jobs(folder, count):
    """One starts every second, and each runs for two."""
    lines = "".join(f"{job},1,2\n" for job in range(count))
    (folder / "jobs.csv").write_text("submit,gpus,duration\n" + lines)
    run(folder, experiment(cluster=ONE_WORKER, workload={"trace": {"path": "jobs.csv"}}))


def test_zooming_in_reaches_single_jobs_among_many(tmp_path, page):
    many_jobs(tmp_path, 6000)
    page.open(tmp_path)
    assert len(page.extents("gantt", "running")) == 1500
    assert "longest of 4 jobs" in page.texts("#gantt figcaption")[0]
    assert page.steps("gpu-use", "GPUs held")[100][1] == pytest.approx(2, abs=0.01)
    whole = page.texts("#gantt .x-tick")
    middle = ScrollOrigin.from_element(page.find("#gantt svg"))
    ActionChains(page.driver).scroll_from_origin(middle, 0, -600).perform()
    page.find("#gantt .zoom-in").click()
    # Eight times closer, and twice again.
    bars = page.extents("gantt", "running")
    assert 0 < len(bars) <= 6000 / 16 + 1 and (bars[5][1] - bars[5][0]) * 60 == pytest.approx(2, abs=0.02)
    assert page.texts("#gpu-use .x-tick")[0] not in ("0", "0.0")
    before = page.texts("#gantt .x-tick")
    ActionChains(page.driver).drag_and_drop_by_offset(page.find("#gantt svg"), 300, 0).perform()
    assert float(page.texts("#gantt .x-tick")[0]) < float(before[0])
    page.find("#gantt .zoom-reset").click()
    assert page.texts("#gantt .x-tick") == whole


def test_the_table_sorts_all_rows_by_number(tmp_path, page):
    many_jobs(tmp_path, 101)
    page.open(tmp_path)
    for first_rows in (["0", "1", "2"], ["100", "99", "98"]):
        page.find("#jobs th:nth-child(7)").click()
        assert page.texts("#jobs td:nth-child(7)")[:3] == first_rows
    page.find("#jobs button:last-of-type").click()
    assert page.texts("#jobs td:first-child")[0] == "80"


def test_names_stay_text_and_every_chart_exports_as_svg(tmp_path, page):
    names = [
        "</script><script>document.title='x'</script>", "<img src=x>&amp;", "=1+1", "<!--<script>", "Zoë \x01"
    ]
    jobs = [{"name": name, "model": "tiny", "gpus": 2, "iterations": 1} for name in names]
    run(tmp_path,
        experiment(name="<b>bold", workload={"jobs": jobs}, profile={"enabled": True}, output={"solo": True}))
    page.open(tmp_path)
    assert page.texts("#jobs td:nth-child(2)") == names and page.texts("h1") == ["<b>bold"]
    assert page.texts("img, b") == []

    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior",
                                {"behavior": "allow", "downloadPath": str(tmp_path)})
    for chart in ("gantt", "gpu-use", "queue", "completion", "slowdown", "time-split", "links", "timeline"):
        page.find(f"#{chart} .export").click()
        saved, deadline = tmp_path / f"{chart}.svg", time.monotonic() + 30
        while not (saved.exists() and saved.stat().st_size) and time.monotonic() < deadline:
            time.sleep(0.02)
        drawn = ElementTree.parse(saved).find(".//{http://www.w3.org/2000/svg}path[@data-series]")
        assert drawn.get("d") == page.path(chart, drawn.get("data-series"))


def test_a_run_in_which_nothing_ran_or_took_time_has_a_page(tmp_path, page):
    empty = {"none": {"layers": [{"elements": 0, "forward": 0, "backward": 0, "update": 0}]}}
    run(tmp_path, experiment(models=empty, profile={"enabled": True},
                             workload={"jobs": [{"model": "none", "gpus": 1, "iterations": 1}]}))
    page.open(tmp_path)
    assert "NaN" not in page.find("main").get_property("innerHTML")


def test_a_sweep_plots_any_figure_against_any_key(tmp_path, page):
    sweep = {
        "grid": {"collective.algorithm": ["switchml", "ring"], "training.jitter": [0.1, 0.3]}, "repeat": 3,
        "zip": [{"cluster.link.bandwidth": ["100Gbps", "5Gbps", "20Gbps"], "network.slots": [512, 32, 64]}]
    }
    run(tmp_path, experiment(sweep=sweep, network={"model": "flow"}, output={"solo": True}), verb="sweep")
    page.open(tmp_path)
    for menu, text in (("Figure", "makespan_s"), ("Against", "cluster.link.bandwidth"),
                       ("Series", "collective.algorithm"), ("training.jitter", "0.3")):
        page.choose(menu, text)
    assert page.texts("select[name='network.slots']") == []
    assert page.texts("#figure .x-tick") == ["5Gbps", "20Gbps", "100Gbps"]
    y = page.axis("figure", "y")
    for algorithm in ("switchml", "ring"):
        points = sorted((point for point in rows(tmp_path / "out" / "sweep_summary.csv")
                         if (point["collective.algorithm"], point["training.jitter"]) == (algorithm, "0.3")),
                        key=lambda point: int(point["network.slots"]))
        figures = [(float(point["makespan_s_mean"]), float(point["makespan_s_ci95"])) for point in points]
        drawn = [y(pixel) for pixel in re.findall(r" ([\d.]+)", page.path("figure", algorithm))]
        assert drawn == pytest.approx([mean for mean, _ in figures])
        whiskers = re.findall(r"M\S+ ([\d.]+)h8m-4 0V([\d.]+)", page.path("figure", f"{algorithm} interval"))
        assert [list(map(y, ends)) for ends in whiskers] == close_to(((m - c, m + c) for m, c in figures),
                                                                     1e-6)
        assert len(page.steps("completion", algorithm)) == len(page.steps("slowdown", algorithm)) == 3 * 3

    page.choose("Against", "collective.algorithm")
    assert len(page.extents("figure", "5Gbps", "y")) == 2
    column = page.texts("#points th").index("cluster.link.bandwidth") + 1
    page.find(f"#points th:nth-child({column})").click()
    assert page.texts(f"#points td:nth-child({column})")[::4] == ["5Gbps", "20Gbps", "100Gbps"]


def test_a_sweep_of_seeds_alone_has_one_bar(tmp_path, page):
    run(tmp_path, experiment(sweep={"repeat": 2}), verb="sweep")
    page.open(tmp_path)
    page.choose("Figure", "iterations")
    assert page.extents("figure", "all", "y") == close_to([(0, 8 + 3 + 6)])


def test_names_lose_only_the_apostrophe_that_guards_them_in_a_table(tmp_path):
    names = ["=1", "  +2", "\t3", "'4", "a=5"]
    run(tmp_path, experiment(workload={"jobs": [{"name": name, "gpus": 1, "duration": 1} for name in names]}))
    [summary] = tmp_path.rglob("summary.json")
    subprocess.run([PROGRAM, "report", summary.parent], check=True)
    assert '"name":' + json.dumps(names, separators=",:") in summary.with_name("report.html").read_text()


@pytest.mark.parametrize("name, beside", [("summary.json", "jobs.csv"), ("sweep.json", "sweep.csv")])
def test_results_of_a_later_format_are_refused(tmp_path, name, beside):
    (tmp_path / name).write_text('{"format_version": 2}')
    (tmp_path / beside).touch()
    done = subprocess.run([PROGRAM, "report", tmp_path], capture_output=True, text=True)
    assert done.returncode == 2 and f"{name}: these results are in format 2" in done.stderr


def test_a_killed_sweep_is_told_how_to_get_its_tables(tmp_path):
    (tmp_path / "sweep.json").write_text('{"name": "study", "format_version": 1}')
    done = subprocess.run([PROGRAM, "report", tmp_path], capture_output=True, text=True)
    assert done.returncode == 2 and "run the sweep again" in done.stderr and "--merge" in done.stderr


def test_a_folder_without_whole_results_is_refused(tmp_path):
    def refusal():
        done = subprocess.run([PROGRAM, "report", tmp_path / "out"], capture_output=True, text=True)
        assert done.returncode == 2 and not (tmp_path / "out" / "report.html").exists()
        return done.stderr

    assert "no results here" in refusal()
    run(tmp_path, experiment())
    jobs = tmp_path / "out" / "jobs.csv"
    jobs.write_text(jobs.read_text().replace("finish_s", "end"))
    assert "jobs.csv:1: the column 'finish_s' is missing" in refusal()
    (tmp_path / "out" / "summary.json").unlink()
    assert "not finished" in refusal()
