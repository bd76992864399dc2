"""Damaged files, backups and other people's files: nothing is removed on doubtful evidence."""

import json
import os
import random
import shutil
import signal
import sqlite3

import pytest

from support import gated, script, wait_until

NEEDED = ["app", "base", "mid"]
COMMANDS = [
    "find", "location app", "spec app", "log app", "env app", "module name app", "verify",
    "history", "gc -y", "uninstall -y base", "clean --downloads", "install app", "install other",
    "module refresh", "reindex", "gc -y", "uninstall -y mid", "clean",
]
# Whatever befalls these, they are made anew or done without, so one kind of damage each will do.
DISPENSABLE = ("index.backlog", "timings.json", "locks/", "downloads/", "modules/tcl",
               "modules/lua", "modules/hpcpkg", "modules/cpu", "modules/init", "build.log",
               "recipe.yaml")


def chain(site, **config):
    """`app` runs with `mid` and that with `base`. `tool` is garbage, and `other` is not built."""
    site.configure(**config)
    site.package("base", {"f": ""}, languages=[])
    site.recipe("mid", depends=["base", {"spec": "tool", "type": "build"}], languages=[])
    for name, deps in {"app": ["mid"], "other": ["base"], "tool": []}.items():
        site.recipe(name, depends=deps, languages=[])
    site.run("install", "app")
    return {name: site.prefix(name) for name in [*NEEDED, "tool"]}


def record(prefix):
    return prefix / ".hpcpkg/record.json"


def contents(*folders):
    return {path: path.read_bytes() for folder in folders for path in folder.rglob("*")
            if path.is_file()}


def cut(path, rng, twin):
    path.write_bytes(path.read_bytes()[:rng.randrange(max(1, path.stat().st_size - 2))])


def emptied(path, rng, twin):
    path.write_bytes(b"")


def flipped(path, rng, twin):
    data = bytearray(path.read_bytes() or b"x")
    data[rng.choice([i for i, byte in enumerate(data) if byte])] ^= 1 << rng.randrange(8)
    path.write_bytes(data)


def copied(path, rng, twin):
    shutil.copy(path, f"{path}.bak")
    shutil.copy(twin, path)


def linked(path, rng, twin):
    path.unlink()
    path.symlink_to(twin)


DAMAGES = [cut, emptied, flipped, copied, linked]


def stored_files(site, prefixes):
    """Each kind of file once, and the records of all."""
    others = tuple(name for name in prefixes if name != "mid")
    files = [path for path in sorted(site.root.rglob("*")) if path.is_file() and (
        path.name == "record.json" or not any(part.startswith(others) for part in path.parts[-5:]))]
    return [path for path in files if path.name != "file"]


@pytest.mark.parametrize("damage", DAMAGES)
def test_no_damage_to_a_stored_file_loses_what_is_needed(site, damage):
    prefixes, rng = chain(site), random.Random(damage.__name__)
    saved, outside = site.path / "saved", site.path / "outside"
    shutil.copytree(site.root, saved)
    files = stored_files(site, prefixes)
    assert {"store.json", "index.db", "record.json", "manifest.json", "settings.json",
            "profiles.json", "1.json"} <= {
        path.name for path in files}
    for i, path in enumerate(files):
        dispensable = any(part in str(path) for part in DISPENSABLE)
        if dispensable and DAMAGES[i % len(DAMAGES)] is not damage:
            continue
        shutil.rmtree(site.root)
        shutil.copytree(saved, site.root)
        site.run("clean")  # so that the backlog is for this copy
        outside.write_text("someone else's\n")
        twin = record(prefixes["base" if "tool-" in str(path) else "tool"])
        damage(path, rng, twin if path.name == "record.json" else outside)
        kept = contents(*(prefixes[name] for name in NEEDED))
        kept.pop(path if path.is_symlink() else None, None)
        for command in COMMANDS:
            result = site.run(*command.split(), status=None)
            said = result.stdout + result.stderr
            print(f"--- {path}: {command}\n{said}")
            assert result.returncode in (0, 1, 2)
            if command.startswith("uninstall"):
                assert result.returncode and ("other installs need" in said or path.name in said)
            elif result.returncode or "warning:" in said:
                assert path.name in said
            elif command == "verify" and not dispensable:
                assert damage is flipped
                assert path.name in ("index.db", "store.json", "settings.json")
        assert {each: each.read_bytes() for each in kept} == kept
        assert outside.read_text() == "someone else's\n"
        assert damage is not copied or os.path.exists(f"{path}.bak") or "tool-" in str(path)


def test_no_flipped_bit_in_a_record_goes_unseen(site):
    prefixes, rng = chain(site), random.Random(1)
    path = record(prefixes["app"])
    whole = path.read_bytes()
    telling = [whole.index(key) + 1 for key in (b'"installed_at"', b'"deps"', b'"installed"')]
    for place in [*telling, *rng.sample(range(len(whole)), 40)]:
        data = bytearray(whole)
        data[place] ^= 1 << rng.randrange(5)
        path.write_bytes(data)
        result = site.run("gc", "-y", status=None)
        if result.returncode:
            assert str(path) in result.stderr
        else:
            assert json.loads(data)["nodes"] == json.loads(whole)["nodes"]
    assert all(prefixes[name].exists() for name in NEEDED)


@pytest.mark.parametrize("key", ["requested", "deps", "status"])
def test_a_record_without_a_checksum_is_checked_for_what_removal_rests_on(site, key):
    prefixes = chain(site)
    old = json.loads(record(prefixes["app"]).read_text())
    del old["checksum"], old["nodes"][0]["env"]
    old["nodes"][0]["requested"] = True
    record(prefixes["app"]).write_text(json.dumps(old))
    site.run("reindex")
    old["nodes"][0]["built_with"] = [{"name": "x", "hash": "y"}]  # its hash cannot be checked
    old["nodes"][0][key.upper()] = old["nodes"][0].pop(key)
    record(prefixes["app"]).write_text(json.dumps(old))
    assert "record.json is damaged" in site.fails(1, "gc", "-y")


@pytest.mark.parametrize("change", [
    "DELETE FROM needs", "DELETE FROM nodes WHERE name = 'app'",
    """UPDATE nodes SET json = replace(json, '"name":"mid"', '"name":"mud"')""",
    """UPDATE nodes SET json = '{' || replace(substr(json, 28), '"1.0"', '"1.1"')""",
])
def test_removal_rests_on_the_records_whatever_the_index_says(site, change):
    chain(site)
    with sqlite3.connect(site.root / "index.db") as index:
        index.execute(change)
    assert "app@1.0/" in site.fails(1, "uninstall", "-y", "base")
    site.run("gc", "-y")
    assert site.installed() == NEEDED
    site.run("verify")


def test_verify_names_what_is_damaged_and_the_way_to_mend_it(site):
    prefixes, index = chain(site), site.root / "index.db"
    index.write_bytes(index.read_bytes()[:-100])
    error = site.fails(1, "verify")
    assert f"{index} is damaged" in error and "hpcpkg reindex" in error
    assert str(index) in json.loads(site.run("verify", "--json", status=1).stdout)["faults"][0]
    site.run("reindex")
    site.run("verify")
    record(prefixes["app"]).write_text("")
    for _ in ("listed", "not listed"):
        error = site.fails(1, "verify")
        assert str(record(prefixes["app"])) in error and f"remove {prefixes['app']}" in error
        index.unlink(missing_ok=True)
    site.run("module", "refresh")
    assert list(site.root.glob("modules/tcl/app/1.0-*"))
    shutil.rmtree(prefixes["app"])
    assert site.built("app") == ["app"]
    site.run("verify")


def test_a_damaged_install_can_be_uninstalled_by_name_and_no_other_until_then(site):
    prefixes = chain(site)
    record(prefixes["app"]).write_text("{")
    assert "nothing was changed" in site.fails(1, "uninstall", "-y", "tool")
    site.run("uninstall", "-y", "app")
    assert site.installed() == ["base", "mid", "tool"]


@pytest.mark.parametrize("lost", [".hpcpkg/record.json", ".hpcpkg"])
def test_a_prefix_that_has_lost_its_record_is_kept(site, lost):
    prefixes = chain(site)
    (prefixes["mid"] / lost).rename(site.path / "lost")
    for command in ("gc -y", "reindex", "install app"):
        assert str(record(prefixes["mid"])) in site.fails(1, *command.split())
    assert "is kept" in site.run("clean").stderr
    (site.path / "lost").rename(prefixes["mid"] / lost)
    site.run("verify")


def test_gc_keeps_what_is_needed_beyond_a_dependency_that_is_gone(site):
    prefixes = chain(site)
    shutil.rmtree(prefixes["mid"])
    site.run("reindex")
    site.run("gc", "-y")
    assert prefixes["base"].exists() and not prefixes["tool"].exists()
    assert "app@1.0/" in site.fails(1, "uninstall", "-y", "base")


def test_a_backup_of_a_prefix_counts_for_nothing_and_is_kept(site):
    base = chain(site)["base"]
    backups = [base.with_name(name.format(base.name)) for name in ("{}.bak", "0-{}", "z-{}")]
    for backup in backups:
        shutil.copytree(base, backup)
    for command in ("install base", "reindex", "uninstall -y app", "gc -y", "clean", "verify"):
        site.run(*command.split())
    assert site.installed() == ["base"] and site.prefix("base") == base
    site.run("uninstall", "-y", "base")
    site.run("clean")
    assert site.installed() == [] and all(record(backup).exists() for backup in backups)


@pytest.mark.parametrize("source", ["$HPCPKG_DEP_DEP", "{site.path}/backup"])
def test_a_record_that_a_killed_build_copied_is_no_install(site, source):
    notes = site.notes()
    site.recipe("dep")
    site.recipe("a", depends=["dep"], build=script(
        f'cp -a "{source.format(site=site)}/." "$PREFIX"; touch {notes}/copied; '
        f'until [ -e {notes}/gate ]; do sleep 0.01; done; touch "$PREFIX/whole"'))
    (site.path / "backup").mkdir()
    (notes / "gate").touch()
    site.run("install", "a")
    prefix = site.prefix("a")
    prefix.replace(site.path / "backup")
    for path in (notes / "gate", notes / "copied", site.path / "backup/whole"):
        path.unlink()
    install = site.start("install", "a")
    wait_until((notes / "copied").exists)
    install.send_signal(signal.SIGKILL)
    install.communicate()
    assert record(prefix).exists() and site.installed() == ["dep"]
    (notes / "gate").touch()
    assert site.built("a") == ["a"] and (prefix / "whole").exists()
    site.run("verify")


@pytest.mark.parametrize("link", [
    'rm -r "$PREFIX/.hpcpkg"; ln -s "$HPCPKG_DEP_DEP/.hpcpkg" "$PREFIX"',
    'ln -s "$HPCPKG_DEP_DEP"/.hpcpkg/* "$PREFIX/.hpcpkg"',
    'cp -al "$HPCPKG_DEP_DEP/.hpcpkg" "$PREFIX"',
    'rm -r "$PREFIX"; ln -s "$HPCPKG_DEP_DEP" "$PREFIX"',
])
def test_a_build_that_links_to_anothers_record_leaves_it_alone(site, link):
    site.recipe("dep")
    site.recipe("a", depends=["dep"], build=script(f'touch "$PREFIX/own"; {link}'))
    site.run("install", "dep")
    before = contents(site.prefix("dep"))
    site.run("install", "--no-sandbox", "a", status=int(link.startswith('rm -r "$PREFIX";')))
    site.run("verify")
    site.run("uninstall", "-y", "a", status=int(site.installed("a") == []))
    assert contents(site.prefix("dep")) == before


@pytest.mark.parametrize("words", [["-y"], []])
def test_gc_keeps_what_was_asked_for_while_it_waited(site, words):
    chain(site, sandbox={"writable": ["notes"]})
    notes = site.notes()
    site.run("uninstall", "-y", "app")
    gated(site, "slow", notes)
    install = site.start("install", "slow")
    wait_until((notes / "pids").exists)
    (site.path / "answer").write_text("y\n")
    with open(site.path / "answer") as answer:
        gc = site.start("gc", *words, stdin=answer)
    next(line for line in gc.stderr if "Waiting" in line)
    site.run("install", "mid")
    (notes / "gate").touch()
    for process in (install, gc):
        process.communicate(timeout=60)
        assert process.returncode == 0
    assert site.installed() == ["base", "mid", "slow"]


FOREIGN = ["logs/run.log", "stage/input/data", "downloads/paper.pdf", "opt/tool-1.0/bin/tool",
           "opt/old.discarded", "opt/x.unpacked/f", "locks/store", "locks/index", "cache/notes",
           "timings.json", "modules/tcl/base/0.9", "modules/lua/mine/1.0.lua"]
UPKEEP = ["clean --downloads", "reindex", "module refresh", "gc -y", "verify", "find"]


def put_foreign(site, *names):
    for name in names:
        (site.root / name).parent.mkdir(parents=True, exist_ok=True)
        (site.root / name).write_text("mine\n")
    return contents(site.root)


def test_upkeep_leaves_a_folder_that_is_no_store_as_it_is(site):
    before = put_foreign(site, *FOREIGN, "index.db", "modules/settings.json")
    for command in UPKEEP:
        assert "warning" not in site.run(*command.split()).stderr
    assert contents(site.root) == before


@pytest.mark.parametrize("name", [
    "index.db", "index.backlog", "modules/settings.json", "profiles.json", "upstreams.json",
    "advisories.db"])
def test_no_store_is_made_over_someone_elses_file(site, name):
    site.recipe("a")
    before = put_foreign(site, name)
    assert f"would overwrite {site.root / name}" in site.fails(2, "install", "a")
    assert contents(site.root) == before


def test_a_store_shares_its_root_with_other_files(site):
    before = put_foreign(site, *FOREIGN)
    chain(site)
    module = next(site.root.glob("modules/tcl/base/1.0-*"))
    before[module.with_name("mine")] = module.read_bytes()
    shutil.copy(module, module.with_name("mine"))
    for command in ("uninstall -y app", *UPKEEP):
        site.run(*command.split())
    assert site.installed() == [] and before.items() <= contents(site.root).items()
    assert os.listdir(site.root / "downloads") == ["paper.pdf"]


def test_clean_does_not_empty_a_mirror_that_the_downloads_link_to(site):
    chain(site)
    mirror = (site.root / "downloads").rename(site.path / "mirror")
    (site.root / "downloads").symlink_to(mirror)
    before = contents(mirror)
    assert "is a link" in site.run("clean", "--downloads").stderr
    assert before and contents(mirror) == before and (site.root / "downloads").is_symlink()


def test_a_store_that_has_lost_its_mark_is_still_one(site):
    chain(site)
    (site.root / "store.json").unlink()
    assert "4 installs" in site.run("reindex").stderr and (site.root / "store.json").exists()
