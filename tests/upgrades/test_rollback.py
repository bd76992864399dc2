"""Which install a short name leads to, through upgrades and rollbacks."""

import json
import shutil

import pytest

from support import gated, script, wait_until
from support.module_systems import User, both


def release(site, *versions, **keys):
    site.recipe("lib", versions=list(versions), **keys)


@pytest.fixture
def year(site):
    """`app` runs `lib` 1.0, and 1.1 has come out."""
    release(site, "1.0")
    site.recipe("app", depends=[{"spec": "lib", "type": "run"}])
    site.run("install", "app")
    release(site, "1.1", "1.0")
    return site


def version_of(prefix):
    return prefix.split("/")[-1].split("-")[1]


def seen(site, system="modules", names=("lib", "app", "app/1.0"), start="true"):
    """The release of `lib` that each name brings."""
    text = "".join(f"(module load {name}; echo $LIB_DIR)\n" for name in names)
    return [version_of(line) for line in User(site, system).run(f"{start}\n{text}").split()]


def upgrade(site, *words):
    return site.json("upgrade", "-y", *(words or ["lib"]))


@both
def test_the_names_move_and_move_back(year, system):
    full = year.run("module", "name", "app").stdout.strip()
    upgrade(year)
    assert seen(year, system, ["lib", "app", "app/1.0", "lib/1.0", full]) == [
        "1.1", "1.1", "1.1", "1.0", "1.0"]
    year.run("rollback", "-y")
    assert seen(year, system, ["lib", "app", "app/1.0", "lib/1.1"]) == ["1.0", "1.0", "1.0", "1.1"]


@both
@pytest.mark.parametrize("name", ["app", "app/1.0"])
def test_a_shell_from_before_the_upgrade_unloads_the_old_and_loads_the_new(year, system, name):
    command = " ".join(year.argv("upgrade", "-y", "lib"))
    first, _, unloaded, new = User(year, system).steps(
        "true", f"module load {name}; {command} >&2", f"module unload {name}",
        f"module load {name}")
    assert unloaded == first and version_of(new["LIB_DIR"]) == "1.1"


def test_no_name_moves_until_every_successor_has_passed(site):
    notes = site.notes()
    release(site, "1.0")
    gated(site, "app", notes, depends=[{"spec": "lib", "type": "run"}])
    (notes / "gate").touch()
    site.run("install", "app")
    for name in ("gate", "pids"):
        (notes / name).unlink()
    release(site, "1.1", "1.0")
    with site.start("upgrade", "-y", "lib") as process:
        wait_until((notes / "pids").exists)
        try:
            site.run("module", "refresh")
            assert seen(site, names=["lib", "app", "lib/1.1"]) == ["1.0", "1.0", "1.1"]
        finally:
            (notes / "gate").touch()
        assert process.wait() == 0
    assert seen(site) == ["1.1"] * 3


def test_a_stacks_roots_wait_for_the_switch_too(site):
    release(site, "1.0")
    site.recipe("app", depends=[{"spec": "lib", "type": "run"}], build=script(
        'case $HPCPKG_DEP_LIB in */lib-1.1-*) exit 1 ;; esac; touch "$PREFIX/file"'))
    file = site.path / "stack.yaml"
    file.write_text("specs: [lib, app]")
    site.run("lock", "-f", file)
    site.run("install", "-f", file)
    release(site, "1.1", "1.0")
    site.run("lock", "-f", file, "--update", "lib")
    site.fails(1, "install", "-f", file)
    assert seen(site, names=["lib", "app", "lib/1.1"]) == ["1.0", "1.0", "1.1"]
    site.run("install", "lib@1.1")
    assert seen(site, names=["lib", "app"]) == ["1.1", "1.0"]


def test_what_a_failed_upgrade_left_can_be_installed_plainly(year):
    year.recipe("app", depends=[{"spec": "lib", "type": "run"}], build=script("false"))
    year.fails(1, "upgrade", "-y", "lib")
    assert seen(year) == ["1.0"] * 3 and "no upgrade" in year.fails(1, "rollback", "-y")
    year.run("install", "lib@1.1")
    assert seen(year) == ["1.1", "1.0", "1.0"]


def test_each_rollback_undoes_one_upgrade_and_a_repeat_builds_nothing(year):
    upgrade(year)
    release(year, "1.2", "1.1", "1.0")
    upgrade(year)
    prefixes = {path: path.stat().st_ino for path in year.root.glob("opt/*/file")}
    for version in ("1.1", "1.0"):
        year.run("rollback", "-y")
        assert seen(year) == [version] * 3
    assert "there is no upgrade to roll back" in year.fails(1, "rollback", "-y")
    assert "Building" not in year.run("upgrade", "-y", "lib").stderr
    assert seen(year) == ["1.2"] * 3
    assert prefixes == {path: path.stat().st_ino for path in year.root.glob("opt/*/file")}


def test_rollback_asks_and_tells(year):
    made = upgrade(year)["built"]
    plan = year.json("rollback", "--dry-run")
    assert [(each["hash"], each["replaces"]) for each in plan["restored"]] == [
        (each["replaces"], each["hash"]) for each in made]
    assert "lib@1.1/" in year.run("rollback", "--dry-run").stdout
    assert "-y goes on" in year.fails(2, "rollback")
    year.run("rollback", stdin="n\n", status=1)
    assert seen(year) == ["1.1"] * 3
    assert json.loads(year.run("rollback", "--json", stdin="y\n").stdout) == plan


def test_rollback_makes_no_store(site):
    assert "no upgrade" in site.fails(1, "rollback", "-y") and not site.root.exists()


def test_rollback_names_what_has_been_removed(year):
    old = year.json("find", "app")["roots"][0]
    upgrade(year)
    year.run("uninstall", "-y", f"/{old}")
    said = year.fails(1, "rollback", "-y")
    assert "has been removed" in said and f"app@1.0/{old[:7]}" in said and "lib@" not in said
    assert seen(year) == ["1.1"] * 3
    year.run("install", "app", "^lib@1.0")
    assert seen(year) == ["1.1"] * 3
    year.run("rollback", "-y")
    assert seen(year) == ["1.0"] * 3


def test_a_successor_has_the_place_of_what_it_replaced(year):
    variants = {"x": {"default": False}}
    year.recipe("app", depends=[{"spec": "lib", "type": "run"}], variants=variants)
    year.run("uninstall", "-y", "app")
    year.run("install", "app+x", "^lib@1.0")
    year.recipe("app", variants=variants)
    year.run("install", "app~x")
    year.recipe("app", depends=[{"spec": "lib", "type": "run", "when": "+x"}], variants=variants)
    upgrade(year)
    assert seen(year) == ["1.1"] * 3
    year.run("gc", "-y", "--replaced")
    assert seen(year) == ["1.1"] * 3


def test_the_names_come_back_when_the_successor_is_removed(year):
    upgrade(year)
    release(year, "1.1", "1.0", "0.9")
    year.run("install", "lib@0.9")
    year.run("uninstall", "-y", "--dependents", "lib@1.1")
    assert seen(year) == ["1.0"] * 3


def test_a_rollback_takes_back_the_mark_of_an_older_successor(site):
    release(site, "1.1", "1.0")
    site.recipe("app", depends=[{"spec": "lib", "type": "run"}])
    site.recipe("top", depends=[{"spec": "app", "type": "run"}])
    site.run("install", "top")
    site.run("install", "app", "^lib@1.0")
    upgrade(site)
    assert seen(site, names=["app"]) == ["1.1"]
    for words in ("rollback -y", "module refresh"):
        site.run(*words.split())
        assert seen(site, names=["app"]) == ["1.0"]


def test_a_configured_default_is_respected_and_named(year):
    year.configure(modules={"defaults": ["lib@1.0", "app@1"]})
    year.run("module", "refresh")
    assert "keeps the name lib on lib@1.0/" in year.run("upgrade", "-y", "lib").stderr
    assert seen(year) == ["1.0", "1.1", "1.1"]
    assert version_of(year.json("env", "lib")["LIB_DIR"]) == "1.0"


def test_a_default_that_was_configured_since_the_upgrade_holds_in_its_rollback(year):
    upgrade(year)
    year.configure(modules={"defaults": ["lib@1.1"]})
    assert "keeps the name lib on lib@1.1/" in year.run("rollback", "-y").stderr
    assert seen(year) == ["1.1", "1.0", "1.0"]


def test_env_run_and_module_name_follow(year):
    upgrade(year)
    for version in ("1.1", "1.0"):
        assert version_of(year.json("env", "app")["LIB_DIR"]) == version
        assert f"/lib-{version}-" in year.run("run", "lib", "--", "printenv", "LIB_DIR").stdout
        assert year.run("module", "name", "lib").stdout.startswith(f"lib/{version}-")
        year.run("rollback", "-y", status=None)
    assert version_of(year.json("env", "app", "^lib@1.1")["LIB_DIR"]) == "1.1"


def names_files(site):
    return {path: path.read_bytes() for path in site.root.glob("modules/*/*/*")}


@pytest.mark.parametrize("rolled_back", [False, True])
def test_the_outcome_outlasts_upkeep_and_the_loss_of_either_copy(year, rolled_back):
    upgrade(year)
    if rolled_back:
        year.run("rollback", "-y")
    whole, copies = names_files(year), [year.root / "profiles.json",
                                        year.root / "generations/profiles.json"]
    text = copies[0].read_text()
    for harm in (lambda: shutil.rmtree(year.root / "modules"), copies[0].unlink,
                 lambda: copies[0].write_text(text.replace('"notes"', '"nodes"')),
                 lambda: copies[1].write_text("")):
        harm()
        year.run("reindex")
        assert names_files(year) == whole and [p.read_text() for p in copies] == [text] * 2


def test_nothing_changes_while_no_copy_of_the_history_is_sound(year):
    upgrade(year)
    whole = names_files(year)
    copies = list(year.root.glob("**/profiles.json"))
    for path in copies:
        path.write_text("{")
    for words in ("rollback -y", "module refresh", "reindex", "gc -y --replaced"):
        assert "who wants what is damaged" in year.fails(1, *words.split())
    assert names_files(year) == whole and [path.read_text() for path in copies] == ["{", "{"]
    for path in copies:
        path.unlink()
    year.run("module", "refresh")
    assert len(year.installed()) == 4 and names_files(year) == whole


@both
def test_the_hierarchy_moves_with_its_mpi(site, system):
    site.configure(modules={"layout": "hierarchical"})
    keys = {"provides": ["mpi"], "languages": ["c"]}
    release(site, "1.0", **keys)
    site.recipe("app", languages=["c"], depends=["mpi"])
    site.run("install", "app", "^lib")
    release(site, "1.1", "1.0", **keys)
    upgrade(site)
    for version in ("1.1", "1.0"):
        env = User(site, system).after("module load gcc lib app")
        assert version_of(env["LIB_DIR"]) == version
        assert env["APP_DIR"] == str(site.prefix("app", f"^lib@{version}"))
        site.run("rollback", "-y", status=None)


def test_what_was_rolled_back_twice_can_be_collected(site):
    site.recipe("lib")
    site.recipe("app", depends=["lib"])
    site.run("install", "app")
    site.recipe("lib", versions=["1.0", "1.1"])
    for _ in range(2):
        site.run("upgrade", "-y", "lib")
        site.run("rollback", "-y")
    site.run("gc", "-y", "--replaced")
    assert site.installed() == ["app", "lib"]


def test_gc_keeps_a_successor_as_long_as_what_it_replaced(site):
    site.recipe("tool")
    site.recipe("app", depends=[{"spec": "tool", "type": "build"}])
    site.run("install", "app")
    site.recipe("tool", versions=["1.0", "1.1"])
    site.run("upgrade", "-y", "tool")
    site.run("gc", "-y")
    assert site.installed("tool@1.1") == ["tool"]
