"""What `module load` costs with 120 packages, under Environment Modules and Lmod.

usage: loading.py HPCPKG

With $HPCPKG_BENCH_EARLIER, the program of an earlier release, it is timed in the same run.
"""

import json
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from common import Program
from resolver import show

PACKAGES = 120
RUNS = 3
TOP = Path(__file__).resolve().parents[1]
SYSTEMS = {
    "Modules": ("tcl", ["/usr/share/modules", "/usr/share/Modules"]),
    "Lmod": ("lua", ["/usr/share/lmod/lmod", f"{TOP}/build/lmod/usr/share/lmod/lmod"]),
}
LOADS = {
    f"one that needs {PACKAGES - 1}": f"p{PACKAGES - 1}",
    f"{PACKAGES - 1} by name": " ".join(f"p{i}" for i in range(PACKAGES - 1)),
}


def write_recipes(repo: Path) -> None:
    """They are shaped like Python's packages: a few are needed by many, and the last needs all."""
    rng = random.Random(1)
    folder = "lib/python3/site-packages"
    for i in range(PACKAGES):
        some = {int(i * rng.random() ** 5) for _ in range(min(i, 2))}
        below = range(i) if i == PACKAGES - 1 else sorted(some)
        (repo / f"p{i}").mkdir(parents=True)
        (repo / f"p{i}/recipe.yaml").write_text(json.dumps({
            "name": f"p{i}", "versions": ["1.0"], "languages": [],
            "depends": [{"spec": f"p{j}", "type": "run"} for j in below],
            "env": {"run": [{"prepend": "PYTHONPATH", "value": "${prefix}/" + folder}]},
            "build": {"system": "script", "steps": [
                {"run": f'cd "$PREFIX"; mkdir -p bin {folder}; touch {folder}/p{i}.py'}]},
        }))


def load_cpu(init: Path, tree: Path, names: str) -> float:
    """Less that of a shell that loads nothing."""
    def cpu(text: str) -> tuple[float, str]:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        out = subprocess.run(
            ["bash", "-c", f". {init}; module use {tree}; {text}"], capture_output=True, text=True,
            env={"PATH": "/usr/bin:/bin", "HOME": str(tree.parents[2]), "LANG": "C.UTF-8"}).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, out

    loaded, path = cpu(f"module load {names}; echo $PYTHONPATH")
    assert path.count("site-packages") >= PACKAGES - 1, path
    return loaded - cpu("true")[0]


def main(binaries: list[Path], work: Path) -> None:
    write_recipes(work / "repo")
    programs = [Program(each, work / str(i), [work / "repo"]) for i, each in enumerate(binaries)]
    for program in programs:
        result = program.run("install", f"p{PACKAGES - 1}")
        assert result.status == 0, result.err
    for system, (folder, places) in SYSTEMS.items():
        inits = [path for place in places if (path := Path(place) / "init/bash").exists()]
        for title, names in LOADS.items() if inits else []:
            rounds = [[load_cpu(inits[0], each.root / "modules" / folder, names)
                       for each in programs] for _ in range(RUNS)]
            now, *earlier = (float(statistics.median(each)) for each in zip(*rounds))
            show(f"{system}: `module load`, {title}", f"{now * 1000:.0f} ms of CPU" + "".join(
                f", {now / then:.2f} of the earlier {then * 1000:.0f} ms" for then in earlier))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = [sys.argv[1], os.environ.get("HPCPKG_BENCH_EARLIER")]
        main([Path(each) for each in given if each], Path(scratch))
