"""Real builds beside the same by hand, and again with the compile cache and from a working tree.

usage: HPCPKG_BENCH_STACK=DIR speed.py HPCPKG [ucx] [openmpi]

UCX takes a quarter of a CPU hour, and Open MPI over an hour.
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
from real import configure, kept_folder, must, with_sources
from resolver import show

# A request, the same with one variant changed, and a source for a developer to edit.
REQUESTS = {
    "ucx": ("ucx@1.13.1", "ucx@1.13.1+thread_multiple", "src/ucp/core/ucp_version.c"),
    "openmpi": ("openmpi@4.1.4~static", "openmpi@4.1.4~static+sge", "ompi/mpi/c/barrier.c"),
}
KEPT_BY_HAND = ("PATH", "CC", "CXX", "FC", "F77", "CPPFLAGS", "LDFLAGS", "PKG_CONFIG_PATH")


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def prepared_source(program: Program, spec: str, to: Path) -> None:
    """As a release's archive is: with a configure script."""
    said = must(program, "install", "--fresh", "--until", "bootstrap", spec).err
    stage = Path(said.rsplit(", in ", 1)[1].strip()).parent
    shutil.rmtree(to, ignore_errors=True)
    shutil.move(stage / "src", to)


def by_hand(plan: dict[str, Any], source: Path) -> tuple[float, float]:
    """CPU seconds of configure, and of all, with only the recipe's arguments and dependencies."""
    env = {name: plan["env"][name] for name in KEPT_BY_HAND if name in plan["env"]}
    [args] = [step["argv"][2:] for step in plan["steps"]
              if step["kind"] == "run" and step["argv"][0].endswith("/configure")]
    build = source.with_name("by-hand")
    build.mkdir()
    start, times = children_cpu(), []
    for command in ([source / "configure", f"--prefix={build}/prefix", *args],
                    ["make", f"-j{len(os.sched_getaffinity(0))}"], ["make", "install"]):
        subprocess.run(command, cwd=build, env=env, check=True, capture_output=True)
        times.append(children_cpu() - start)
    shutil.rmtree(build)
    return times[0], times[-1]


def by_hpcpkg(program: Program, spec: str) -> tuple[float, float, str]:
    """The same, without the bootstrap that a release does not need; and what `install` said."""
    run = must(program, "install", "--fresh", spec)
    log = must(program, "log", spec).out
    took = {phase: float(cpu) for phase, cpu in
            re.findall(r"^==> (\w+) took [\d.]+ s, and ([\d.]+) s of CPU", log, re.M)}
    must(program, "uninstall", "-y", spec)
    return took["configure"], run.cpu - took.get("bootstrap", 0), run.err


def measure(program: Program, name: str) -> None:
    spec, changed, edited = REQUESTS[name]
    source = program.work / "source"
    configure(program)
    prepared_source(program, spec, source)
    dry_run = must(program, "install", "--fresh", "--dry-run", "--json", spec)
    plan = json.loads(dry_run.out)["plans"][-1]
    plain_configure, plain = by_hand(plan, source)
    show(f"{name} by hand", f"{plain:.0f} s, of which configure {plain_configure:.0f} s")
    own_configure, own, _ = by_hpcpkg(program, spec)
    show("a first build",
         f"{own / plain:.2f} of that; configure {own_configure / plain_configure:.2f}")

    configure(program, compile_cache=True)
    show("with an empty compile cache", f"{by_hpcpkg(program, spec)[1] / plain:.2f}")
    _, again, said = by_hpcpkg(program, changed)
    [hits] = re.findall(r"\d+ hits? in \d+ compilations?", said)
    show("again, with one variant changed", f"{again / plain:.2f}; {hits}")

    must(program, "install", "--source", f"{name}={source}", spec)
    with (source / edited).open("a") as file:
        file.write("int edited_for_the_benchmark = 1;\n")
    edit = must(program, "install", "--source", f"{name}={source}", spec).cpu
    show("an edit in a working tree", f"{edit:.1f} s, {edit / own:.3f} of a first build")


def main(binary: Path, names: list[str]) -> None:
    work = kept_folder() / "speed"
    shutil.rmtree(work, ignore_errors=True)
    program = with_sources(binary, work)
    print("| Work | CPU |\n|---|---|")
    for name in names or REQUESTS:
        measure(program, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
