"""Replays the task graph of a run on imagined cores."""

import csv
import heapq
from collections import deque
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Task:
    seconds: float
    needs: list[int]  # Places in the list of tasks.


def read_tasks(path: Path) -> list[Task]:
    """The file of `trainyard run --task-graph`."""
    with path.open(newline="") as file:
        return [Task(int(row["nanoseconds"]) / 1e9, sorted({int(row[key]) - 1 for key in ("previous", "cause")} - {-1}))
                for row in csv.DictReader(file)]


def replay(tasks: list[Task], cores: int, hand_over: float) -> float:
    """The time that work stealing takes. A core goes on with the first task that it has made ready, or else takes the
    one that has waited longest. A task that another core has made ready costs `hand_over` more."""
    followers: list[list[int]] = [[] for _ in tasks]
    for place, task in enumerate(tasks):
        for needed in task.needs:
            followers[needed].append(place)
    missing = [len(task.needs) for task in tasks]
    waiting = deque(place for place, count in enumerate(missing) if count == 0)
    running: list[tuple[float, int]] = []
    now = 0.0
    while running or waiting:
        while waiting and len(running) < cores:
            place = waiting.popleft()
            heapq.heappush(running, (now + hand_over + tasks[place].seconds, place))
        now, ended = heapq.heappop(running)
        ready = []
        for follower in followers[ended]:
            missing[follower] -= 1
            if missing[follower] == 0:
                ready.append(follower)
        if ready:
            heapq.heappush(running, (now + tasks[ready[0]].seconds, ready[0]))
            waiting.extend(ready[1:])
    return now
