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


def stack(binary: Path, work: Path, count: int) -> dict[str, str]:
    repo, file = work / "repo", work / "stack.yaml"
    builder, deployer = (Program(binary, work / name, [repo]) for name in ("builder", "site"))
    add_recipe(repo, "base")
    for i in range(count):
        add_recipe(repo, f"p{i}", depends=["base"])
    file.write_text(json.dumps({"specs": [f"p{i}" for i in range(count)]}))
    (deployer.work / "config.yaml").write_text(json.dumps({
        "repos": [str(repo)],
        "caches": [{"url": "../builder/binaries", "key": "../builder/key.pub"}]}))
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
                                  ("A whole store, by its installs", store, SIZES)):
        columns = []
        for count in sizes:
            with tempfile.TemporaryDirectory() as work:
                columns.append(measure(binary, Path(work), count))
        show_table([title, *(f"{count:,}" for count in sizes)],
                   {row: [each[row] for each in columns] for row in columns[0]})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
