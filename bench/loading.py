"""What `module load` costs with 120 packages, under Environment Modules and Lmod.

usage: loading.py HPCPKG

With $HPCPKG_BENCH_EARLIER, the program of an earlier release, it is timed in the same run. So are
the floors: modulefiles that are empty, and plain ones that only set the same variables as ours.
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
PYTHON_FOLDER = "lib/python3/site-packages"
BY_NAME = " ".join(f"p{i}" for i in range(PACKAGES - 1))
TOP = Path(__file__).resolve().parents[1]
SYSTEMS = {
    "Modules": ("tcl", ["/usr/share/modules", "/usr/share/Modules"]),
    "Lmod": ("lua", ["/usr/share/lmod/lmod", f"{TOP}/build/lmod/usr/share/lmod/lmod"]),
}
LOADS = {
    f"one that needs {PACKAGES - 1}": f"p{PACKAGES - 1}",
    f"{PACKAGES - 1} by name": BY_NAME,
}


def write_recipes(repo: Path) -> None:
    """They are shaped like Python's packages: a few are needed by many, and the last needs all."""
    rng = random.Random(1)
    folder = PYTHON_FOLDER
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


def write_floor(tree: Path, root: Path, is_empty: bool) -> None:
    for prefix in (root / "opt").iterdir():
        name = prefix.name.split("-")[0]
        paths = {"PATH": "/bin", "CMAKE_PREFIX_PATH": "", "PYTHONPATH": f"/{PYTHON_FOLDER}"}
        changes = [("prepend-path", key, f"{prefix}{end}") for key, end in paths.items()]
        changes += [("setenv", f"{name.upper()}_{key}", f"{prefix}{end}")
                    for key, end in {"DIR": "", "BIN": "/bin", "LIB": "/lib"}.items()]
        is_lua = tree.name == "lua"
        lines = [f'{verb.replace("-", "_")}("{key}", "{value}")' if is_lua
                 else f"{verb} {key} {value}" for verb, key, value in changes if not is_empty]
        (tree / name).mkdir(parents=True)
        (tree / name / ("1.0.lua" if is_lua else "1.0")).write_text(
            "\n".join(["--" if is_lua else "#%Module", *lines, ""]))


def load_cpu(init: Path, tree: Path, names: str) -> float:
    """Less that of a shell that loads nothing."""
    def cpu(text: str) -> tuple[float, str]:
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        out = subprocess.run(
            ["bash", "-c", f". {init}; module use {tree}; {text}"], capture_output=True, text=True,
            env={"PATH": "/usr/bin:/bin", "HOME": str(tree.parents[2]), "LANG": "C.UTF-8"}).stdout
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, out

    loaded, said = cpu(f"module load {names}; echo $PYTHONPATH; echo $LOADEDMODULES")
    assert any(line.count(":") >= PACKAGES - 2 for line in said.splitlines()), said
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
        for title in ("empty", "plain") if inits else []:
            tree = work / title / "modules" / folder
            write_floor(tree, programs[0].root, title == "empty")
            floor = statistics.median(load_cpu(inits[0], tree, BY_NAME) for _ in range(RUNS))
            show(f"{system}: the same with {title} modulefiles", f"{floor * 1000:.0f} ms of CPU")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        given = [sys.argv[1], os.environ.get("HPCPKG_BENCH_EARLIER")]
        main([Path(each) for each in given if each], Path(scratch))
