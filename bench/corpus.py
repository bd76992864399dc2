"""Resolves every package of the corpus, validates each answer, and compares with Spack's.

usage: corpus.py HPCPKG [EVERY]    (EVERY: take only each so-many-th name)
"""

import contextlib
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
ALL_TYPES = {"build", "link", "run", "test"}


def load_checker() -> Any:
    loader = importlib.machinery.SourceFileLoader("check", str(DATA / "corpus/check"))
    spec = importlib.util.spec_from_loader("check", loader)
    assert spec
    module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def below(by_hash: dict[str, Any], tops: list[str], types: set[str]) -> list[Any]:
    """Those nodes, and all that they need by such edges, the nearest first."""
    found = list(tops)
    for each in found:
        found += [dep["hash"] for dep in by_hash[each]["deps"]
                  if dep["hash"] not in found and types & set(dep["type"])]
    return [by_hash[each] for each in found]


def seen_from(node: Any, by_hash: dict[str, Any], roots: list[str]) -> Any:
    """The graph with one node of each name, which is the nearest to `node`."""
    nearest: dict[str, Any] = {}
    for each in below(by_hash, [node["hash"]], ALL_TYPES) + list(by_hash.values()):
        nearest.setdefault(each["name"], each)
    return checker.Graph(corpus, {
        "roots": [by_hash[root]["name"] for root in roots],
        "nodes": [{**each, "hash": name, "deps": [{**d, "hash": d["name"]} for d in each["deps"]]}
                  for name, each in nearest.items()]})


def verify(request: str, text: str) -> None:
    """The corpus's validator knows one node of each name. So if there are two of a build tool, it
    judges each node in the graph as that one sees it."""
    answer = json.loads(text)
    nodes, roots = answer["nodes"], answer["roots"]
    if len({node["name"] for node in nodes}) == len(nodes):
        checker.verify(corpus, request, answer)
        return
    by_hash = {node["hash"]: node for node in nodes}
    checker.require(len(below(by_hash, roots, ALL_TYPES)) == len(nodes), "a node is needless")
    meets_request = False
    for node in nodes:
        graph = seen_from(node, by_hash, roots)
        own = graph.nodes[node["name"]]
        graph.check_version_and_variants(own)
        graph.check_dependencies(own)
        graph.check_conflicts_and_requires(own)
        running = below(by_hash, [node["hash"]], {"link", "run"})
        checker.require(len({each["name"] for each in running}) == len(running),
                        f"{node['name']} runs with two copies of a package")
        with contextlib.suppress(checker.Invalid):
            meets_request |= bool(graph.check_request(checker.parse_spec(request)))
    checker.require(meets_request, "the request is not met")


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
