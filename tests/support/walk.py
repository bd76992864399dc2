"""A seeded random walk over the commands that change what is in force, against model.py.

    PYTHONPATH=tests python3 -m support.walk FIRST LAST [STEPS]

That walks the seeds from FIRST to LAST, of 60 steps each. Even seeds use no named stack, and
every fifth root is on top of an upstream.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from support import Site, compile_tool, script
from support.model import REQUESTS, Model, closure, is_named
from support.module_systems import User

PROGRAM = ('mkdir "$PREFIX/bin"; cd "$PREFIX/bin"; echo "#!/bin/sh" > {0}; '
           'echo "echo {0} $HPCPKG_VERSION {1}" >> {0}; chmod +x {0}')


def spec(build):
    return f"{build[0]}@{build[1]}" + (f" ^lib@{build[2]}" if build[2:] else "")


def parse(line):
    """The build whose program printed this, or None."""
    return tuple(word if i == 0 else int(word) for i, word in enumerate(line.split())
                 if i == 0 or word.isdigit()) or None


def best(builds, name):
    own = {build for build in builds if build[0] == name}
    return {build for build in own if build[1] == max(each[1] for each in own)}


class Walk:
    def __init__(self, site, trip, seed):
        self.site, self.trip, self.rng, self.model = site, trip, random.Random(seed), Model()
        self.stacks = ["one", "two"] if seed % 2 == 0 else ["one", "2026a", "2027a"]
        self.view, self.borrowed, self.log = site.path / "view", set(), []
        site.recipe("lib", versions=["1", "2", "3"], languages=[],
                    build=script(PROGRAM.format("lib", "")),
                    advisories=[{"id": "CVE-2099-1", "when": "@1"}])
        site.recipe("app", versions=["1", "2"], languages=[], depends=["lib"],
                    build=script(PROGRAM.format("app", r"\$($HPCPKG_DEP_LIB/bin/lib)")))
        site.configure(sandbox=False)
        if seed % 5 == 4:
            self.borrowed, own = {("lib", 1), ("lib", 2)}, site.root
            site.root = site.path / "upstream"
            for build in sorted(self.borrowed):
                site.run("install", spec(build))
            site.configure(sandbox=False, upstreams=["upstream"])
            site.root = own

    def run(self, *words, status=0):
        self.log.append(" ".join(map(str, words)))
        return self.site.run(*words, status=status)

    def carry_out(self, words, statuses=(0,)):
        """Now and then it is killed first, and what it left is collected."""
        if self.rng.random() < 0.15:
            counter, at = self.site.path / "counter", self.rng.randint(1, 160)
            counter.write_bytes(bytes(8))
            env = {**self.site.env, "LD_PRELOAD": self.trip, "TRIP_COUNTER": str(counter),
                   "TRIP_AT": str(at), "TRIP_SIGNAL": "9", "TRIP_WHOM": "top"}
            env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
            self.log.append(f"(killed at {at})")
            subprocess.run(self.site.argv(*words), env=env, capture_output=True, timeout=60)
            if self.rng.random() < 0.5:
                self.run("gc", "-y", "--replaced")
                self.collected = True
            assert not self.model.view or subprocess.check_output([self.view / "bin/app"])
        else:
            statuses = (0,)
        assert self.run(*words, status=None).returncode in statuses, self.run(*words).stderr

    def any_build(self):
        lib = self.rng.choice([1, 1, 2, 3])
        return self.rng.choice([("lib", lib), ("app", 1, lib),
                                ("app", self.rng.randint(1, 2), lib)])

    def live(self, fits=lambda stack: True):
        stacks = [each for each in self.stacks if each in self.model.roots and fits(each)]
        return self.rng.choice(stacks) if stacks else None

    def file_of(self, stack):
        """A named stack comes from any checkout."""
        checkout = self.rng.randint(0, 1) if is_named(stack) else 0
        (self.site.path / f"checkout{checkout}").mkdir(exist_ok=True)
        return self.site.path / f"checkout{checkout}/{stack}.yaml"

    def prepare_deployment(self):
        stack, lib = self.rng.choice(self.stacks), self.rng.choice([1, 1, 2, 3])
        app, file = ("app", self.rng.choice([1, 1, 2]), lib), self.file_of(stack)
        builds = {app} if stack == self.model.view_follows else self.rng.choice(
            [{app}, {app}, {app, ("lib", lib)}, {("lib", lib)}])
        file.write_text(json.dumps({"specs": sorted(map(spec, builds)),
                                    **({"name": stack} if is_named(stack) else {})}))
        self.log.append(f"({stack}: {sorted(builds)})")
        self.run("lock", "-f", file, "--update", "all")
        return ["install", "-f", file, "--locked"], lambda: self.model.deploy(stack, builds)

    def step_install(self):
        build = self.any_build()
        self.carry_out(["install", spec(build)])
        self.model.install(build)

    def step_deploy(self):
        words, apply = self.prepare_deployment()
        self.carry_out(words)
        apply()

    def step_upgrade(self):
        name, version = self.rng.choice([("lib", 2), ("lib", 3), ("app", 2)])
        only = self.live(is_named) if self.rng.random() < 0.4 else None
        if best(self.model.in_force([only]) if only else self.model.wanted(), name):
            self.carry_out(["upgrade", "-y", f"{name}@{version}",
                            *(["--stack", only] if only else [])])
            self.model.upgrade(name, version, only)

    def step_rollback(self):
        if self.model.undo:
            self.run("rollback", "-y", *self.model.undo[-1][0])
            origins = self.model.rollback()
            if len(origins) > 1 and self.model.view in origins:  # either will do
                self.model.view = parse(subprocess.check_output([self.view / "bin/app"], text=True))
                assert self.model.view in origins
            self.model.has_strays |= bool(self.model.view)

    def step_mark(self):
        if self.model.in_force():
            build = self.rng.choice(sorted(self.model.in_force()))
            asked = build not in self.model.roots[REQUESTS]
            self.carry_out(["mark", "--asked" if asked else "--dependency", spec(build)],
                           (0, 1) if not asked else (0,))
            (self.model.install if asked else self.model.let_go)(build)

    def step_view(self):
        model, apps = self.model, sorted(b for b in self.model.in_force() if b[0] == "app")
        stack = self.live(lambda each: is_named(each) and len(model.roots[each]) == 1
                          and next(iter(model.roots[each]))[0] == "app")
        if stack or apps:
            build = next(iter(model.roots[stack])) if stack else self.rng.choice(apps)
            self.run("view", self.view, *(["--stack", stack] if stack else [spec(build)]))
            model.view, model.view_follows, model.has_strays = build, stack, True
            model.undo.clear()

    def step_default(self):
        if stack := self.live(is_named):
            self.carry_out(["stack", "default", stack])
            self.model.default = stack

    def step_retire(self):
        if stack := self.live():
            self.carry_out(["uninstall", "-y", *(["--stack", stack] if is_named(stack) else
                                                 ["-f", self.file_of(stack)])], (0, 2))
            self.model.retire(stack)

    def step_gc(self):
        self.carry_out(["gc", "-y"])

    def step_gc_replaced(self):
        self.carry_out(["gc", "-y", "--replaced"])
        self.collected = True
        assert set(self.installs()) - self.borrowed == self.model.wanted() - self.borrowed
        self.model.has_strays = bool(self.model.view)

    def step_reindex(self):
        """All that it writes has been kept up to date."""
        def files():
            return {path: path.read_bytes() for path in self.site.root.glob("modules/**/*")
                    if path.is_file() and not path.name.endswith(".tmp")}
        before = files()
        self.run("reindex")
        assert files() == before or "killed" in "".join(self.log) or not before

    def step_two_at_once(self):
        """One that finds that the other has come between says so, and is run again."""
        model, build = self.model, ("lib", self.rng.randint(1, 3))
        if best(model.wanted(), "app") and self.rng.random() < 0.5:
            pair = [(["upgrade", "-y", "lib@2"], lambda: model.upgrade("lib", 2)),
                    (["upgrade", "-y", "app@2"], lambda: model.upgrade("app", 2))]
        else:
            pair = [self.prepare_deployment(), self.rng.choice([
                (["install", spec(build)], lambda: model.install(build)),
                (["gc", "-y", "--replaced"], lambda: None)])]
        self.log.append(f"(at once: {[words for words, _ in pair]})")
        running = [self.site.start(*words) for words, _ in pair]
        said = [process.communicate(timeout=120)[1] for process in running]
        for (words, _), process, text in zip(pair, running, said):
            if process.returncode:
                assert "this command again" in text or "the same command" in text, text
                self.run(*words)
        if pair[0][0][0] == "upgrade":  # which came last decides what a lock cannot bring back
            rows = self.site.json("history")["generations"]
            pair.sort(key=lambda each: rows[0]["command"].endswith(each[0][-1]))
        for _, apply in pair:
            apply()
        model.undo.clear()

    def installs(self):
        nodes = {node["hash"]: node for node in self.site.json("find")["nodes"]}
        return {(node["name"], int(node["version"]),
                 *(int(nodes[dep["hash"]]["version"]) for dep in node["deps"])): node
                for node in nodes.values()}

    def check_store(self):
        model, installs = self.model, self.installs()
        assert model.wanted() <= set(installs), "something that is wanted is gone"
        for build in model.wanted():
            assert "replaced_by" not in installs[build], f"{build} is in force"
        for build, node in installs.items():
            owners = {each.get("name") or Path(each.get("path", REQUESTS)).stem
                      for each in node["wanted_by"] if each["kind"] != "view"}
            assert owners == {each for each in model.roots if build in model.roots[each]}, build
        result = self.site.run("outdated", "--check", "--json", status=None)
        urgent = {each["hash"] for each in json.loads(result.stdout)["installs"]
                  if "replaced_by" not in each}
        affected = {b for b in model.wanted() - self.borrowed if ("lib", 1) in closure({b})}
        assert {installs[build]["hash"] for build in affected} <= urgent, "outdated misses one"
        assert result.returncode == 1 or not affected
        return installs, urgent

    def check_names(self, installs, urgent):
        model, stack = self.model, self.live(is_named)
        if not (self.site.root / "modules/init.sh").exists():
            return
        name = self.rng.choice(["app"] if self.borrowed else ["app", "lib"])
        text = "".join(f'echo "$(module load {words} 2>/dev/null && {name} 2>/dev/null)"\n'
                       for words in [name, *([f"stack/{stack} {name}"] if stack else [])])
        system = "lmod" if self.rng.random() < 0.15 else "modules"
        self.log.append(f"({system}: load {name}, and in {stack})")
        got, *in_stack = map(parse, User(self.site, system).run(text).split("\n")[:-1])
        model.ever_in_view |= model.in_view()
        if not (model.has_strays and got and got not in model.in_view()):
            assert got in (best(model.in_view(), name) or {None, *model.ever_in_view}), got
        if got and ("lib", 1) in closure({got}) and not best(model.in_force(), name):
            assert installs[got]["hash"] in urgent or model.has_strays, "outdated misses one"
        if stack and best(model.in_force([stack]), name):
            assert in_stack[0] in best(model.in_force([stack]), name), in_stack
        if model.view:
            assert parse(subprocess.check_output([self.view / "bin/app"], text=True)) == model.view

    WEIGHTS = {step_install: 3, step_deploy: 8, step_upgrade: 5, step_rollback: 6, step_mark: 2,
               step_view: 1, step_default: 2, step_retire: 1, step_gc: 1, step_gc_replaced: 2,
               step_reindex: 1, step_two_at_once: 2}

    def take(self, steps):
        try:
            while steps:
                self.collected, logged = False, len(self.log)
                self.rng.choices(list(self.WEIGHTS), self.WEIGHTS.values())[0](self)
                if self.collected:
                    self.model.undo.clear()
                if len(self.log) > logged:
                    self.check_names(*self.check_store())
                    steps -= 1
        except AssertionError:
            print("\n".join(self.log), f"\nthe model: {vars(self.model)}")
            raise


def main(first, last, steps=60):
    failed = []
    with tempfile.TemporaryDirectory() as tools:
        trip = compile_tool(Path(tools), "trip", "-shared", "-fPIC", "-ldl")
        for seed in range(first, last + 1):
            with tempfile.TemporaryDirectory() as folder:
                try:
                    Walk(Site(Path(folder)), trip, seed).take(steps)
                except AssertionError as error:
                    print(f"seed {seed} fails: {error}", flush=True)
                    failed.append(seed)
    print(f"{last + 1 - first - len(failed)} seeds hold, and {failed or 'none'} fail")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
