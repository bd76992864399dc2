"""How long a root's installs would take to build on more cores, by the times in their logs.

Only `make` and its like use more than one core, and they are taken to use all that they get, up to
a given number. Real ones lose time between folders, so each answer is a lower limit.
"""

import json
from pathlib import Path
from typing import NamedTuple

from common import Program
from real import must, phase_times


class Phase(NamedTuple):
    cpu: float
    parallel: bool


class Build(NamedTuple):
    needs: set[str]
    phases: list[Phase]


def phases_of(meta: Path) -> list[Phase]:
    serial = any("parallel: false" in path.read_text() for path in meta.glob("recipe/*/*.yaml"))
    log = (meta / "build.log").read_text(errors="replace")
    return [Phase(cpu, name == "build" and not serial) for name, cpu in phase_times(log)]


def recorded_builds(program: Program) -> dict[str, Build]:
    nodes = json.loads(must(program, "find", "--json").out)["nodes"]
    return {node["hash"]: Build(
        {edge["hash"] for edge in node["deps"] + node.get("built_with", [])},
        phases_of(Path(node["prefix"]) / ".hpcpkg"))
        for node in nodes if node["status"] == "installed"}


def shares(wanted: dict[str, float], cores: float) -> dict[str, float]:
    """Equal shares, but none gets more than it wants."""
    given: dict[str, float] = {}
    for key in sorted(wanted, key=lambda key: wanted[key]):
        given[key] = min(wanted[key], cores / (len(wanted) - len(given)))
        cores -= given[key]
    return given


def seconds_on(builds: dict[str, Build], cores: int, widest_make: int) -> float:
    left = {key: list(build.phases) for key, build in builds.items() if build.phases}
    clock = 0.0
    while left:
        speeds = shares({key: widest_make if phases[0].parallel else 1
                         for key, phases in left.items() if builds[key].needs.isdisjoint(left)},
                        cores)
        step = min(left[key][0].cpu / speed for key, speed in speeds.items())
        clock += step
        for key, speed in speeds.items():
            phase = left[key].pop(0)
            if phase.cpu / speed > step:
                left[key].insert(0, phase._replace(cpu=phase.cpu - step * speed))
            elif not left[key]:
                del left[key]
    return clock
