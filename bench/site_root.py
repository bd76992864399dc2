"""A root as a site has it after some years, of any size.

Two named stacks have the same packages, in the versions 1.0 and 2.0. Most are libraries, of which
a few are needed by many. `net` is below a fifth of them, `app` needs three packages whatever the
size, `deep` stands on a chain, and `wide` needs two in five. All other installs are earlier builds
of the older stack's packages. There are also generations, a view, a cache and advisories.
"""

import hashlib
import json
import random
import tarfile
from pathlib import Path
from typing import Any

from advisories import record
from common import Program, Run
from synthetic import add_copies, add_recipe, graph_of

MOST_LIBRARIES = 244
DEFAULT_STACK, OLD_STACK = "2027a", "2026a"


def dependencies(libraries: int) -> dict[str, list[str]]:
    rng, names = random.Random(1), [f"p{i}" for i in range(libraries)]
    chain = names[-(libraries // 8 + 1):]
    needs: dict[str, list[str]] = {"base": [], "net": ["base"], "ompi": ["net"], "app": ["ompi"]}
    for i, name in enumerate(names):
        below = {names[int(i * rng.random() ** 4)] for _ in range(min(i, 3))}
        needs[name] = ["base", *sorted(below)]
        if i > libraries // 4 and i % 10 == 0:
            needs[name].append("ompi")
    for below_it, name in zip(chain, chain[1:]):
        needs[name] = sorted({*needs[name], below_it})
    needs["deep"] = chain[-1:]
    needs["wide"] = ["app"] + rng.sample(names, libraries * 2 // 5)
    return needs


class Site(Program):
    def __init__(self, binary: Path, work: Path, installs: int) -> None:
        super().__init__(binary, work, [work / "repo"])
        self.needs = dependencies(min(MOST_LIBRARIES, installs // 7))
        needed = {name for below in self.needs.values() for name in below}
        self.tops = sorted({*self.needs} - needed | {"app"})
        self.write_recipes(["1.0", "2.0"])
        self.deploy(DEFAULT_STACK, "2")
        old = self.deploy(OLD_STACK, "1")
        add_copies(self, old, installs // len(self.needs) - 2, [f"{top}@1" for top in self.tops])
        for _ in range(installs // 200 + 1):
            self.deploy(DEFAULT_STACK, "2", "extra")
            self.deploy(DEFAULT_STACK, "2")
        self.ok("install", "own")
        self.ok("view", str(work / "view"), "--stack", DEFAULT_STACK)
        self.fill_cache()
        self.write_recipes(["1.0", "2.0", "2.1"])
        self.write_inputs()
        self.ok("advisories", "import", str(work / "feed.json"))

    def ok(self, *words: str) -> Run:
        run = self.run(*words)
        assert run.status == 0, (words, run.out[-1000:], run.err[-1000:])
        return run

    def write_json(self, name: str, value: Any) -> str:
        (self.work / name).write_text(json.dumps(value))
        return str(self.work / name)

    def archive(self, name: str) -> Path:
        path = self.work / f"{name}.tar.gz"
        if not path.exists():
            with tarfile.open(path, "w:gz") as tar:
                tar.addfile(tarfile.TarInfo(f"{name}/Makefile"))
        return path

    def write_recipes(self, versions_of_net: list[str]) -> None:
        archives = {each: self.archive(f"net-{each}") for each in versions_of_net}
        own: dict[str, dict[str, Any]] = {
            "net": {"url": f"file://{self.work}/net-${{version}}.tar.gz",
                    "versions": [{"version": each,
                                  "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
                                 for each, path in archives.items()],
                    "advisories": [{"id": "net-1", "when": "@:1", "severity": "high",
                                    "summary": "It loses messages"}]},
            "ompi": {"provides": ["mpi"]}}
        for name, below in self.needs.items():
            keys: dict[str, Any] = {
                "versions": ["1.0", "2.0"], "cpe": f"vendor:{name}",
                "variants": {"fast": {"default": True}, "debug": {"default": False}},
                "depends": [{"spec": f"{each}@{n}", "when": f"@{n}"}
                            for each in below for n in (1, 2)],
                "checks": [{"file": f"bin/{name}"}]}
            add_recipe(self.work / "repo", name, **(keys | own.get(name, {})))
        for name in ("extra", "own", "new"):
            add_recipe(self.work / "repo", name, depends=["ompi@2"])

    def deploy(self, stack: str, version: str, *more: str) -> dict[str, Any]:
        specs = [*(f"{top}@{version}" for top in self.tops), *more]
        file = self.write_json(f"{stack}.yaml", {"name": stack, "specs": specs})
        self.ok("lock", "-f", file)
        return graph_of(self, "install", "-f", file, "--locked")

    def fill_cache(self) -> None:
        key, folder = str(self.work / "key"), str(self.work / "binaries")
        self.ok("cache", "keygen", key)
        self.ok("cache", "push", "--key", key, folder, "--stack", DEFAULT_STACK)
        self.write_json("config.yaml", {"repos": ["repo"], "packages": {"net": {"prefer": "+fast"}},
                                        "caches": [{"url": folder, "key": f"{key}.pub"}]})

    def write_inputs(self) -> None:
        """Each library has three records of NVD's, among as many about other products."""
        products = 2 * len(self.needs)
        self.write_json("feed.json", {"vulnerabilities": [{"cve": record(i, products)}
                                                          for i in range(3 * products)]})
        self.write_json("spack.yaml", {"spack": {"specs": self.tops}})
        self.archive("hello-1.0")
