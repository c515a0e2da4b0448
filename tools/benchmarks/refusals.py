"""Input past a limit is refused within a second and 1 GiB: the cases of tests/end_to_end/test_limits.py."""

import re

from .harness import ROOT, Bench


def run(bench: Bench) -> None:
    done = bench.time(["env", f"TRAINYARD={bench.program}", "/usr/bin/python3", "-m", "pytest", "-qs",
                       "-p", "no:cacheprovider", ROOT / "tests" / "end_to_end" / "test_limits.py"])
    costs = re.findall(r"^\.? (.+): ([\d.]+) s of processor time, (\d+) MiB$", done.output, re.MULTILINE)
    for name, seconds, peak in costs:
        bench.report(f"{name}, in {peak} MiB", float(seconds), "s", at_most=1)
    bench.report("the most memory", max(int(peak) for _, _, peak in costs), "MiB", at_most=1024)
