"""Signals and a full disk, at seeded points in everything that writes to a store."""

import json
import os
import random
import re
import shutil
import signal
import subprocess

import pytest

from support import script
from support.hardship import tripped
from support.module_systems import User
from support.skips import needs_namespaces

FAULTS = [
    *((number, whom) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)
      for whom in ("top", "group")),
    (signal.SIGKILL, "caller"),
    (0, "disk"),
]
BOTH = ["app", "dep"]


def snapshot(site):
    """What users see of the store."""
    files = [*site.root.glob("modules/*/**/*"), *site.root.glob("opt/*/[!.]*")]
    return {str(p): p.read_bytes() for p in files if p.is_file() and not p.name.endswith(".tmp")}


def assert_valid(site, whole):
    """Every module is whole and has its install, and every install is whole."""
    records = {p.parents[1].name[-32:][:7] for p in site.root.glob("opt/*/.hpcpkg/record.json")}
    for path in site.root.glob("modules/*/*/1.0-*"):
        assert path.read_bytes() == whole[str(path)] and path.name[4:11] in records
    for prefix in [p.parents[1] for p in site.root.glob("opt/*/.hpcpkg/record.json")]:
        assert (prefix / "lines").read_text() == "one\ntwo\n"
    found = site.json("find")["roots"]
    assert {each[:7] for each in found} == records


@pytest.mark.parametrize("work, points, locks", [
    ("install", 100, "auto"), ("install", 30, "claims"),
    ("uninstall", 50, "auto"), ("module refresh", 30, "auto"), ("restore", 20, "auto"),
])
def test_the_store_stays_valid_and_a_rerun_finishes(site, trip, work, points, locks):
    site.configure(locks={"method": locks})
    build = script('echo one >> "$PREFIX/lines"', 'echo two >> "$PREFIX/lines"')
    site.package("dep", {"f": ""}, build=build, languages=[])
    site.recipe("app", depends=["dep"], build=build, languages=[])
    site.run("install", "app")
    whole, saved = snapshot(site), site.path / "saved"
    shutil.copytree(site.root, saved, symlinks=True, ignore=shutil.ignore_patterns("locks"))
    if work == "restore":
        site.run("cache", "keygen", site.path / "key")
        site.run("cache", "push", "--key", site.path / "key", site.path / "cache", "app")
        site.configure(caches=[{"url": "cache", "key": "key.pub"}])
    words = {"install": ["install", "app"], "restore": ["install", "--cache-only", "app"],
             "module refresh": ["module", "refresh"],
             "uninstall": ["uninstall", "-y", "--dependents", "dep"]}[work]

    def reset():
        shutil.rmtree(site.root)
        if words[0] != "install":
            shutil.copytree(saved, site.root, symlinks=True)
        if work == "module refresh":
            shutil.rmtree(site.root / "modules")

    reset()
    count, rng = tripped(site, trip, words), random.Random(work + locks)
    assert count > 10
    for i in range(points):
        number, whom = FAULTS[i % len(FAULTS)]
        at = rng.randint(1, count)
        print(f"signal {number} to {whom} at {at} of {count}")
        reset()
        tripped(site, trip, words, at, number, whom)
        assert_valid(site, whole)
        rerun = site.run(*words, status=None)
        assert rerun.returncode == 0 or (
            work == "uninstall" and rerun.returncode == 1 and "no install" in rerun.stderr)
        assert snapshot(site) == ({} if work == "uninstall" else whole)
        assert site.installed() == ([] if work == "uninstall" else BOTH)


def short_names(site):
    """What each short name that an upgrade moves leads to, as either module system's files say."""
    files = [*site.root.glob("modules/*/*/.modulerc*"), site.root / "modules/lua/app/1.0.lua"]
    return {(path.parent.name, path.name): re.findall(
        r'module-version (\S+) default|local default = "(\S+)"|or "(app/\S+)"', path.read_text())
        for path in files}


@pytest.mark.parametrize("work, points", [("upgrade", 50), ("upgrade --relink", 20),
                                          ("rollback", 40)])
def test_the_short_names_are_all_old_or_all_new_and_a_rerun_finishes(site, trip, work, points):
    site.recipe("dep", languages=[])
    site.recipe("app", depends=[{"spec": "dep", "type": "run"}], languages=[])
    site.run("install", "app")
    site.recipe("dep", versions=["1.1", "1.0"], languages=[])
    if work == "rollback":
        site.run("upgrade", "-y", "dep")
    words = [*work.split(), "-y", *(["dep"] if work != "rollback" else [])]
    versions = ["1.1", "1.0"] if work == "rollback" else ["1.0", "1.1"]
    before, saved = short_names(site), site.path / "saved"
    shutil.copytree(site.root, saved, symlinks=True, ignore=shutil.ignore_patterns("locks"))
    count, rng = tripped(site, trip, words), random.Random(work)
    after, whole, met = short_names(site), snapshot(site), set()
    assert all(before[name] != after[name] for name in before)
    # A relink whose worker dies gives way to a build, which has another hash.
    faults = [each for each in FAULTS if "--relink" not in words or each[1] != "caller"]
    for i in range(points):
        number, whom = faults[i % len(faults)]
        at = rng.randint(max(1, count - 90) if i % 2 else 1, count)  # the switch comes last
        print(f"signal {number} to {whom} at {at} of {count}")
        shutil.rmtree(site.root)
        shutil.copytree(saved, site.root, symlinks=True)
        tripped(site, trip, words, at, number, whom)
        assert short_names(site) in (before, after)
        moved = short_names(site) == after
        version = versions[moved]
        assert f"/dep-{version}-" in site.json("env", "app")["DEP_DIR"]
        if any(path.is_symlink() for path in site.root.glob("modules/*/*/*")) and moved not in met:
            met.add(moved)
            for system in ("modules", "lmod"):
                said = User(site, system).run("module load dep app/1.0; echo $LOADEDMODULES")
                assert said.startswith(f"dep/{version}-") and said.count(":") == 1
        site.run(*words, status=1 if moved and work == "rollback" else 0)
        assert snapshot(site) == whole and not (site.root / "modules/switch").exists()
        assert not any(path.is_symlink() for path in site.root.glob("modules/**/*"))
    assert work != "rollback" or met == {False, True}


def test_a_cache_restores_whatever_its_pruning_met_and_a_rerun_finishes(site, trip):
    site.recipe("dep", languages=[])
    for name in ("app", "old", "older"):
        site.recipe(name, depends=["dep"], languages=[])
    key, cache, saved = site.path / "key", site.path / "cache", site.path / "saved"
    (site.path / "stack.yaml").write_text(json.dumps({"specs": ["app"]}))
    site.run("install", "app", "old", "older")
    site.run("lock", "-f", site.path / "stack.yaml")
    site.run("cache", "keygen", key)
    site.run("cache", "push", "--key", key, cache, "app", "old", "older")
    site.configure(caches=[{"url": "cache", "key": "key.pub"}])
    shutil.copytree(cache, saved)
    words = ["cache", "prune", "--key", key, cache, site.path / "stack.lock"]
    count, rng = tripped(site, trip, words), random.Random("prune")
    left = sorted(path.name for path in cache.glob("[!.]*"))
    for i in range(20):
        number, whom = FAULTS[i % len(FAULTS)]
        at = rng.randint(1, count)
        print(f"signal {number} to {whom} at {at} of {count}")
        shutil.rmtree(site.root)
        shutil.rmtree(cache)
        shutil.copytree(saved, cache)
        tripped(site, trip, words, at, number, whom)
        site.run("install", "--cache-only", "app")
        assert site.run("install", "old").stderr.count("warning") == 0
        site.run(*words)
        assert sorted(path.name for path in cache.glob("[!.]*")) == left


def test_files_reach_the_disk_before_what_vouches_for_them(site, trip):
    log = site.path / "calls"
    site.env["TRIP_LOG"] = str(log)
    site.recipe("a", build=script('mkdir -p "$PREFIX/lib/x"; echo 1 > "$PREFIX/lib/x/data"'))
    tripped(site, trip, ["install", "a"])
    calls, prefix = log.read_text().splitlines(), site.prefix("a")
    commit = calls.index(f"rename {prefix}/.hpcpkg/record.json")
    for path in [prefix.parent, prefix, *prefix.rglob("*")]:
        assert f"flush {path}".replace("record.json", "unfinished") in calls[:commit]
    assert calls[commit + 1] == f"flush {prefix}/.hpcpkg"
    published = [i for i, call in enumerate(calls) if call == f"rename {site.root}/index.db"]
    assert {calls[i - 1] for i in published} == {f"flush {site.root}/.index.db.new"}


@needs_namespaces("-m")
def test_a_disk_that_really_fills_up(site):
    site.package("dep", {"f": os.urandom(20000).hex()}, build=script('cp f "$PREFIX"'))
    site.recipe("app", depends=["dep"])
    site.root.mkdir()
    text = """
        for size in $(seq 4 12 200); do
            mount -t tmpfs -o size=${size}k tmpfs "$ROOT"
            "$@" install app || echo refused
            mount -o remount,size=9m "$ROOT"
            "$@" install app
            said=$("$@" verify 2>&1)
            echo "$said" | grep -q '2 installs: 0 with faults'
            ls "$ROOT"/modules/tcl/app/1.0-* "$ROOT"/modules/tcl/dep/1.0-* >&2
            cat /dev/zero > "$ROOT/filler" || "$@" uninstall -y --dependents dep
            [ -z "$(ls "$ROOT/opt")" ]
            umount "$ROOT"
        done"""
    site.env["ROOT"] = str(site.root)
    result = subprocess.run(["unshare", "-rm", "sh", "-ec", text, "sh", *site.argv()],
                            env=site.env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "refused" in result.stdout and "No space left on device" in result.stderr


@pytest.mark.parametrize("work", ["stack default two", "rollback -y --stack one", "install"])
def test_a_named_stack_is_all_old_or_all_new_and_a_rerun_finishes(site, trip, work):
    site.recipe("dep", versions=["1.0", "1.1", "1.2"], languages=[])
    site.recipe("app", depends=[{"spec": "dep", "type": "run"}], languages=[])
    file = site.path / "stack.yaml"
    for name, version in ("one", "1.0"), ("two", "1.2"), ("one", "1.1"):
        file.write_text(json.dumps({"name": name, "specs": [f"app ^dep@{version}"]}))
        site.run("install", "-f", file)
    file.write_text(json.dumps({"name": "one", "specs": ["app ^dep@1.0"]}))
    words = ["install", "-f", file] if work == "install" else work.split()

    def state():
        names = site.shell("".join(f"(module load {load}; echo $LOADEDMODULES)\n"
                                   for load in ("dep", "app", "stack/one app", "stack/two app")))
        return names, site.json("stack", "list"), len(site.json("history")["generations"])

    before, saved = state(), site.path / "saved"
    shutil.copytree(site.root, saved, symlinks=True, ignore=shutil.ignore_patterns("locks"))
    count, rng = tripped(site, trip, words), random.Random(work)
    after, met = state(), set()
    for i in range(12):
        number, whom = FAULTS[(3 * i + 6) % len(FAULTS)]
        at = count * i // 12 + rng.randint(1, count // 12)
        print(f"signal {number} to {whom} at {at} of {count}")
        shutil.rmtree(site.root)
        shutil.copytree(saved, site.root, symlinks=True)
        tripped(site, trip, words, at, number, whom)
        now = state()
        assert now in (before, after)
        met.add(now == after)
        site.run(*words, status=1 if now == after and work.startswith("rollback") else 0)
        assert state() == after and not (site.root / "modules/switch").exists()
    assert met == {False, True}
