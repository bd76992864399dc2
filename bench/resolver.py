"""The resolver's figures: on the corpus if it is here, else on a generated repository.

usage: resolver.py HPCPKG
"""

import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import DATA, Program, generate_repo, unpack_corpus
from synthetic import fill_store

CORPUS_SIZE = 8305
HARD = ["hdf5~mpi ^mpich", "zlib ^mpich", "gloo ^ucx", "openmpi@5: ^pmix@:3", "py-torch",
        "xsdk ^magma@2.8.0 ^cuda@11 ^hip"]


def show(work: str, figure: str) -> None:
    print(f"| {work} | {figure} |", flush=True)


def show_time(program: Program, *words: str, title: str = "") -> None:
    run = program.median(*words)
    assert run.status in (0, 3), run.err
    figure = f"{run.cpu * 1000:.0f} ms, {program.peak_megabytes(*words):.0f} MB"
    show(title or f"`{' '.join(words)}`", figure)


def show_first_run(program: Program, request: str, title: str) -> None:
    time.sleep(0.1)  # files that have only just changed are not cached
    shutil.rmtree(program.work / "cache", ignore_errors=True)
    show(title, f"{program.run('spec', request).cpu:.2f} s")


def compare_with_spack(program: Program) -> None:
    rows = [json.loads(line) for line in (DATA / "spack-answers.jsonl").open()]
    ratios = [row["cpu_s"] / program.median("spec", row["spec"]).cpu for row in rows]
    figure = f"median {statistics.median(ratios):.0f}, least {min(ratios):.0f}"
    show(f"Spack's CPU time over ours, {len(rows)} requests", figure)


def main(binary: Path, work: Path) -> None:
    repo, unrelated = work / "repo", work / "unrelated"
    program = Program(binary, work / "plain", [repo])
    real = unpack_corpus(repo)
    if not real:
        generate_repo(repo, "p", CORPUS_SIZE)
    request = "ucx+verbs~cuda" if real else f"p{CORPUS_SIZE - 1}+v1+v2"
    hard = HARD if real else [f"{request} ^p{CORPUS_SIZE // 2}"]
    print(f"| Work on {'the corpus' if real else 'generated recipes'} | CPU, memory |\n|---|---|")
    show_first_run(program, request, "First run, building the index")
    for each in [request, *hard]:
        show_time(program, "spec", each)
    if real:
        compare_with_spack(program)

    generate_repo(unrelated, "u", 9 * CORPUS_SIZE)
    larger = Program(binary, work / "larger", [repo, unrelated])
    show_first_run(larger, request, "Ten times the recipes: first run")
    for each in (request, hard[0]):
        show_time(larger, "spec", each, title=f"Ten times the recipes: `spec {each}`")

    for count in (500, 5000):
        shutil.rmtree(program.root, ignore_errors=True)
        fill_store(program, request, count)
        show_time(program, "spec", request, title=f"{count} installs to reuse: `spec {request}`")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
