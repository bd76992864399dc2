"""The index and its backlog, in a store that counts as large."""

import json
import shutil
import sqlite3

import pytest


def indexed(site):
    with sqlite3.connect(site.root / "index.db") as index:
        rows = index.execute("SELECT name, json FROM nodes")
        return {name: json.loads(row) for name, row in rows}


@pytest.fixture
def large(site):
    """`old` is in the index, which is the size of some thousand rows, and `a` is in the backlog."""
    for name, deps in {"old": [], "dep": [], "a": ["dep", "old"], "b": ["a"]}.items():
        site.recipe(name, depends=deps, languages=[])
    site.run("install", "old")
    with sqlite3.connect(site.root / "index.db") as index:
        index.execute("CREATE TABLE filler AS SELECT zeroblob(2000000)")
    site.run("install", "a")
    return site


def test_an_install_does_not_copy_a_large_index_until_several_have_come(large):
    assert list(indexed(large)) == ["old"] and large.installed() == ["a", "dep", "old"]
    assert large.prefix("/" + large.prefix("a").name[-32:][:5]).name.startswith("a-")
    assert large.built("b") == ["b"] and list(indexed(large)) == ["old"]
    for i in range(5):
        large.recipe(f"more{i}", languages=[])
        large.run("install", f"more{i}")
    assert len(indexed(large)) == 9


def test_a_query_reads_only_the_records_that_it_is_about(large):
    (large.prefix("a") / ".hpcpkg/record.json").write_text("")
    assert large.run("location", "dep").stderr == ""
    assert "record.json" in large.run("find").stderr


@pytest.mark.parametrize("text", [None, "", "{}"])
def test_the_backlog_may_be_lost(large, text):
    path = large.root / "index.backlog"
    path.unlink() if text is None else path.write_text(text)
    assert large.installed() == ["a", "dep", "old"]


def test_a_prefix_that_is_put_back_by_hand_is_seen(large):
    prefix = large.prefix("a")
    shutil.copytree(prefix, large.path / "backup")
    large.run("uninstall", "-y", "a")
    shutil.copytree(large.path / "backup", prefix)
    assert large.installed("a") == ["a"]


def test_a_removal_is_never_put_off(large):
    large.run("uninstall", "-y", "a")
    assert sorted(indexed(large)) == ["dep", "old"]


def test_a_row_of_the_first_releases_gives_way_to_its_record(large):
    """It has no checksum, and lacks what they did not know."""
    large.run("uninstall", "-y", "a")
    row = indexed(large)["dep"]
    lossy = {key: value for key, value in row.items() if key not in ("seal", "env")}
    with sqlite3.connect(large.root / "index.db") as index:
        index.execute("UPDATE nodes SET json = ? WHERE name = 'dep'", [json.dumps(lossy)])
    assert large.json("find", "dep")["nodes"][0]["env"] == row["env"]
    large.run("verify")


def test_the_externals_of_the_backlog_are_known_by_name(large):
    (large.path / "ext").mkdir()
    large.configure(packages={"ext": {"externals": [{"spec": "ext@7", "prefix": "ext"}]}})
    large.recipe("ext")
    large.recipe("user", depends=["ext"])
    large.run("install", "user")
    assert "ext" in indexed(large)


def test_the_quick_listing_is_the_same_as_that_by_spec(site):
    site.recipe("dep", versions=["1.9", "1.10"], variants={"k": {"values": "any", "default": "x"}})
    site.recipe("a", depends=["dep"])
    for words in (["dep@1.10", "k=z"], ["dep@1.9", 'cflags=-DX="y z"'], ["a", "^dep@1.10 k=y"]):
        site.run("install", *words)
    assert site.run("find").stdout == site.run("find", "a", "dep").stdout
    shutil.rmtree(site.prefix("dep k=y"))
    assert site.run("find").stdout == site.run("find", "dep").stdout
    assert len(site.run("find").stdout.splitlines()) == 2


def test_a_query_passes_over_what_is_below_the_builds_that_do_not_fit(site):
    """A row that does not match its checksum gives a warning as soon as it is read."""
    site.recipe("lib", languages=[])
    site.recipe("app", languages=[], versions=["1", "2"], provides=["mpi"],
                variants={"x": {"default": False}}, depends=[{"spec": "lib", "when": "@1~x"}])
    site.run("install", "app@1~x")
    for spec in ("app@2", "app@1+x"):
        site.run("install", spec)
    short = site.prefix("app@2").name[-32:][:7]
    with sqlite3.connect(site.root / "index.db") as index:
        index.execute("UPDATE nodes SET json = json || ' ' WHERE name = 'lib'")
    for spec in ("app@2", "app+x", "mpi+x", f"/{short}"):
        found = site.run("location", spec)
        assert "/app-" in found.stdout and found.stderr == ""
    assert "index.db is damaged" in site.run("location", "app@1~x").stderr


def test_many_builds_of_one_package_all_get_their_modules(site):
    site.recipe("p", languages=[], variants={"k": {"values": "any", "default": "a"}})
    stack = site.path / "stack.yaml"
    stack.write_text(json.dumps({"specs": [f"p k=a{i}" for i in range(40)]}))
    site.run("install", "-f", stack)
    written = {path: path.read_bytes() for path in site.root.glob("modules/*/p/*")}
    site.run("module", "refresh")
    assert len(list(site.root.glob("modules/tcl/p/1.0-*"))) == 40
    assert {path: path.read_bytes() for path in site.root.glob("modules/*/p/*")} == written


@pytest.mark.parametrize("column", ["version", "installed_at", "size", "needs", "spec", "checksum"])
def test_a_damaged_column_gives_no_wrong_listing(site, column):
    site.recipe("dep", languages=[])
    site.recipe("a", depends=["dep"], languages=[])
    site.run("install", "a")
    listing = site.run("find").stdout
    with sqlite3.connect(site.root / "index.db") as index:
        index.execute(f"UPDATE nodes SET {column} = '7' WHERE name = 'a'")
    found = site.run("find")
    assert found.stdout == listing and "index.db is damaged" in found.stderr
