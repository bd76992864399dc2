"""Pushing to a registry and to S3, and restoring from them, beside a folder.

usage: [HPCPKG_BENCH_STACK=DIR] remote.py HPCPKG

It moves twenty packages that each hold a copy of hpcpkg, and the real stack if stack.py has run in
DIR. The servers run on this machine, and take their share of its CPU.
"""

import json
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import servers
from common import Program, Run
from real import TOP
from store import show_table
from synthetic import add_recipe

ROUNDS = 5
ARCHIVES = ((1, 16), (16, 16), (1, 256))  # files, and the MiB of each
KINDS = ("Folder", "Registry", "S3")


def succeed(program: Program, *words: str | Path) -> Run:
    run = program.run(*map(str, words))
    assert run.status == 0, run.err
    return run


class Sites:
    """A root to push from, one to restore into, and the servers between them."""

    def __init__(self, binary: Path, work: Path, repo: Path, oci: int, s3: int) -> None:
        self.repo, self.oci, self.count = repo, oci, 0
        self.scratch = Path(tempfile.mkdtemp())
        self.source, self.target = (Program(binary, work / name, [repo])
                                    for name in ("pushed-from", "restored"))
        for program in self.source, self.target:
            shutil.rmtree(program.root, ignore_errors=True)
            program.env.update(servers.REGISTRY_LOGIN, **servers.S3_LOGIN, no_proxy="127.0.0.1",
                               AWS_ENDPOINT_URL=f"http://127.0.0.1:{s3}", AWS_SESSION_TOKEN="")
        self.key = self.scratch / "key"
        succeed(self.source, "cache", "keygen", self.key)

    def use(self, program: Program, url: str | Path, key: Path) -> None:
        (program.work / "config.yaml").write_text(json.dumps({
            "repos": [str(self.repo)], "caches": [{"url": str(url), "key": f"{key}.pub"}]}))

    def round_trip(self, kind: str, words: list[str]) -> tuple[list[str], list[str]]:
        """The commands that fill a new cache, and an empty root from it."""
        self.count += 1
        url = {"Folder": f"{self.scratch}/c{self.count}",
               "Registry": f"oci://127.0.0.1:{self.oci}/c{self.count}",
               "S3": f"s3://{servers.BUCKET}/c{self.count}"}[kind]
        self.use(self.target, url, self.key)
        shutil.rmtree(self.target.root, ignore_errors=True)
        return (["cache", "push", "--key", str(self.key), url, *words],
                ["install", "--cache-only", *words])


def show_times(sites: Sites, title: str, words: list[str]) -> None:
    runs: dict[str, list[tuple[Run, Run]]] = {kind: [] for kind in KINDS}
    for kind in KINDS * ROUNDS:
        push, restore = sites.round_trip(kind, words)
        runs[kind].append((succeed(sites.source, *push), succeed(sites.target, *restore)))
    measures: dict[str, Callable[[Run, Run], float]] = {
        "Push": lambda push, _: push.wall,
        "Restore": lambda _, restore: restore.wall,
        "Both": lambda push, restore: push.wall + restore.wall,
        "Both, hpcpkg's CPU": lambda push, restore: push.cpu + restore.cpu}
    rows = {}
    for name, measure in measures.items():
        seconds = [statistics.median(measure(*pair) for pair in runs[kind]) for kind in KINDS]
        rows[name] = [f"{each:.2f} s ({each / seconds[0]:.2f})" for each in seconds]
    show_table([title, *KINDS], rows)


def show_memory(sites: Sites) -> None:
    rows: dict[str, list[str]] = {}
    for count, size in ARCHIVES:
        name = f"noise{count}x{size}"
        add_recipe(sites.repo, name, build=steps(
            f'head -c {count * size}M /dev/urandom | split -b {size}M - "$PREFIX/"'))
        succeed(sites.source, "install", name)
        for kind in KINDS:
            for verb, program, words in zip(("Push", "Restore"), (sites.source, sites.target),
                                            sites.round_trip(kind, [name])):
                rows.setdefault(f"{verb} of one archive of {count} × {size} MiB", []).append(
                    f"{program.peak_megabytes(*words):.0f} MB")
    show_table(["Peak memory", *KINDS], rows)


def steps(command: str) -> dict[str, object]:
    return {"system": "script", "steps": [{"run": command}]}


def stand_in(sites: Sites, binary: Path) -> list[str]:
    names = [f"p{i}" for i in range(20)]
    for name in names:
        add_recipe(sites.repo, name, build=steps(f'tar -cf "$PREFIX/copy.tar" {binary.resolve()}'))
    succeed(sites.source, "install", *names)
    return names


def real_stack(sites: Sites, kept: Path) -> list[str]:
    words = ["-f", str(kept / "fabric.yaml"), "--locked"]
    sites.use(sites.source, kept / "cache", kept / "key")
    succeed(sites.source, "install", "--cache-only", *words)
    return words


def main(binary: Path, work: Path) -> None:
    kept = Path(os.environ.get("HPCPKG_BENCH_STACK") or work).resolve()
    for name in "registry", "minio", "repo":
        (work / name).mkdir()
    tempfile.tempdir = str(work)
    with servers.registry(work / "registry") as oci, servers.minio(work / "minio") as s3:
        if (kept / "fabric.lock").exists():
            sites = Sites(binary, kept, TOP / "recipes", oci, s3)
            show_times(sites, "The fabric stack", real_stack(sites, kept))
        sites = Sites(binary, work, work / "repo", oci, s3)
        show_times(sites, "Twenty small packages", stand_in(sites, binary))
        show_memory(sites)


if __name__ == "__main__":
    if not (servers.REGISTRY.exists() and servers.MINIO.exists()):
        print("remote.py needs the servers that scripts/test unpacks")
        sys.exit()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
