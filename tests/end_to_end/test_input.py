"""Bad input exits 2 with its file, line and fix, before anything is written."""

import os

import pytest

JOB = "workload: {jobs: [{name: a, model: bert, gpus: 2, iterations: 1}]}\n"


def jobs(*entries):
    return "workload:\n  jobs:\n" + "".join(f"    - {{{entry}}}\n" for entry in entries)


def generate(keys):
    return f"workload:\n  generate: {{count: 2, {keys}}}"


CASES = {
    "empty file": ("", 1, "'workload' is missing"),
    "not a map": ("- a", 1, "expected an experiment"),
    "misspelt key": (JOB + "cluster:\n  rakcs: 2", 3, "did you mean 'racks'?"),
    "misplaced key": (JOB + "mtu: 1500", 2, "indent it as 'network.mtu'"),
    "dotted key": (JOB + "network.model: flow", 2, "keys are nested"),
    "duplicated key": (JOB + "seed: 1\nseed: 2", 3, "first on line 2"),
    "missing value": (JOB + "seed:\nname: x", 2, "not nothing"),
    "tab": (JOB + "cluster:\n\tracks: 2", 3, "not tabs"),
    "no-break space": (JOB + "seed:\u00a01\nname: x", 3, "no-break spaces"),
    "CR alone": ("seed: 1\rname: x\r", 1, "CR alone"),
    "open bracket": ("workload: {jobs: [", 1, "not valid YAML"),
    "stray comma": (",", 1, "not valid YAML"),
    "two documents": (JOB + "---\nseed: 2", 3, "second YAML document"),
    "no racks": (JOB + "cluster: {racks: 0}", 2, "from 1 to 65,536"),
    "half a rack": (JOB + "cluster: {racks: 1.5}", 2, "whole number"),
    "wrapping count": (JOB + "cluster: {racks: 4294967297}", 2, "whole number"),
    "nan": (JOB + "training: {jitter: .nan}", 2, "not '.nan'"),
    "negative time": (JOB + "cluster: {link: {latency: -1us}}", 2, "from 0s to 10s"),
    "bare bandwidth": (JOB + "cluster: {link: {bandwidth: 100}}", 2, "100Gbps"),
    "no bandwidth": (JOB + "cluster: {link: {bandwidth: 0Gbps}}", 2, "from 1Mbps"),
    "list for a number": (JOB + "seed: [1, 2]", 2, "not a list"),
    "name with a path": (JOB + "name: ../up", 2, "no '/'"),
    "unknown scheduler": (JOB + "collective: {scheduler: sincrona}", 2, "did you mean 'sincronia'?"),
    "unknown network": (JOB + "network: {model: flows}", 2, "did you mean 'flow'?"),
    "unknown GPU": (JOB + "cluster: {gpu: v10}", 2, "did you mean 'v100'?"),
    "unknown link": (JOB + "cluster:\n  link_bandwidth: {worker0-rack1: 1Gbps}", 3, "no link"),
    "unknown straggler": (JOB + "cluster:\n  compute_speed: {240: 0.5}", 3, "0 to 239"),
    "certain loss": (JOB + "network: {loss_probability: 1, retransmission_timeout: 1ms}", 2, "below 1"),
    "loss, no timeout": (JOB + "network: {loss_probability: 0.1}", 2, "add network.retransmission_timeout"),
    "buffer, no timeout": (JOB + "network: {buffer: 1MiB}", 2, "add network.retransmission_timeout"),
    "tiny buffer": (JOB + "network: {buffer: 8999, retransmission_timeout: 1ms}", 2, "at least the mtu"),
    "overfull packet": (JOB + "network: {mtu: 1500, elements_per_packet: 376}", 2, "at most 375"),
    "falling thresholds": (JOB + "dispatch: {thresholds: [2h, 1h]}", 2, "sort them"),
    "no jobs": ("workload: {jobs: []}", 1, "no jobs"),
    "no layers": (JOB + "models: {m: {layers: []}}", 2, "at least 1 item"),
    "missing profile": (JOB + "models:\n  m: {profile: gone.csv}", 3, "cannot read"),
    "missing base": (JOB + "extends: gone.yaml", 2, "cannot read"),
    "no iterations": (jobs("model: bert, gpus: 1, iterations: 0"), 3, "from 1 to"),
    "no length": (jobs("model: bert, gpus: 1"), 3, "'iterations' is missing"),
    "unknown model": (jobs("model: brt, gpus: 1, iterations: 1"), 3, "did you mean 'bert'?"),
    "model without that GPU": (jobs("model: gpt2, gpus: 1, iterations: 1"), 3, "set cluster.gpu to h200"),
    "job's algorithm": (jobs("gpus: 1, duration: 1, algorithm: rnig"), 3, "did you mean 'ring'?"),
    "same name": (jobs(*["name: a, gpus: 1, duration: 1"] * 2), 4, "earlier job"),
    "too few pins": (jobs("gpus: 3, duration: 1, workers: [0, 1]"), 3, "2 workers for 3 GPUs"),
    "pin off the cluster": (jobs("duration: 1, workers: [240]"), 3, "never be placed"),
    "only background": (jobs("gpus: 1, background: true"), 2, "add one that is not"),
    "centuries": (jobs("model: bert, gpus: 1, iterations: 1e12"), 3, "100 years"),
    "too many packets": (
        jobs("model: m, gpus: 1, iterations: 1") + "models: {m: {layers: [{elements: 1e13}]}}",
        3, "2,147,483,648 packets"),
    "generated too large": (generate("gpus: [1, 2000], duration: 1"), 2, "never be placed"),
    "no weight": (generate("gpus: {1: 0}, duration: 1"), 2, "weight above 0"),
    "law's parameter": (generate("gpus: 1, duration: {distribution: pareto, min: 1}"), 2, "needs 'alpha'"),
    "alias of itself": ("a: &a [*a]", 1, "inside what it names"),
}


@pytest.mark.parametrize("case", CASES)
def test_refused_by_file_and_line(trainyard, case):
    text, line, fix = CASES[case]
    process = trainyard("run", trainyard.write("e.yaml", text))
    assert process.returncode == 2, process.stderr
    assert f"e.yaml:{line}: " in process.stderr and fix in process.stderr
    assert os.listdir(trainyard.folder) == ["e.yaml"]


@pytest.mark.parametrize("assignment, fix", [
    ("network.modle=flow", "did you mean 'model'?"), ("cluster.racks=0", "from 1 to"), ("seed", "KEY=VALUE"),
    ("workload.jobs.b.gpus=1", "such as 'a'"), ("seed=[", "not valid YAML"), ("seed.x=1", "not a map"),
    ("dispatch.policy=fifi", "did you mean 'fifo'?"), ("extends=b.yaml", "cannot be overridden")])
def test_a_bad_override_names_its_flag(trainyard, assignment, fix):
    process = trainyard("check", trainyard.write("e.yaml", JOB), "--set", assignment)
    assert process.returncode == 2 and "--set " in process.stderr and fix in process.stderr
