"""What a store's size costs. HPCPKG_SIZES gives other sizes than 20, 5,000 and 50,000.

usage: store.py HPCPKG
"""

import json
import os
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Callable, Sequence

from common import Program
from synthetic import add_recipe, make_store

SIZES = [int(each) for each in os.environ.get("HPCPKG_SIZES", "20 5000 50000").split()]
STACKS = (200, 2000)
GENERATIONS = (20, 1000)
QUICK_RUNS = 15


def cpu(program: Program, *words: str, runs: int = 1) -> float:
    results = [program.run(*words) for _ in range(runs)]
    assert all(each.status == 0 for each in results), results[0].err
    return statistics.median(each.cpu for each in results)


def measure(binary: Path, work: Path, count: int) -> dict[str, float]:
    repo = work / "repo"
    program = Program(binary, work, [repo])
    add_recipe(repo, "base")
    add_recipe(repo, "ucx", depends=["base"])
    for i in range(QUICK_RUNS):
        add_recipe(repo, f"new{i}", depends=["ucx"])
        add_recipe(repo, f"above{i}", depends=["p0"])
    tops = make_store(program, repo, count)
    cpu(program, "install", "ucx")
    slow_runs = 3 if count <= 5000 else 1

    def installing(stem: str) -> float:
        return statistics.median(cpu(program, "install", f"{stem}{i}") for i in range(QUICK_RUNS))

    figures = {
        "One more install": installing("new"),
        "The same, on a library that is a 500th of the store": installing("above"),
        "An install with nothing to do": cpu(program, "install", "ucx", runs=QUICK_RUNS),
        **{f"`{words}`": cpu(program, *words.split(), runs=QUICK_RUNS)
           for words in ("location ucx", "find ucx")},
        **{f"`{words}`": cpu(program, *words.split(), runs=slow_runs)
           for words in ("find", "clean", "verify", "module refresh", "gc -y")},
    }
    cpu(program, "uninstall", "-y", "--all", *tops[::2])
    return {**figures, "`gc -y` that removes two in five": cpu(program, "gc", "-y")}


def stack(binary: Path, work: Path, count: int) -> list[str]:
    """So many builds of one package are the worst case for its modules."""
    program, file = Program(binary, work, [work / "repo"]), work / "stack.yaml"
    add_recipe(work / "repo", "base")
    add_recipe(work / "repo", "p", depends=["base"],
               variants={"k": {"values": "any", "default": "a"}})
    file.write_text(json.dumps({"specs": [f"p k=a{i}" for i in range(count)]}))
    cpu(program, "lock", "-f", str(file))
    usages = [program.usage("install", "-f", str(file), "--locked") for _ in range(2)]
    return [f"{seconds:.2f} s, {megabytes:.0f} MB" for seconds, megabytes in usages]


def generations(binary: Path, work: Path, count: int) -> dict[str, float]:
    """A named stack goes back and forth between two locks."""
    program = Program(binary, work, [work / "repo"])
    add_recipe(work / "repo", "base", versions=["1", "2"])
    add_recipe(work / "repo", "p", depends=["base"])
    files = [str(work / f"{version}.yaml") for version in (1, 2)]
    for version, file in enumerate(files, 1):
        Path(file).write_text(json.dumps({"name": "s", "specs": [f"p ^base@{version}"]}))
        cpu(program, "lock", "-f", file)
    deployments = [cpu(program, "install", "-f", files[i % 2], "--locked") for i in range(count)]
    return {"One more generation": statistics.median(deployments[-QUICK_RUNS:]),
            **{f"`{words}`": cpu(program, *words.split(), runs=QUICK_RUNS)
               for words in ("history", "stack list", "rollback -y --stack s")}}


def show_table(titles: list[str], rows: dict[str, list[str]]) -> None:
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    for title, cells in rows.items():
        print(f"| {title} | {' | '.join(cells)} |", flush=True)


def show_times(title: str, counts: Sequence[int], binary: Path,
               one_column: Callable[[Path, Path, int], dict[str, float]]) -> None:
    columns = []
    for count in counts:
        with tempfile.TemporaryDirectory() as work:
            columns.append(one_column(binary, Path(work), count))
    show_table([title, *(f"{count:,}" for count in counts)],
               {row: [f"{each[row] * 1000:,.1f} ms" for each in columns] for row in columns[0]})


def main(binary: Path) -> None:
    show_times("CPU, by the number of installs", SIZES, binary, measure)
    show_times("CPU, by the number of generations", GENERATIONS, binary, generations)
    stacks = []
    for count in STACKS:
        with tempfile.TemporaryDirectory() as work:
            stacks.append(stack(binary, Path(work), count))
    show_table(["A locked stack, by its specs", *(f"{count:,}" for count in STACKS)],
               {title: [each[i] for each in stacks]
                for i, title in enumerate(["Install", "The same again"])})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
