"""A root with a past, as the last release without generations wrote it. See support/freeze.py."""

import json
import random
import shutil
import signal

import pytest

from support import TOP, snapshot
from support.freeze import lived_in, short_names, thaw
from support.hardship import tripped


@pytest.fixture
def lived(site):
    thaw(TOP / "tests/frozen/0.4.txt", site)
    lived_in(site)
    site.answers = json.loads((site.path / "lived/answers.json").read_text())
    return site


def format_of(site):
    return json.loads((site.root / "store.json").read_text())["format"]


def assert_as_it_was(site):
    assert short_names(site) == site.answers["names"]
    found, then = site.json("find"), site.answers["find"]
    assert found["roots"] == then["roots"]
    viewed = {str(site.path / "lived/view")}
    for now, old in zip(found["nodes"], then["nodes"]):
        owners = [{each.get("path", "request") for each in node["wanted_by"]}
                  for node in (now, old)]
        if "replaced_by" not in old:
            assert owners[0] == owners[1] and "replaced_by" not in now
        elif now["name"] in ("app", "lib"):  # what the view links to is now seen to be in force
            assert owners[0] == owners[1] & viewed and "replaced_by" not in now
        else:
            assert now["replaced_by"] == old["replaced_by"]


def versions(site, *names):
    text = "".join(f"(module load {name}; cat ${name.upper()}_DIR/bin/{name})\n" for name in names)
    return site.shell(text).split()


def test_it_is_read_as_it_is_and_migrated_by_the_first_write(lived):
    before = snapshot(lived.root)
    assert_as_it_was(lived)
    history = lived.json("history")
    lived.run("outdated")
    assert len(lived.json("rollback", "--dry-run")["restored"]) == 2
    assert snapshot(lived.root) == before
    assert "warning" not in lived.run("reindex").stderr
    assert format_of(lived) == 2 and not [*lived.root.glob("wants"), *lived.root.glob("**/upgr*")]
    assert_as_it_was(lived)
    assert lived.json("history") == history
    lived.run("verify")
    lived.run("gc", "-y")
    assert_as_it_was(lived)


def test_its_upgrades_can_still_be_rolled_back(lived):
    for now in (["1", "2"], ["1", "1"]):
        lived.run("rollback", "-y")
        assert versions(lived, "lib", "mpi") == now
    assert "no upgrade" in lived.fails(1, "rollback", "-y")
    lived.run("gc", "-y", "--replaced")
    assert lived.installed("@2") == [] and lived.installed("@1") == [
        "app", "late", "lib", "mpi", "solo", "user"]


def test_its_stacks_keep_their_settings_and_their_locks_undo_nothing(lived):
    outdated = lived.json("outdated", "mpi@2")["installs"]
    assert outdated == []
    for name in ("tuned", "plain"):
        assert lived.built("-f", lived.path / f"lived/{name}.yaml", "--locked") == []
    assert versions(lived, "lib") == ["2"] and lived.prefix("app") == lived.prefix("app ^lib@2")


def test_its_view_and_its_unfinished_upgrade_go_on(lived):
    lived.recipe("user", versions=["1"], languages=[], depends=["late"])
    built = lived.json("upgrade", "-y", "late", "lib")["built"]
    assert sorted(each["name"] for each in built) == ["app", "late", "user"]
    assert versions(lived, "late") == ["2"]
    assert (lived.path / "lived/view/bin/lib").read_text() == "2\n"
    lived.run("gc", "-y", "--replaced")
    assert lived.installed("@1") == ["app", "solo", "user"]


def test_a_stack_whose_file_is_gone_is_not_upgraded_blindly(lived):
    (lived.path / "lived/tuned.yaml").unlink()
    lived.recipe("mpi", versions=["1", "2", "3"], languages=[])
    assert "is not known, since its file is gone" in lived.fails(1, "upgrade", "-y", "mpi")
    lived.run("uninstall", "-y", "-f", lived.path / "lived/tuned.yaml")
    assert lived.installed("mpi") == []


def test_a_damaged_file_stops_the_migration(lived):
    file = next(lived.root.glob("wants/stack-*"))
    file.write_text(file.read_text().replace("installs", "instal1s"))
    assert str(file) in lived.fails(1, "gc", "-y") and format_of(lived) == 1


def test_a_kill_during_the_migration_loses_nothing(lived, trip):
    preload = f"{lived.env['LD_PRELOAD']} {trip}"
    saved, rng, formats = lived.path / "saved", random.Random(1), set()
    shutil.copytree(lived.root, saved, symlinks=True)
    words = ["mark", "--asked", "solo@1"]
    count = tripped(lived, preload, words)
    history = lived.json("history")
    for at in [*rng.sample(range(1, count), 8), *range(count - 9, count, 2)]:
        shutil.rmtree(lived.root)
        shutil.copytree(saved, lived.root, symlinks=True)
        tripped(lived, preload, words, at, signal.SIGKILL, "top")
        formats.add(format_of(lived))
        assert lived.json("history") == history
        assert lived.json("gc", "-y")["removed"] == [] and lived.json("history") == history
        assert not (lived.root / "wants").exists()
    assert formats == {1, 2}
    assert_as_it_was(lived)


def test_it_serves_as_an_upstream_with_what_it_has_in_force(lived):
    theirs, before = lived.root, snapshot(lived.root)
    lived.root = lived.path / "mine"
    lived.configure(repos=["lived/repo"], upstreams=[str(theirs)])
    lived.recipe("top", depends=["lib", "solo", "late"])
    assert lived.built("top") == ["top"] and snapshot(theirs) == before
    assert lived.installed("top ^lib@2 ^solo@1 ^late@1") == ["top"]
