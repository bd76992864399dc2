"""Resolves every package of the corpus, validates each answer, and compares with Spack's.

usage: corpus.py HPCPKG [EVERY]    (EVERY: take only each so-many-th name)
"""

import importlib.machinery
import importlib.util
import json
import multiprocessing
import random
import statistics
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import DATA, Program, unpack_corpus

LONGEST_PROOF = 15


def load_checker() -> Any:
    loader = importlib.machinery.SourceFileLoader("check", str(DATA / "corpus/check"))
    spec = importlib.util.spec_from_loader("check", loader)
    assert spec
    module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def verify(request: str, text: str) -> None:
    """The corpus's validator knows one node of each name, so two of a build tool are beyond it."""
    answer = json.loads(text)
    if len({node["name"] for node in answer["nodes"]}) == len(answer["nodes"]):
        checker.verify(corpus, request, answer)
    else:
        print(f"not validated, since it has two versions of a build tool: {request}")


def try_request(request: str) -> tuple[int, float, str]:
    """The exit status, the CPU time, and what is wrong with the outcome."""
    run = program.run("spec", "--json", request)
    problem = ""
    if run.status == 0:
        try:
            verify(request, run.out)
        except checker.Invalid as error:
            problem = f"invalid answer: {error}"
    elif run.status != 3 or len(run.err.splitlines()) > LONGEST_PROOF:
        problem = f"exit {run.status}: {run.err}"
    return run.status, run.cpu, problem


def try_all(title: str, requests: list[str], unsolved: list[str]) -> int:
    with multiprocessing.get_context("fork").Pool() as pool:
        results = pool.map(try_request, requests, 16)
    problems = [f"{r}: {problem}" for r, (_, _, problem) in zip(requests, results) if problem]
    times = [cpu * 1000 for _, cpu, _ in results]
    solved = sum(status == 0 for status, _, _ in results)
    unsolved += [request for request, (status, _, _) in zip(requests, results) if status]
    print(
        f"{title}: {solved} of {len(requests)} solve, {len(problems)} wrong; CPU ms: median "
        f"{statistics.median(times):.0f}, most {max(times):.0f} "
        f"({requests[times.index(max(times))]})",
        *problems,
        sep="\n",
    )
    return len(problems)


def compare_with_spack() -> int:
    rows = [json.loads(line) for line in (DATA / "spack-answers.jsonl").open()]
    verdicts = common = same = wrong = 0
    for row in rows:
        run = program.run("spec", "--json", row["spec"])
        if (run.status == 0) != row["solvable"]:
            wrong += "needs_two_versions_of_a_build_tool" not in row
            print(f"another verdict than Spack's: {row['spec']}")
            continue
        verdicts += 1
        if run.status == 0:
            verify(row["spec"], run.out)
            ours = {node["name"]: node["version"] for node in json.loads(run.out)["nodes"]}
            shared = [node for node in row["nodes"] if node["name"] in ours]
            common += len(shared)
            same += sum(ours[node["name"]] == node["version"] for node in shared)
    print(
        f"Against Spack: the same verdict on {verdicts} of {len(rows)} requests, the same version "
        f"on {same} of {common} common nodes ({100 * same / common:.1f}%)"
    )
    return wrong + (same < 0.98 * common)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        repo = Path(scratch, "repo")
        if not unpack_corpus(repo):
            sys.exit(f"there is no corpus in {DATA}; set HPCPKG_DATA")
        checker = load_checker()
        corpus = checker.Corpus()
        program = Program(Path(sys.argv[1]), Path(scratch), [repo])
        names = corpus.names()
        rng = random.Random(1)
        pairs = [f"{rng.choice(names)} ^{rng.choice(names)}" for _ in range(150)]
        failures = compare_with_spack()
        left: list[str] = []
        every = int(sys.argv[2]) if len(sys.argv) > 2 else 1
        failures += try_all("Each name", names[::every], left)
        failures += try_all("A name and a random ^name", pairs, [])
        for path in repo.glob("*/recipe.yaml"):
            if "sticky: true" in (text := path.read_text()):
                path.write_text(text.replace("sticky: true", "sticky: false"))
        failures += try_all("The names left, if no variant were sticky", left, [])
        sys.exit(failures > 0)
