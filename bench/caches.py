"""What a large stack or store costs to push and to restore. HPCPKG_SIZES is as for store.py.

usage: caches.py HPCPKG
"""

import json
import sys
import tempfile
from pathlib import Path

from common import Program
from store import SIZES, STACKS, cpu, show_table
from synthetic import add_recipe, make_store


def cost(program: Program, *words: str) -> str:
    seconds, megabytes = program.usage(*words)
    return f"{seconds:.2f} s, {megabytes:.0f} MB"


def push_words(program: Program) -> list[str]:
    key = str(program.work / "key")
    cpu(program, "cache", "keygen", key)
    return ["cache", "push", "--key", key, str(program.work / "binaries")]


def two_sites(binary: Path, work: Path) -> tuple[Program, Program]:
    repo = work / "repo"
    builder, deployer = (Program(binary, work / name, [repo]) for name in ("builder", "site"))
    (deployer.work / "config.yaml").write_text(json.dumps({
        "repos": [str(repo)],
        "caches": [{"url": "../builder/binaries", "key": "../builder/key.pub"}]}))
    return builder, deployer


def large_files(binary: Path, work: Path, megabytes: int) -> dict[str, str]:
    builder, deployer = two_sites(binary, work)
    fillers = {"binary": "cat /dev/zero", "text": "yes"}
    for name, filler in fillers.items():
        step = f'{{ {filler} | head -c {megabytes}M || :; echo "$PREFIX"; }} > "$PREFIX/file"'
        add_recipe(work / "repo", name, build={"system": "script", "steps": [{"run": step}]})
    cpu(builder, "install", *fillers)
    cpu(builder, *push_words(builder), *fillers)
    return {f"Restore, {name}": cost(deployer, "install", "--cache-only", name) for name in fillers}


def stack(binary: Path, work: Path, count: int) -> dict[str, str]:
    repo, file = work / "repo", work / "stack.yaml"
    builder, deployer = two_sites(binary, work)
    add_recipe(repo, "base")
    for i in range(count):
        add_recipe(repo, f"p{i}", depends=["base"])
    file.write_text(json.dumps({"specs": [f"p{i}" for i in range(count)]}))
    cpu(builder, "lock", "-f", str(file))
    locked, push = ["-f", str(file), "--locked"], push_words(builder)
    return {"Install": cost(builder, "install", *locked),
            "Push": cost(builder, *push, *locked),
            "Restore": cost(deployer, "install", "--cache-only", *locked)}


def store(binary: Path, work: Path, count: int) -> dict[str, str]:
    program = Program(binary, work, [work / "repo"])
    tops, push = make_store(program, work / "repo", count), push_words(program)
    return {"Push": cost(program, *push, *tops), "The same again": cost(program, *push, *tops)}


def main(binary: Path) -> None:
    for title, measure, sizes in (("A locked stack, by its specs", stack, list(STACKS)),
                                  ("A whole store, by its installs", store, SIZES),
                                  ("A file that holds a path, by its MiB", large_files, [16, 256])):
        columns = []
        for count in sizes:
            with tempfile.TemporaryDirectory() as work:
                columns.append(measure(binary, Path(work), count))
        show_table([title, *(f"{count:,}" for count in sizes)],
                   {row: [each[row] for each in columns] for row in columns[0]})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
