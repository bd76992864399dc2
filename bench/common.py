"""What the benchmarks share: timing a whole process, and a repository to run it on."""

import json
import os
import random
import statistics
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

DATA = Path(os.environ.get("HPCPKG_DATA", Path(__file__).resolve().parents[2] / "shared/data"))


class Run(NamedTuple):
    status: int
    out: str
    err: str
    cpu: float
    wall: float


class Program:
    """hpcpkg with a root, a cache and a configuration of its own under `work`."""

    def __init__(self, binary: Path, work: Path, repos: list[Path]) -> None:
        work.mkdir(parents=True, exist_ok=True)
        self.work = work
        self.root = (work / "root").resolve()
        config = work / "config.yaml"
        config.write_text(json.dumps({"repos": [str(repo) for repo in repos]}))
        self.argv = [str(binary.resolve()), "--root", str(self.root), "--config", str(config)]
        self.env = {**os.environ, "XDG_CACHE_HOME": str(work / "cache")}

    def run(self, *words: str) -> Run:
        """CPU time is user plus system, for the whole process and its children."""
        with open(self.work / f"err-{os.getpid()}", "w+") as err:
            started = time.perf_counter()
            child = subprocess.Popen(
                [*self.argv, *words], env=self.env, stdout=subprocess.PIPE, stderr=err, text=True
            )
            assert child.stdout
            with child.stdout:
                out = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
            wall = time.perf_counter() - started
            child.returncode = os.waitstatus_to_exitcode(status)
            err.seek(0)
            return Run(child.returncode, out, err.read(), usage.ru_utime + usage.ru_stime, wall)

    def median(self, *words: str, runs: int = 5) -> Run:
        results = [self.run(*words) for _ in range(runs)]
        return results[0]._replace(
            cpu=statistics.median(r.cpu for r in results),
            wall=statistics.median(r.wall for r in results),
        )

    def usage(self, *words: str) -> tuple[float, float]:
        """CPU seconds and peak megabytes, by GNU time: our own child would inherit our peak."""
        command = ["time", "-f", "%U %S %M", *self.argv, *words]
        result = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert result.returncode in (0, 3), result.stderr
        user, system, kilobytes = map(float, result.stderr.split()[-3:])
        return user + system, kilobytes / 1024

    def peak_megabytes(self, *words: str) -> float:
        return self.usage(*words)[1]


def unpack_corpus(repo: Path) -> bool:
    """False if the corpus is not on this machine."""
    if not (DATA / "corpus/unpack").exists():
        return False
    subprocess.run([str(DATA / "corpus/unpack"), str(repo)], check=True)
    return True


def generate_repo(repo: Path, stem: str, count: int) -> None:
    """Recipes shaped like the corpus: a few popular libraries below many leaves."""
    rng = random.Random(1)
    for i in range(count):
        below = sorted({int(i * rng.random() ** 5) for _ in range(min(i, 6))})
        recipe = {
            "name": f"{stem}{i}",
            "versions": [{"version": f"{n}.0"} for n in range(1, 6)],
            "variants": {f"v{n}": {"default": n == 0} for n in range(3)},
            "depends": [
                {"spec": f"{stem}{j}@{rng.randint(1, 4)}:", "when": f"@2: +v{rng.randrange(3)}"}
                for j in below
            ],
        }
        (repo / f"{stem}{i}").mkdir(parents=True)
        (repo / f"{stem}{i}/recipe.yaml").write_text(json.dumps(recipe, indent=1))
