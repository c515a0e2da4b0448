"""What every benchmark uses: timed runs of the program, and lines of results."""

import csv
import json
import os
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Optional, Sequence

ROOT = Path(__file__).resolve().parents[2]
CASES = ROOT / "tests" / "reference" / "cases"


@dataclass
class Run:
    """One finished command. Its folder is overwritten by the next."""

    seconds: float
    peak_mib: float
    folder: Path
    output: str
    errors: str
    cpu_seconds: float
    engine: dict[str, Any] = field(default_factory=dict)  # Its run.json, if it has one.

    def json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text())

    def rows(self, name: str) -> list[dict[str, str]]:
        with (self.folder / name).open(newline="") as file:
            return list(csv.DictReader(file))


class Bench:
    def __init__(self, program: Path, scratch: Path, repeats: int, yardstick: Optional[Path]) -> None:
        self.program = program
        self.scratch = scratch
        self.repeats = repeats
        self.yardstick = yardstick
        self.missed = 0

    def write(self, name: str, experiment: object) -> Path:
        """Saves an experiment in the scratch folder. JSON is YAML."""
        path = self.scratch / f"{name}.yaml"
        path.write_text(json.dumps(experiment))
        return path

    def time(self, command: Sequence[object]) -> Run:
        """Runs any command, start-up and output included."""
        with tempfile.TemporaryFile("w+") as output:
            began = time.perf_counter()
            process = subprocess.Popen([str(word) for word in command], stdout=output, stderr=subprocess.PIPE)
            assert process.stderr is not None
            errors = process.stderr.read().decode()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != 0:
                raise RuntimeError(f"{process.args!r} failed:\n{errors}")
            output.seek(0)
            return Run(seconds, usage.ru_maxrss / 1024, self.scratch / "out", output.read(), errors,
                       usage.ru_utime + usage.ru_stime)

    def run(self, experiment: Path, *settings: str, threads: int = 1, flags: Sequence[object] = ()) -> Run:
        """One `trainyard run` without solo runs; each setting is KEY=VALUE."""
        sets = [word for setting in ("output.solo=false", *settings) for word in ("--set", setting)]
        timed = self.time([self.program, "run", experiment, "--out", self.scratch / "out", "--force",
                           "--threads", threads, *sets, *flags])
        timed.engine = timed.json("run.json")
        return timed

    def side_by_side(self, experiment: Path, *settings: str) -> Run:
        """The slower of two separate runs at once. They share nothing, so two threads can hardly do better."""
        benches = [Bench(self.program, self.scratch / side, 1, None) for side in ("left", "right")]
        with ThreadPoolExecutor(2) as pool:
            futures = [pool.submit(bench.run, experiment, *settings) for bench in benches]
        runs: list[Run] = [future.result() for future in futures]
        return max(runs, key=lambda timed: timed.seconds)

    def fastest(self, *commands: Callable[[], Run]) -> list[Run]:
        """Each command's best time. They take turns, so that a change in the machine's load hits all alike."""
        rounds = [[command() for command in commands] for _ in range(self.repeats)]
        return [min((runs[index] for runs in rounds), key=lambda run: run.seconds)
                for index in range(len(commands))]

    def report(self, what: str, value: float, unit: str = "", *, at_least: Optional[float] = None,
               at_most: Optional[float] = None) -> None:
        """Prints a figure, and whether it meets its target if it has one."""
        line = f"  {what:<68} {value:>10,.{2 if abs(value) < 100 else 0}f} {unit:<10}"
        if at_least is not None or at_most is not None:
            met = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
            self.missed += not met
            target = f">= {at_least:g}" if at_least is not None else f"<= {at_most:g}"
            line += f" target {target}: {'met' if met else 'MISSED'}"
        print(line.rstrip(), flush=True)
