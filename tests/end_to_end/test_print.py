"""What `trainyard print` makes, given to the programs that read it."""
import json
import os
import pty
import re
import select
import subprocess

import jsonschema
import pytest
import yaml
from conftest import PROGRAM, ROOT


def printed(*arguments):
    return subprocess.check_output([PROGRAM, *arguments], text=True)


@pytest.fixture(scope="module")
def flags():
    """Those that `--help` shows, by command."""
    commands = re.findall(r"^  (\w+) ", printed("--help").split("Subcommands:")[1], re.MULTILINE)
    assert {"run", "sweep", "node", "report"} <= set(commands)
    return {command: set(re.findall(r"^  (?:-h,)?(--[\w-]+)", printed(command, "--help"), re.MULTILINE))
            for command in commands}


@pytest.fixture(scope="module")
def errors():
    schema = json.loads(printed("print", "schema"))
    validator = jsonschema.validators.validator_for(schema, default=None)
    validator.check_schema(schema)
    # Through JSON, where keys are strings, as they are for an editor.
    return lambda text: [error.message
                         for error in validator(schema).iter_errors(json.loads(json.dumps(yaml.safe_load(text))))]


def test_the_schema_takes_every_experiment_that_we_ship_or_show(errors):
    paths = [path for folder in ("configs", "tests/reference/cases")
             for path in (ROOT / folder).rglob("*.yaml")]
    assert len(paths) > 30
    for path in paths:
        assert errors(path.read_text()) == [], path
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for text in re.findall(r"```yaml\n(.*?)```", page.read_text(), re.DOTALL):
            assert errors(text) == [], page


JOB = "workload: {jobs: [{gpus: 1, duration: 1s}]}\n"
GENERATE = "workload: {generate: {count: 1, gpus: %s, duration: %s}}"


@pytest.mark.parametrize("text", [
    JOB + "seed: 1e3\nname: 2024", JOB + "cluster:\nnetwork: {mtu: null}",
    JOB + "output: {solo: true, iterations: 'yes'}",
    JOB + "logging: {level: DEBUG, ranks: 0}", JOB + "tensorboard: {enabled: auto}", JOB + "profile: {time_unit: 1us}",
    JOB + "cluster: {link: {bandwidth: 12.5 GB/s, latency: 0}, compute_speed: {3: 0.5}}",
    JOB + "cluster: {gpu: {name: a100, memory: 40GiB}}", JOB + "cluster: {gpu: h100}\noutput: {solo: 'yes'}",
    JOB + "network: {buffer: unlimited, switch_slots: unlimited}\nprofile: {ranks: all}",
    JOB + "models: {m: {transformer: {n_embd: 8, n_layer: 1, n_head: 1, use_cache: true}}}",
    GENERATE % ("{1: 3, 8: 1}", "{1h: 1, 90min: 2}"), GENERATE % ("[1, 8]", "{distribution: exponential, mean: 1h}")])
def test_the_schema_takes_what_the_program_takes_and_writes(trainyard, errors, text):
    assert errors(text) == []
    assert errors((trainyard.run(text).folder / "experiment.yaml").read_text()) == []


@pytest.mark.parametrize("text", [
    JOB + "clutser: {}", JOB + "cluster: {link: {bandwith: 1Gbps}}", "workload: {jobs: [{gpus: 1, duraton: 1s}]}",
    JOB + "cluster: {gpu: {tflop: 1}}", JOB + "models: {mine: {layers: [{elements: 1, froward: 1ms}]}}",
    JOB + "sweep: {repeats: 2}", GENERATE % (1, "{min: 1, mxa: 5}"), GENERATE % ("{many: 1}", 1),
    JOB + "cluster: {racks: many}", JOB + "cluster: {racks: 1.5}", JOB + "cluster: {racks: 0}", JOB + "cluster: [1]",
    JOB + "cluster: {link: {latency: short}}", JOB + "training: {jitter: 2}", JOB + "training: {fast_forward: 3}",
    JOB + "collective: {scheduler: sinchronia}", JOB + "network: {model: fluid}", JOB + "name: [a]",
    JOB + "sweep: {grid: {cluster.rakcs: [1, 2]}}", JOB + "sweep: {zip: [{seed.x: [1, 2]}]}",
    JOB + "models: {m: {transformer: {hiden_size: 4}}}", JOB + "cluster: {gpu: a1000}",
    f"workload: {{trace: {{path: {ROOT}/tests/traces/fixtures/jobs.csv, columns: {{gpsu: gpus}}}}}}",
    "workload: {jobs: {gpus: 1}}", "workload: {jobs: [{workers: [a], duration: 1s}]}"])
def test_the_schema_refuses_what_the_program_refuses(trainyard, errors, text):
    assert errors(text) != []
    assert trainyard("check", trainyard.write("bad.yaml", text)).returncode == 2


def test_the_schema_takes_each_spelling_of_a_swept_key(trainyard, errors):
    text = JOB + """sweep:
      grid: {workload.jobs.0.gpus: [1, 2], network: {slots: [8]}, cluster.gpu.tflops: [9], cluster.compute_speed.0: [1]}
      zip: {network.priority_levels: [2, unlimited]}"""
    assert errors(text) == []
    assert trainyard("check", trainyard.write("e.yaml", text)).returncode == 0


def test_the_man_page_has_every_flag_under_its_command(flags):
    shown = subprocess.run(["man", "--warnings", "-l", "-"], input=printed("print", "man"), capture_output=True,
                           text=True,
                           env={**os.environ, "LC_ALL": "C"})
    assert (shown.returncode, shown.stderr) == (0, "")
    sections = dict(re.findall(r"^   (\w+)\n((?:       .*\n|\n)+)", shown.stdout, re.MULTILINE))
    assert {command: {"--help", *re.findall(r"^       (--[\w-]+)", text, re.MULTILINE)} for command,
            text in sections.items()} == flags


def test_bash_offers_every_command_and_flag(flags):
    def offered(*words):
        script = printed("print",
                         "bash") + 'COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _trainyard; echo "${COMPREPLY[@]}"'
        return set(subprocess.check_output(["bash", "-c", script, "bash", "trainyard", *words], text=True).split())

    assert offered("") == set(flags)
    assert {command: offered(command, "--") for command in flags} == flags


SHELLS = {"bash": (["bash", "--norc"], "source ./_trainyard"),
          "zsh": (["zsh", "-f"], "fpath=($PWD $fpath); autoload compinit; compinit -u -D")}
TYPED = {"sw\t": "sweep", "run stu\t --thr\t 2": "run study.yaml --threads 2",
         "sweep --set network.mo\tflow": "sweep --set network.model=flow", "list sched\t": "list schedulers",
         "report ou\tx": "report outputs/x", "print sc\t": "print schema"}


@pytest.mark.parametrize("shell", SHELLS)
def test_the_tab_key_completes(trainyard, shell):
    command, load = SHELLS[shell]
    trainyard.write("_trainyard", printed("print", shell))
    trainyard.write("study.yaml", "")
    (trainyard.folder / "outputs").mkdir()
    keyboard, terminal = pty.openpty()
    with subprocess.Popen(["setsid", "--ctty", *command], stdin=terminal, stdout=terminal, stderr=terminal,
                          cwd=trainyard.folder,
                          env={"PATH": os.environ["PATH"], "HOME": str(trainyard.folder), "TERM": "vt100"}) as process:
        try:
            for line in [f'trainyard() {{ echo "$@" >>typed; }}; {load}; PS1=ready$?',
                         *(f"trainyard {keys}" for keys in TYPED)]:
                os.write(keyboard, line.encode() + b"\n")
                shown = b""
                while not re.search(rb"\n.*ready0", shown, re.DOTALL):
                    assert select.select([keyboard], [], [], 60)[0], shown
                    shown += os.read(keyboard, 4096)
        finally:
            process.kill()
    assert (trainyard.folder / "typed").read_text().splitlines() == list(TYPED.values())
