"""A lock that still names what `upgrade` has replaced."""

import json
import shutil

import pytest

from support import script, tarball
from support.stacks import Stack

LIBRARY = script('mkdir "$PREFIX/lib"; $CC -shared -fPIC f.c -o "$PREFIX/lib/libf.so"')
PROGRAM = script('mkdir "$PREFIX/bin"; echo "int f(void); int main(void) { return f(); }" > m.c',
                 '$CC m.c $LDFLAGS -lf -o "$PREFIX/bin/app"')
PATCH = ("--- a/f.c\n+++ b/f.c\n@@ -1 +1 @@\n"
         "-int f(void) { return 1; }\n+int f(void) { return 0; }\n")


@pytest.fixture
def fixed(site):
    """`lib` is a root, a library of `app`, and a build tool of `doc`, which no upgrade moves."""
    source = tarball({"f.c": "int f(void) { return 1; }\n"})
    site.package("lib", source, build=LIBRARY, languages=["c"])
    site.recipe("app", depends=["lib"], build=PROGRAM, languages=["c"])
    site.recipe("doc", depends=[{"spec": "lib", "type": "build"}], languages=[])
    site.stack = Stack(site)
    site.stack.write("app", "lib", "doc", name="s")
    site.stack.lock()
    site.locked = ["-f", site.stack.file, "--locked"]
    site.run("install", *site.locked)
    site.write("lib", PATCH, "fix.patch")
    site.package("lib", source, build=LIBRARY, languages=["c"], patches=["fix.patch"])
    site.upgrade = site.run("upgrade", "-y", "--relink", "--json", "lib")
    assert len(json.loads(site.upgrade.stdout)["relinked"]) == 1
    return site


def hashes(site, *words):
    return {node["hash"] for node in site.json("find", *words)["nodes"]}


@pytest.mark.parametrize("collected", [False, True])
def test_every_command_takes_the_successors(fixed, collected):
    in_force = {fixed.prefix(name).name[-32:] for name in ("app", "lib", "doc")}
    if collected:
        fixed.run("gc", "-y", "--replaced")
    before, history = hashes(fixed), fixed.json("history")
    for words in (fixed.locked, fixed.locked[:2]):
        result = fixed.run("install", "--json", *words)
        assert "keeps what `upgrade` gave it" in result.stderr
        assert set(json.loads(result.stdout)["roots"]) == in_force
    assert (hashes(fixed), fixed.json("history")) == (before, history)
    secret = fixed.path / "key"
    fixed.run("cache", "keygen", secret)
    for words, key in ((["export", "--oci", fixed.path / "image.tar"], "installs"),
                       (["export", "--spack"], "paths"), (["spec"], "roots"),
                       (["view", fixed.path / "view"], "installs"),
                       (["cache", "push", "--key", secret, fixed.path / "c"], "pushed")):
        assert set(fixed.json(*words, *fixed.locked)[key]) == in_force, words
    bill = fixed.run("sbom", *fixed.locked, "--json").stdout
    assert all(each in bill for each in in_force) and "fix.patch" in bill
    assert set(fixed.json("install", *fixed.locked, "--select", "app")["roots"]) < in_force


@pytest.mark.parametrize("lost", ["lib", "app"])
@pytest.mark.parametrize("way", ["lock", "rollback"])
def test_a_successor_that_is_lost_does_not_bring_back_what_it_replaced(fixed, lost, way):
    good, history = fixed.prefix("lib"), fixed.json("history")
    shutil.rmtree(fixed.prefix(lost))
    for command in ("install", "sbom"):
        assert "is gone, or lacks what it needs" in fixed.fails(1, command, *fixed.locked)
    assert fixed.json("history") == history
    if way == "lock":
        fixed.stack.lock("--update", "lib")
    else:
        fixed.run("rollback", "-y")
    fixed.run("install", *fixed.locked)
    assert (fixed.prefix("lib") == good) == (way == "lock")


def test_the_plan_of_a_relink_has_no_hash_but_those_that_are_installed(fixed):
    plan = [line.split()[3] for line in fixed.upgrade.stderr.splitlines()
            if line.startswith("replace")]
    assert plan == [f"lib@1.0/{fixed.prefix('lib').name[-32:][:7]}:", "app@1.0:"]


def test_a_rollback_asks_for_no_relinked_build(fixed):
    fixed.stack.lock("--update", "lib")
    fixed.run("install", *fixed.locked)
    fixed.run("gc", "-y", "--replaced")
    error = fixed.fails(1, "rollback", "-y", "--stack", "s")
    assert "a relinked build cannot be made again" in error and "again first" not in error


def test_the_locks_own_builds_come_back_for_a_rollback_only_if_asked_for(site):
    site.recipe("lib", versions=["1"], languages=[])
    stack = Stack(site)
    stack.write("lib")
    stack.lock()
    site.run("install", "-f", stack.file)
    site.recipe("lib", versions=["1", "2"], languages=[])
    site.run("upgrade", "-y", "lib")
    site.run("gc", "-y", "--replaced")
    assert site.json("install", "-f", stack.file, "--locked")["built"] == []
    assert "--locked --fresh" in site.fails(1, "rollback", "-y")
    site.run("install", "-f", stack.file, "--locked", "--fresh")
    assert site.prefix("lib").name.startswith("lib-2-")
    site.run("rollback", "-y")
    assert site.prefix("lib").name.startswith("lib-1-")
