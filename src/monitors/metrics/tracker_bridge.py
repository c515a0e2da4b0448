"""Passes one run's metrics to the W&B and Comet SDKs. The program runs this text as: python -c TEXT TASK PID

Standard input is a growing file with a JSON object on each line: the trackers' settings, any number of
samples, and last the summary. Complaints go to descriptor 3, one on each line. The task `check` only imports
the SDKs; `track` does the rest.
"""
from __future__ import annotations

import importlib
import inspect
import json
import os
import sys
import time
from typing import Any, Callable, Iterator

Message = dict[str, Any]
COMPLAINTS = 3


class Wandb:
    module = "wandb"
    entry_point = "init"

    def __init__(self, sdk: Any, settings: Message) -> None:
        self.run = sdk.init(**settings)
        self.declared: set[str] = set()

    def log(self, series: str, step: int, values: dict[str, float]) -> None:
        # W&B has one step counter for a run and drops whatever is behind it, so each series brings its own.
        clock = f"{series}/step"
        if series not in self.declared:
            self.declared.add(series)
            self.run.define_metric(clock)
            self.run.define_metric(f"{series}/*", step_metric=clock)
        self.run.log(values | {clock: step})

    def finish(self, summary: dict[str, float], exit_code: int) -> None:
        self.run.summary.update(summary)
        self.run.finish(exit_code=exit_code)


class Comet:
    module = "comet_ml"
    entry_point = "start"

    def __init__(self, sdk: Any, settings: Message) -> None:
        # Early releases know only `project`, which later ones deprecate.
        project = "project_name" if "project_name" in inspect.signature(sdk.start).parameters else "project"
        options = {key: settings[key] for key in ("workspace", "experiment_key", "mode", "online")}
        options[project] = settings["project"]
        self.experiment = sdk.start(api_key=os.environ.get("COMET_API_KEY"), **options)
        if settings["name"] is not None:
            self.experiment.set_name(settings["name"])
        self.interval: int = settings["interval"]
        self.last_sent: dict[str, int] = {}

    def log(self, series: str, step: int, values: dict[str, float]) -> None:
        if series not in self.last_sent or step - self.last_sent[series] >= self.interval:
            self.last_sent[series] = step
            self.experiment.log_metrics(values, step=step)

    def finish(self, summary: dict[str, float], exit_code: int) -> None:
        if summary:
            self.experiment.log_metrics(summary)
        self.experiment.end()


TRACKERS: dict[str, type[Wandb] | type[Comet]] = {"wandb": Wandb, "comet": Comet}


def complain(text: str) -> None:
    for variable in ("COMET_API_KEY", "WANDB_API_KEY"):
        if os.environ.get(variable):
            text = text.replace(os.environ[variable], "***")
    os.write(COMPLAINTS, (" ".join(text.split()) + "\n").encode(errors="replace"))


def has_ended(process: int) -> bool:
    """A zombie has too: whoever should reap it may be waiting for us to close its standard error."""
    try:
        with open(f"/proc/{process}/stat", "rb") as stat:
            return stat.read().rpartition(b") ")[2].startswith(b"Z")
    except OSError:
        return True


def messages(parent: int) -> Iterator[Message]:
    """Follows the input as it grows, in small reads, which show the parent that there is progress."""
    pending = b""
    while True:
        more = os.read(0, 4096)
        if not more:
            if has_ended(parent):
                yield {"summary": {}, "exit_code": 1}
            time.sleep(0.02)
        *lines, pending = (pending + more).split(b"\n")
        yield from map(json.loads, lines)


def load_sdk(name: str) -> Any:
    tracker = TRACKERS[name]
    sdk = importlib.import_module(tracker.module)
    if not hasattr(sdk, tracker.entry_point):
        raise ImportError(f"it is too old to have {tracker.module}.{tracker.entry_point}")
    return sdk


def check(settings: Message) -> int:
    status = 0
    for name in settings:
        try:
            load_sdk(name)
        except Exception as error:
            module = TRACKERS[name].module
            complain(f"{name}.enabled needs the package {module}, which {sys.executable} cannot use "
                     f"({error}): run `{sys.executable} -m pip install --upgrade {module}`")
            status = 1
    return status


def track(settings: Message, incoming: Iterator[Message]) -> int:
    running: dict[str, Wandb | Comet] = {}

    def for_each(names: list[str], action: Callable[[str], None]) -> None:
        for name in names:
            try:
                action(name)
            except (Exception, SystemExit) as error:
                complain(f"{name} failed and gets no more values: {type(error).__name__}: {error}")
                running.pop(name, None)

    def start(name: str) -> None:
        running[name] = TRACKERS[name](load_sdk(name), settings[name])

    for_each(list(settings), start)
    for message in incoming:
        if "summary" in message:
            for_each(list(running), lambda name: running[name].finish(**message))
            break
        series = message["series"]
        values = {f"{series}/{metric}": value for metric, value in message["values"].items()}
        for_each(list(running), lambda name: running[name].log(series, message["step"], values))
    return 0


def main(task: str, parent: str) -> int:
    # The working directory often holds W&B's folder of runs, which would pass for its package.
    sys.path[:] = [folder for folder in sys.path if folder]
    incoming = messages(int(parent))
    settings = next(incoming)
    return check(settings) if task == "check" else track(settings, incoming)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
