"""`upgrade --relink` at the foot of a long chain of tiny packages, against a short one.

usage: chain.py HPCPKG [SHORT LONG]
"""

import json
import sys
import tempfile
from pathlib import Path

from common import Program
from resolver import show


def write_recipe(repo: Path, i: int, versions: list[str]) -> None:
    below = f"$HPCPKG_DEP_LINK{i - 1}" if i else ""
    step = f'echo "$PREFIX {below}" > "$PREFIX/paths"'
    recipe = {"name": f"link{i}", "versions": versions, "depends": [f"link{i - 1}"] if i else [],
              "build": {"system": "script", "steps": [{"run": step}]}}
    (repo / f"link{i}").mkdir(parents=True, exist_ok=True)
    (repo / f"link{i}/recipe.yaml").write_text(json.dumps(recipe))


def relink(binary: Path, work: Path, length: int) -> tuple[float, float]:
    program = Program(binary, work, [work / "repo"])
    for i in range(length):
        write_recipe(work / "repo", i, ["1.0"])
    installed = program.run("install", f"link{length - 1}")
    assert installed.status == 0, installed.err
    write_recipe(work / "repo", 0, ["1.0", "1.1"])
    usage = program.usage("upgrade", "-y", "--relink", "link0")
    assert program.run("find").out.count("relinked from") == length - 1
    return usage


def main(binary: Path, work: Path, short: int = 30, long: int = 300) -> None:
    print("| Work | CPU and peak memory |\n|---|---|")
    least, megabytes = relink(binary, work / "short", short)
    show(f"`upgrade --relink` on a chain of {short}", f"{least:.1f} s, {megabytes:.0f} MB")
    cpu, megabytes = relink(binary, work / "long", long)
    show(f"On a chain of {long}", f"{cpu:.1f} s, {megabytes:.0f} MB; {cpu / least:.0f} times")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch), *map(int, sys.argv[2:]))
