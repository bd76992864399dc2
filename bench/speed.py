"""Real builds beside the same by hand, and again with the compile cache and from a working tree.

usage: HPCPKG_BENCH_STACK=DIR speed.py HPCPKG [ucx] [openmpi]

UCX takes 20 minutes of CPU, and Open MPI an hour.
"""

import json
import os
import re
import resource
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from common import Program
from real import configure, kept_folder, must, phase_times, with_sources
from resolver import show

# A request, what changes one variant of it, and what moves one dependency: its headers stay.
REQUESTS = {
    "ucx": ("ucx@1.13.1", "+thread_multiple", "^rdma-core cflags=-O0"),
    "openmpi": ("openmpi@4.1.4~static", "+sge", "^pmix cflags=-O0"),
}
EDITED = {"ucx": "src/ucp/core/ucp_version.c"}
KEPT_BY_HAND = ("PATH", "CC", "CXX", "FC", "F77", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH")

Times = dict[str, float]  # CPU seconds by phase


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def prepared_source(program: Program, spec: str, to: Path) -> None:
    """As a release's archive is: with a configure script."""
    said = must(program, "install", "--fresh", "--until", "bootstrap", spec).err
    stage = Path(said.rsplit(", in ", 1)[1].strip()).parent
    shutil.rmtree(to, ignore_errors=True)
    shutil.move(stage / "src", to)


def by_hand(plan: dict[str, Any], source: Path) -> Times:
    """With only the recipe's arguments and dependencies."""
    env = {name: plan["env"][name] for name in KEPT_BY_HAND if name in plan["env"]}
    [args] = [step["argv"][2:] for step in plan["steps"]
              if step["kind"] == "run" and step["argv"][0].endswith("/configure")]
    build = source.with_name("by-hand")
    build.mkdir()
    times = {}
    for phase, command in {"configure": [source / "configure", f"--prefix={build}/prefix", *args],
                           "build": ["make", f"-j{len(os.sched_getaffinity(0))}"],
                           "install": ["make", "install"]}.items():
        start = children_cpu()
        subprocess.run(command, cwd=build, env=env, check=True, capture_output=True)
        times[phase] = children_cpu() - start
    shutil.rmtree(build)
    return times


def by_hpcpkg(program: Program, spec: str) -> tuple[Times, str]:
    """Without the bootstrap, which a release does not need; and what `install` said."""
    must(program, "install", "--fresh", "--only", "dependencies", spec)
    run = must(program, "install", "--fresh", spec)
    took = dict(phase_times(must(program, "log", spec).out))
    must(program, "uninstall", "-y", spec)
    times = {phase: took[phase] for phase in ("configure", "build", "install")}
    return {**times, "the rest": run.cpu - sum(times.values()) - took.get("bootstrap", 0)}, run.err


def show_times(what: str, times: Times, plain: Times) -> None:
    phases = ", ".join(f"{phase} {cpu:.0f} s" for phase, cpu in times.items())
    show(what, f"{sum(times.values()) / sum(plain.values()):.2f}, and configure alone "
               f"{times['configure'] / plain['configure']:.2f}: {phases}")


def edit_cpu(program: Program, name: str, source: Path) -> float:
    words = "install", "--source", f"{name}={source}", REQUESTS[name][0]
    must(program, *words)
    with (source / EDITED[name]).open("a") as file:
        file.write("int edited_for_the_benchmark = 1;\n")
    return must(program, *words).cpu


def measure(program: Program, name: str) -> None:
    spec, *changes = REQUESTS[name]
    source = program.work / "source"
    configure(program)
    prepared_source(program, spec, source)
    dry_run = must(program, "install", "--fresh", "--dry-run", "--json", spec)
    plain = by_hand(json.loads(dry_run.out)["plans"][-1], source)
    show_times(f"{name} by hand", plain, plain)
    first, _ = by_hpcpkg(program, spec)
    show_times("a first build", first, plain)
    if name in EDITED:
        edit = edit_cpu(program, name, source)
        show("an edit in a working tree",
             f"{edit:.1f} s, {edit / sum(first.values()):.3f} of a first build")
        must(program, "uninstall", "-y", spec)

    configure(program, compile_cache=True)
    show_times("with an empty compile cache", by_hpcpkg(program, spec)[0], plain)
    for change in changes:
        again, said = by_hpcpkg(program, f"{spec} {change}")
        [hits] = re.findall(r"\d+ hits? in \d+ compilations?", said)
        show_times(f"again with `{change}`; {hits}", again, plain)


def main(binary: Path, names: list[str]) -> None:
    work = kept_folder() / "speed"
    shutil.rmtree(work, ignore_errors=True)
    program = with_sources(binary, work)
    print("| Work | CPU |\n|---|---|")
    for name in names or REQUESTS:
        measure(program, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
