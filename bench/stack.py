"""The real stack: locked, built, pushed, and restored into another root. It takes a CPU hour.

usage: HPCPKG_BENCH_STACK=DIR stack.py HPCPKG

DIR is kept, and a second run there only restores.
"""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import Program
from install import shell_cpu
from real import TOP, kept_folder, must
from resolver import show
from simulation import recorded_builds, seconds_on

ROUNDS = 5


def build(program: Program, work: Path, stack: Path) -> None:
    """Leaves only the stack, its lock, the build's summary, and the cache with its keys."""
    env = {**program.env, "HPCPKG_ROOT": str(program.root)}
    subprocess.run([TOP / "scripts/build-stack"], env=env, check=True, stdout=sys.stderr)
    for path in program.root.glob("fabric.*"):
        shutil.copy(path, work)
    must(program, "cache", "keygen", work / "key")
    must(program, "cache", "push", "--key", work / "key", work / "cache", "-f", stack, "--locked")
    shutil.rmtree(program.root)


def restore(program: Program, stack: Path) -> tuple[float, float]:
    """CPU seconds in all, and those of the recipes' checks."""
    shutil.rmtree(program.root, ignore_errors=True)
    run = must(program, "install", "-f", stack, "--locked", "--cache-only")
    logs = "".join(log.read_text() for log in program.root.glob("opt/*/.hpcpkg/restore.log"))
    return run.cpu, sum(map(float, re.findall(r"^==> the checks took (\S+)", logs, re.M)))


def plain_tar(work: Path) -> float:
    with tempfile.TemporaryDirectory(dir=work) as folder:
        return shell_cpu('for f in ../cache/*.zst; do sha256sum "$f" >/dev/null; tar xf "$f"; done',
                         Path(folder))


def main(binary: Path, work: Path) -> None:
    builder = Program(binary, work / "where-it-is-built", [TOP / "recipes"])
    deployer = Program(binary, work / "deployed", [TOP / "recipes"])
    stack, saved = work / "fabric.yaml", work / "fabric.json"
    if not saved.exists():
        build(builder, work, stack)
    summary, cores = json.loads(saved.read_text()), len(os.sched_getaffinity(0))
    cpu, wall = summary["cpu_seconds"], summary["seconds"]
    (deployer.work / "config.yaml").write_text(json.dumps({
        "repos": [str(TOP / "recipes")], "caches": [{"url": "../cache", "key": "../key.pub"}]}))
    rounds = [(*restore(deployer, stack), plain_tar(work)) for _ in range(ROUNDS)]
    whole, checks, plain = (statistics.median(column) for column in zip(*rounds))
    size = sum(path.stat().st_size for path in work.glob("cache/*.zst")) >> 20
    print(f"| The fabric stack, on {cores} cores | Figure |\n|---|---|")
    show("Source build", f"{cpu:.0f} s of CPU in {wall:.0f} s")
    show("Cores kept busy", f"{100 * cpu / wall / cores:.1f}%")
    builds = recorded_builds(deployer)
    for simulated, widest in (cores, cores), (64, 8), (64, 64):
        show(f"Simulated on {simulated} cores, if a make keeps {widest} busy",
             f"{seconds_on(builds, simulated, widest):.0f} s")
    show(f"Restore of {size} MiB", f"{whole:.2f} s of CPU, of which checks {checks:.2f} s")
    show("Restore over source build", f"{100 * whole / cpu:.2f}%")
    show("Restore without checks, over `sha256sum` and `tar`",
         f"{(whole - checks) / plain:.2f} times {plain:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]), kept_folder())
