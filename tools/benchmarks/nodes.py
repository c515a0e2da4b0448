"""What nodes gain, on loopback: a sweep over one and two, and single runs whose islands stay apart or merge."""

import re
import shutil
import subprocess
from contextlib import contextmanager
from functools import partial
from typing import Iterator

from .harness import CASES, Bench, Run

SWEEP = {
    "cluster": {"racks": 4, "workers_per_rack": 4, "gpus_per_worker": 1},
    "workload": {"jobs": [{"model": "resnet50", "gpus": 16, "iterations": 10}]},
    "output": {"solo": False},
    "sweep": {"repeat": 60},
}

# In scale_scattered all jobs share links, so it is one island and nothing can be gained.
TARGETS = {"scale_packed": 1.5, "scale_flow": 1.5, "scale_scattered": None}


@contextmanager
def node(bench: Bench) -> Iterator[str]:
    """The address of a running node with one thread."""
    command = [str(bench.program), "node", "--listen", "127.0.0.1:0", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout is not None
            yield re.findall(r"127\.0\.0\.1:\d+", process.stdout.readline())[0]
        finally:
            process.terminate()


def timed(bench: Bench, arguments: list[object], *nodes: str) -> Run:
    out = bench.scratch / "out"
    shutil.rmtree(out, ignore_errors=True)  # A sweep would reuse its runs.
    where = ["--nodes", ",".join(nodes)] if nodes else ["--threads", "1"]
    return bench.time([bench.program, *arguments, "--out", out, *where])


def run(bench: Bench) -> None:
    with node(bench) as first, node(bench) as second:
        sweep = partial(timed, bench, ["sweep", bench.write("nodes", SWEEP)])
        one, two = bench.fastest(partial(sweep, first), partial(sweep, first, second))
        bench.report("a sweep of 60 runs over one node of 1 thread", one.seconds, "s")
        bench.report("  speed-up over two such nodes", one.seconds / two.seconds, "x", at_least=1.7)

        for case, target in TARGETS.items():
            single = partial(timed, bench, ["run", CASES / f"{case}.yaml", "--set", "output.solo=false"])
            alone, one, two = bench.fastest(single, partial(single, first), partial(single, first, second))
            bench.report(f"{case} on 1 thread", alone.seconds, "s")
            bench.report("  speed-up on one node of 1 thread", alone.seconds / one.seconds, "x")
            bench.report("  speed-up on two such nodes", alone.seconds / two.seconds, "x", at_least=target)
