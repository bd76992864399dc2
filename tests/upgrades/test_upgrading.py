"""What `upgrade` and an updated lock put in the place of installs, and what they leave alone."""

import json
import shutil
import signal

import pytest

from support import LIBRARY, USER, gated, script, tarball, wait_until
from support.compilers import output
from support.skips import needs_x86
from support.sources import Upstream

OLD, NEW = ["1.0"], ["2.0", "1.0"]


@pytest.fixture
def three(site):
    """app needs mid, which needs lib; and then lib gets a new version."""
    site.recipe("lib")
    site.recipe("mid", depends=["lib"])
    site.recipe("app", depends=["mid"])
    site.run("install", "app")
    site.recipe("lib", versions=NEW)
    return site


def hashes(site, *spec):
    return {name: node["hash"] for name, node in site.nodes(*spec).items()}


def upgrade(site, *specs):
    """From each install that was replaced to its successor."""
    built = site.json("upgrade", "-y", *specs)["built"]
    known = {node["hash"]: node for node in site.json("find")["nodes"]}
    return {each["replaces"]: known[each["hash"]] for each in built}


def loaded(site, name):
    """The hash of the install that a short name leads to."""
    return site.shell(f'module load {name}; echo "${name.upper()}_DIR"').strip().rsplit("-", 1)[1]


def test_everything_that_needs_the_package_follows_and_comes_back(three):
    site = three
    site.recipe("made", depends=[{"spec": "lib", "type": "build"}])
    site.run("install", "made")
    site.recipe("mid", versions=NEW, depends=["lib"])
    old = hashes(site, "app")
    plan = site.json("upgrade", "--dry-run", "lib")
    assert site.installed() == ["app", "lib", "made", "mid"]
    done = upgrade(site, "lib")
    assert [(each["replaces"], each["hash"]) for each in plan["built"]] == [
        (old[name], done[old[name]]["hash"]) for name in ("lib", "mid", "app")]
    assert [node["version"] for node in done.values()] == ["2.0", "1.0", "1.0"]
    assert [node["requested"] for node in done.values()] == [False, False, True]
    new = {node["name"]: node["hash"] for node in done.values()}
    assert hashes(site, "app") == new and loaded(site, "app") == new["app"]
    assert upgrade(site, "lib") == {}
    assert "an upgrade has replaced it" in site.run("spec", "lib@1").stderr
    site.run("rollback", "-y")
    assert hashes(site, "app") == old and hashes(site, "lib") == {"lib": old["lib"]}
    assert {node["name"]: node["hash"] for node in upgrade(site, "lib").values()} == new


def test_it_asks_first(three):
    result = three.run("upgrade", "lib", stdin="n\n", status=1)
    assert "version 1.0 -> 2.0" in result.stderr and "replace  app@1.0" in result.stderr
    assert "-y" in three.fails(2, "upgrade", "lib")
    assert three.installed() == ["app", "lib", "mid"]
    three.run("upgrade", "lib", stdin="y\n")
    assert len(three.installed()) == 6


def test_a_patch_on_the_same_version_is_an_upgrade_that_settles_the_check(site):
    flawed = tarball({"flaw": "open\n"})
    keys = {"build": script('cp flaw "$PREFIX"'), "advisories": [{"id": "CVE-2020-0001"}]}
    site.package("lib", flawed, **keys)
    site.recipe("app", depends=["lib"])
    site.run("install", "app")
    assert "stays affected" in site.run("upgrade", "lib").stderr
    site.write("lib", "--- a/flaw\n+++ b/flaw\n@@ -1 +1 @@\n-open\n+shut\n", "fix.patch")
    site.package("lib", flawed, **keys, patches=[{"file": "fix.patch", "fixes": "CVE-2020-0001"}])
    assert "recipe, fixes CVE-2020-0001" in site.run("upgrade", "--dry-run", "lib").stdout
    done = upgrade(site, "lib")
    assert site.shell('module load lib; cat "$LIB_DIR/flaw"') == "shut\n"
    listed = site.json("outdated", "--check")["installs"]
    assert {each["hash"]: each["replaced_by"] for each in listed} == {
        old: node["hash"] for old, node in done.items()}
    site.run("rollback", "-y")
    site.fails(1, "outdated", "--check")


def test_every_other_choice_is_kept_whatever_is_now_preferred(site):
    variants = {"x": {"default": False}, "y": {"default": False, "sticky": True},
                "parts": {"values": ["a", "b", "c"], "multi": True, "default": ["a", "b"]},
                "word": {"values": "any", "default": "plain"}}

    def recipes(versions):
        site.recipe("lib", versions=versions, depends=["base", {"spec": "tool", "type": "build"}],
                    variants={**variants, "dropped": {"default": True, "when": "@1"}})
        site.recipe("app", versions=versions, variants=variants, depends=["lib", "mpi"])
        for name in ("base", "tool"):
            site.recipe(name, versions=versions)

    recipes(OLD)
    for name in ("one", "two"):
        site.recipe(name, provides=["mpi"])
    tuned = "+x+y parts=a word=odd cflags='-O1 -g'"
    site.run("install", f"app {tuned} ^two ^lib {tuned}")
    site.run("install", "app ^one ^lib~x")
    site.run("gc", "-y")
    before = {node["hash"]: node for node in site.json("find")["nodes"]}
    recipes(NEW)
    site.configure(packages={"all": {"prefer": "+x"}})
    done = upgrade(site, "lib")
    assert len(done) == 4
    for old, new in ((before[hash], node) for hash, node in done.items()):
        old["variants"].pop("dropped", None)
        assert new["version"] == ("2.0" if new["name"] == "lib" else "1.0")
        for key in ("variants", "flags", "compiler", "target"):
            assert new[key] == old[key]
        assert [dep["hash"] for dep in new["deps"]] == [
            done.get(dep["hash"], dep)["hash"] for dep in old["deps"]]
        assert new.get("built_with") == old.get("built_with")


@needs_x86
def test_each_target_keeps_its_own_line(site):
    site.recipe("lib")
    site.recipe("app", depends=["lib"])
    site.run("install", "app target=x86_64_v4 ^lib target=x86_64_v4")
    site.run("install", "app target=x86_64")
    site.recipe("lib", versions=NEW)
    assert sorted(node["target"] for node in upgrade(site, "lib").values()) == [
        "x86_64", "x86_64", "x86_64_v4", "x86_64_v4"]


def test_a_version_says_where_to_go_and_the_rest_says_which(site):
    variants = {"x": {"default": False}}
    site.recipe("lib", versions=["1.0", "3.0"], variants=variants)
    for spec in ("lib@1+x", "lib@1~x", "lib@3~x"):
        site.run("install", spec)
    site.recipe("lib", versions=["1.0", "1.1", "2.0", "3.0"], variants=variants)

    def moves(*specs):
        done = upgrade(site, *specs).values()
        return sorted((node["version"], node["variants"]["x"]) for node in done)

    assert moves("lib@1.0") == []
    assert moves("lib@1+x") == [("1.1", True)]
    assert moves("lib@2") == [("2.0", False), ("2.0", True)]
    assert moves("lib~x") == [("3.0", False)]
    assert len(site.installed("lib@3")) == 1
    assert "lib@9" in site.fails(3, "upgrade", "-y", "lib@9")
    assert "did you mean" in site.fails(2, "upgrade", "-y", "lbi")
    site.fails(1, "upgrade", "-y", "lib+nothing")


def test_a_dependent_that_cannot_follow_holds_it_back_or_stops_it(three):
    site = three
    site.recipe("mid", versions=NEW, depends=["lib", {"spec": "lib@1", "when": "@1"}])
    error = site.fails(3, "upgrade", "-y", "lib")
    assert "mid@1 needs lib@1" in error and "name mid too" in error
    assert len(site.installed()) == 3
    site.recipe("lib", versions=["2.0", "1.1", "1.0"])
    assert "no further than 1.1, because of mid" in site.run("upgrade", "-y", "lib").stderr
    done = upgrade(site, "lib", "mid")
    assert [node["version"] for node in done.values()] == ["2.0", "2.0", "1.0"]


def test_a_dependent_without_a_recipe_stops_it(three):
    shutil.rmtree(three.repo / "app")
    assert "has no recipe any more" in three.fails(3, "upgrade", "-y", "lib")
    assert len(three.installed()) == 3


def test_a_provider_is_not_swapped_to_find_a_way(site):
    site.recipe("one", provides=["mpi@3"])
    site.recipe("two", provides=["mpi@3"])
    site.recipe("app", depends=["mpi@3"])
    site.run("install", "app ^one")
    site.recipe("one", versions=NEW, provides=[
        {"spec": "mpi@3", "when": "@1"}, {"spec": "mpi@4", "when": "@2"}])
    site.fails(3, "upgrade", "-y", "mpi")


def test_a_new_version_brings_what_it_needs(three):
    three.recipe("extra")
    three.recipe("lib", versions=NEW, depends=[{"spec": "extra", "when": "@2"}])
    assert [each["name"] for each in three.json("upgrade", "-y", "lib")["added"]] == ["extra"]


def test_another_build_tool_is_no_reason_and_a_tool_that_moves_is_used(site):
    site.recipe("lib")
    site.recipe("tool", depends=["lib"])
    site.recipe("app", depends=["lib", {"spec": "tool", "type": "build"}])
    site.run("install", "app")
    site.recipe("lib", versions=NEW)
    _, tool, app = upgrade(site, "lib").values()
    assert [each["hash"] for each in app["built_with"]] == [tool["hash"]]
    site.recipe("tool", versions=NEW, depends=["lib"])
    assert [node["name"] for node in upgrade(site, "tool").values()] == ["tool"]
    assert upgrade(site, "app") == {}


def test_what_was_built_on_a_replaced_install_later_is_caught_up(three):
    site = three
    upgrade(site, "lib")
    site.recipe("late", depends=["mid"])
    site.run("install", "late ^lib@1")
    [late] = upgrade(site, "lib").values()
    assert [dep["hash"] for dep in late["deps"]] == [hashes(site, "app")["mid"]]


def test_installs_follow_an_external_that_has_changed(site):
    def declare(version):
        (site.path / version).mkdir()
        external = {"spec": f"f@{version}", "prefix": str(site.path / version)}
        site.configure(packages={"f": {"externals": [external]}})

    site.recipe("f")
    site.recipe("app", depends=["f"])
    declare("1")
    site.run("install", "app")
    assert upgrade(site, "f") == {}
    for version, name in (("2", "f"), ("3", "app"), ("4", "app")):
        declare(version)
        if version == "4":
            shutil.rmtree(site.path / "3")
        assert len({node["hash"] for node in upgrade(site, name).values()}) == 1
        assert site.nodes("app")["f"]["version"] == version
    site.run("outdated", "--check")


@pytest.mark.parametrize("end", ["failure", "kill"])
@pytest.mark.parametrize("way", ["upgrade", "stack"])
def test_nothing_moves_until_all_have_passed(site, way, end):
    notes, stack = site.notes(), site.path / "stack.yaml"
    stack.write_text("specs: [app, lib]")
    site.recipe("lib")
    if end == "kill":
        gated(site, "app", notes, depends=["lib"])
    else:
        site.recipe("app", depends=["lib"], build=script(f'cp {notes}/gate "$PREFIX"'))
    (notes / "gate").touch()
    site.run("lock", "-f", stack)
    site.run("install", "-f", stack)
    old = hashes(site, "app")
    site.recipe("lib", versions=NEW)
    for each in notes.iterdir():
        each.unlink()
    command = ["upgrade", "-y", "lib"]
    if way == "stack":
        site.run("lock", "-f", stack, "--update", "lib")
        command = ["install", "-f", stack, "--locked"]
    if end == "kill":
        with site.start(*command) as process:
            wait_until((notes / "pids").exists)
            process.send_signal(signal.SIGKILL)
    else:
        assert "no name has moved" in site.fails(1, *command)
    assert site.installed("lib@2") == ["lib"]
    assert {name: loaded(site, name) for name in old} == old
    assert hashes(site, "lib") == {"lib": old["lib"]}
    (notes / "gate").touch()
    site.run(*command)
    new = hashes(site, "app")
    assert {name: loaded(site, name) for name in old} == new
    assert not set(old.values()) & set(new.values())
    site.run("rollback", "-y")
    assert {name: loaded(site, name) for name in old} == old


def test_a_stack_that_was_killed_just_before_its_switch_keeps_what_is_in_force(site):
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [lib]")
    note_history = script(f'touch "$PREFIX/file"; cp {site.root}/profiles.json "$PREFIX" || :')
    for versions, update in ((OLD, []), (NEW, ["--update", "lib"])):
        site.recipe("lib", versions=versions, build=note_history)
        site.run("lock", "-f", stack, *update)
        site.run("install", "-f", stack)
    for copy in ("profiles.json", "generations/profiles.json"):
        shutil.copyfile(site.prefix("lib@2") / "profiles.json", site.root / copy)
    site.run("gc", "-y", "--replaced")
    assert site.installed() == ["lib", "lib"]
    site.run("install", "-f", stack)
    site.run("gc", "-y", "--replaced")
    assert site.installed() == site.installed("lib@2") == ["lib"]


def test_a_stack_keeps_what_a_rollback_gave_back_to_it(site):
    stack = site.path / "stack.yaml"
    stack.write_text("specs: [lib]")
    for versions, update in ((OLD, []), (NEW, ["--update", "lib"])):
        site.recipe("lib", versions=versions)
        site.run("lock", "-f", stack, *update)
        site.run("install", "-f", stack)
    site.run("rollback", "-y")
    for _ in range(2):
        site.run("gc", "-y", "--replaced")
        assert site.installed() == site.installed("lib@1") == ["lib"]


def test_dropping_a_spec_from_a_stack_is_no_upgrade(site):
    stack = site.path / "stack.yaml"
    site.recipe("lib", versions=NEW)
    site.recipe("other")
    for specs in (["lib@1", "lib@2"], ["lib@2", "other"]):
        stack.write_text(json.dumps({"specs": specs}))
        site.run("lock", "-f", stack)
        site.run("install", "-f", stack)
    assert "no upgrade" in site.fails(1, "rollback", "-y")


@pytest.fixture
def linked(site):
    """A program on a real library, whose version 2.0 has the same interface."""
    build = script('mkdir "$PREFIX/lib"', LIBRARY.format("libf.so", "$PREFIX/lib"))
    site.recipe("lib", build=build)
    site.package("app", {"m.c": ""}, depends=["lib"],
                 build=script(USER.format('"$PREFIX/app"', "$LDFLAGS -lf")))
    site.run("install", "app")
    site.recipe("lib", versions=NEW, build=build)
    return site


def test_a_relinked_install_is_reused_but_never_as_a_build_from_source(linked):
    site, stack = linked, linked.path / "stack.yaml"
    old = hashes(site, "app")
    shutil.rmtree(site.root / "downloads")
    (site.path / "app-1.0.archive").rename(site.path / "away")
    result = site.json("upgrade", "-y", "--relink", "--offline", "lib")
    (site.path / "away").rename(site.path / "app-1.0.archive")
    [relinked] = result["relinked"]
    assert [each["name"] for each in result["built"]] == ["lib"]
    assert relinked["replaces"] == old["app"] and hashes(site, "app")["app"] == relinked["hash"]
    assert f"relinked from /{old['app'][:7]}" in site.run("spec", "app").stdout
    assert upgrade(site, "lib", "app") == {}
    fresh = site.nodes("--fresh", "app")["app"]
    assert fresh["status"] == "to-build" and "relinked_from" not in fresh
    stack.write_text(f"specs: [app/{relinked['hash']}]")
    assert "was relinked" in site.fails(2, "lock", "-f", stack)
    stack.write_text("specs: [app]")
    site.run("lock", "-f", stack)
    assert json.loads(stack.with_suffix(".lock").read_text())["specs"] == {"app": fresh["hash"]}
    site.run("rollback", "-y")
    assert fresh["hash"] == upgrade(site, "lib")[old["app"]]["hash"]


def test_a_user_follows_the_upgrade_of_an_upstream_without_building_it_again(linked):
    site, theirs = linked, linked.root
    site.recipe("mine", depends=["app"])

    def at(root, *upstreams):
        site.root = root
        site.configure(upstreams=[str(each) for each in upstreams])

    at(site.path / "own", theirs)
    site.run("install", "mine")
    at(theirs)
    site.run("upgrade", "-y", "--relink", "lib")
    new = hashes(site, "app")
    at(site.path / "own", theirs)
    assert hashes(site, "app") == new
    assert [node["name"] for node in upgrade(site, "lib").values()] == ["mine"]
    assert hashes(site, "mine")["app"] == new["app"]
    assert sorted(path.name.split("-")[0] for path in site.root.glob("opt/*")) == ["mine", "mine"]


def test_what_a_compiler_built_follows_it(toy):
    toy.run("install", "app%toy@7")
    toy.recipe("base", versions=["1", "2", "3"], languages=["c"])
    assert [node["version"] for node in upgrade(toy, "toy").values()] == ["8.0", "2", "1.0"]
    assert output(toy) == "toy 8.0, runtime 8.0"
    assert toy.nodes("app")["app"]["compiler"]["version"] == "8.0"


def test_only_a_branch_that_is_named_moves_to_its_new_commit(site):
    upstream = Upstream(site.path / "upstream")
    first = upstream.commit("one")
    site.recipe("lib")
    site.recipe("app", git=upstream.path.as_uri(), depends=["lib"],
                versions=[{"version": "main", "branch": "main"}])
    site.run("install", "app")
    second = upstream.commit("two")
    site.recipe("lib", versions=NEW)
    _, app = upgrade(site, "lib").values()
    assert app["source"]["commit"] == first
    assert [node["source"]["commit"] for node in upgrade(site, "app").values()] == [second]


def test_what_came_of_a_working_tree_is_not_reused_locked_or_upgraded(three):
    site, tree, stack = three, three.path / "tree", three.path / "stack.yaml"
    site.recipe("made", depends=[{"spec": "mid", "type": "build"}])
    plain = hashes(site, "app", "made")
    tree.mkdir()
    own = site.json("install", "--source", f"mid={tree}", "app", "made")["roots"]
    assert hashes(site, "app", "made") == plain
    for name, each in zip(("app", "made"), own):
        stack.write_text(f"specs: [{name}/{each}]")
        assert "working tree" in site.fails(2, "lock", "-f", stack)
    assert set(upgrade(site, "lib")) == {plain[name] for name in ("lib", "mid", "app")}


def test_an_install_that_has_lost_a_dependency_gets_a_successor_too(three):
    shutil.rmtree(three.prefix("lib"))
    assert [node["name"] for node in upgrade(three, "lib").values()] == ["lib", "mid", "app"]
    three.run("outdated", "--check")
