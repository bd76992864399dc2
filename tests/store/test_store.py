"""Identity, reuse, uninstalling, and a store that is shared, damaged or interrupted."""

import json
import os
import shutil

import pytest

from support import script
from support.freeze import fix_host
from support.skips import needs_x86


def hash_of(site, *spec):
    return site.json("spec", "--fresh", *spec)["roots"][0]


def test_the_hash_follows_what_changes_the_binaries_and_nothing_else(site):
    source = site.source("a", {"f": "1"})
    base = {
        "versions": [source], "variants": {"x": {"default": True}, "y": {"default": False}},
        "depends": ["b", "c"], "patches": ["p.patch"],
        "build": {"system": "autotools", "args": ["--b=${deps.b.prefix}"]},
    }

    def hash_with(*spec, patch="one", b={}, **changes):
        site.write("a", patch, "p.patch")
        site.recipe("a", **{**base, **changes})
        site.recipe("b", **b)
        site.recipe("c")
        return hash_of(site, "a@1.0", *spec)

    first = hash_with()
    assert {
        hash_with(summary="words", checks=[{"file": "f"}], depends=["c", "b"]),
        hash_with(versions=[{**source, "url": "https://example.org/moved"}, "0.9"]),
        hash_with(variants=dict(reversed(base["variants"].items()))),
        hash_with(build={"args": base["build"]["args"] + [{"arg": "z", "when": "+y"}],
                         "system": "autotools"}),
    } == {first}
    site.root = site.path / "elsewhere"
    assert hash_with() == first
    different = [
        hash_with("+y"),
        hash_with("cflags=-g"),
        hash_with(patch="two"),
        hash_with(versions=[{**source, "sha256": "1" * 64}]),
        hash_with(build={"system": "autotools"}),
        hash_with(languages=[]),
        hash_with(b={"build": script("true")}),
        hash_with(b={"env": {"dependents": [{"set": "X", "value": "1"}]}}),
    ]
    site.configure(packages={"a": {"args": ["--site"]}})
    assert len({first, hash_with(), *different}) == len(different) + 2


def test_an_install_is_reused_over_a_newer_version_unless_fresh(site):
    site.recipe("dep", variants={"x": {"default": False}})
    site.recipe("a", depends=["dep"])
    site.run("install", "dep+x")
    site.recipe("dep", versions=["1.0", "2.0"], variants={"x": {"default": False}})
    reused = site.run("spec", "a")
    assert "installed" in reused.stdout and "dep@1.0+x" in reused.stdout and reused.stderr == ""
    assert site.nodes("--fresh", "a")["dep"]["version"] == "2.0"
    assert site.built("a", "^dep~x") == ["a", "dep"]
    assert site.built("--fresh", "a") == []


def test_reuse_says_when_the_recipe_has_changed(site):
    site.recipe("a")
    site.recipe("top", depends=["a"])
    site.run("install", "a")
    site.recipe("a", build=script('touch "$PREFIX/other"'))
    assert "its recipe has changed" in site.run("install", "top").stderr
    assert site.built("a") == ["a"]
    shutil.rmtree(site.repo / "a")
    assert site.built("a") == []


def test_build_tools_are_not_solved_again_and_can_be_removed(site):
    site.recipe("tool")
    site.recipe("a", depends=[{"spec": "tool", "type": "build"}])
    site.run("install", "a")
    site.run("uninstall", "-y", "tool")
    site.recipe("tool", versions=[])
    assert site.built("a") == [] and list(site.nodes("a")) == ["a"]
    assert site.nodes("a")["a"]["built_with"][0]["version"] == "1.0"


def test_an_install_keeps_its_provider_and_its_external(site):
    (site.path / "ext").mkdir()
    site.configure(packages={"ext": {"externals": [{"spec": "ext@7", "prefix": "ext"}]}})
    site.recipe("ext")
    for name in ("one", "two"):
        site.recipe(name, provides=["mpi@:3"])
    site.recipe("a", depends=["mpi", "ext"])
    site.run("install", "a", "^two")
    site.configure()
    nodes = site.nodes("a")
    assert sorted(nodes) == ["a", "ext", "two"] and nodes["ext"]["version"] == "7"
    assert site.nodes("ext")["ext"]["status"] == "to-build"
    assert site.installed("mpi@3") == ["two"] and site.installed("ext") == []


def test_a_hash_names_an_install(site):
    site.recipe("dep", versions=["1.0", "2.0"])
    site.recipe("a", depends=["dep"])
    old = site.json("install", "dep@1.0")["roots"][0]
    site.run("install", "dep@2.0")
    assert site.nodes("a")["dep"]["version"] == "2.0"
    assert site.nodes("--fresh", "a", f"^/{old[:7]}")["dep"]["hash"] == old
    assert site.prefix(f"/{old[:5]}").name.endswith(old)
    assert "no install has a hash" in site.fails(2, "spec", "/0000")


def test_why_says_why_an_install_was_not_reused(site):
    site.recipe("dep", variants={"x": {"default": False}})
    site.recipe("a", depends=["dep+x"])
    old = site.json("install", "dep")["roots"][0]
    part = next(p for p in site.json("why", "dep", "a")["why"] if p["topic"] == "reuse")
    assert f"dep@1.0/{old[:7]} (dep@1.0~x" in part["summary"]
    assert [reason["text"] for reason in part["reasons"]] == ["a needs dep+x"]


def test_uninstall_protects_dependents_and_asks_first(site):
    site.recipe("dep", build=script(
        f'cd "$PREFIX"; mkdir ro; touch ro/f; chmod 555 ro; ln -s {site.repo} out'))
    site.recipe("a", depends=["dep"])
    site.run("install", "a")
    assert "a@1.0/" in site.fails(1, "uninstall", "-y", "dep")
    assert "-y removes" in site.fails(2, "uninstall", "a")
    site.run("uninstall", "a", stdin="n\n", status=1)
    assert site.installed() == ["a", "dep"]
    site.run("uninstall", "dep", "--dependents", stdin="y\n")
    site.assert_absent("a")
    site.assert_absent("dep")
    assert (site.repo / "a/recipe.yaml").exists()
    assert "no install fits" in site.fails(1, "uninstall", "-y", "a")


def test_an_ambiguous_spec_shows_how_its_matches_differ(site):
    site.recipe("dep", versions=["1.0", "2.0"])
    site.recipe("a", depends=["dep"])
    site.run("install", "a", "^dep@1.0")
    site.run("install", "a", "^dep@2.0")
    error = site.fails(2, "location", "a")
    assert "fits 2 installs" in error and "^dep@1.0/" in error and "^dep@2.0/" in error
    assert "they differ in ^dep" in error
    site.fails(2, "uninstall", "-y", "a")
    site.run("uninstall", "-y", "--all", "a")
    assert site.installed() == ["dep", "dep"]


def test_a_prefix_deleted_by_hand_is_noticed_and_rebuilt(site):
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    site.run("install", "a")
    (site.prefix("a") / "mark").touch()
    shutil.rmtree(site.prefix("dep"))
    assert site.installed() == []
    site.run("install", "a")
    assert site.installed() == ["a", "dep"] and (site.prefix("a") / "mark").exists()


@pytest.mark.parametrize("content", [None, b"", b"not a database" * 500])
def test_the_records_outlast_the_index(site, content):
    for name in "ab":
        site.recipe(name)
    site.run("install", "a")
    before = site.json("find")
    index = site.root / "index.db"
    index.unlink() if content is None else index.write_bytes(content)
    assert site.json("find") == before
    assert site.built("a", "b") == ["b"] and site.installed() == ["a", "b"]
    assert index.read_bytes().startswith(b"SQLite")


@pytest.mark.parametrize("change, message", [
    ({"format": 3}, "has format 3"), ({"os": "plan9"}, "is for plan9"),
])
def test_a_foreign_store_is_refused_untouched(site, change, message):
    for name in "ab":
        site.recipe(name)
    site.run("install", "a")
    mark = site.root / "store.json"
    mark.write_text(json.dumps({**json.loads(mark.read_text()), **change}))
    before = {p: p.stat().st_mtime_ns for p in site.root.rglob("*")}
    assert message in site.fails(2, "install", "b")
    assert {p: p.stat().st_mtime_ns for p in site.root.rglob("*")} == before


def test_queries_make_no_store(site):
    site.recipe("a")
    assert site.json("find") == {"roots": [], "nodes": []}
    site.run("spec", "a")
    assert not site.root.exists()


def test_the_hash_of_a_known_node_never_changes(site):
    """Stores and mirrors from earlier releases name nodes by it."""
    fix_host(site)
    site.write("a", "patch", "p.patch")
    site.recipe("b", languages=[], env={"dependents": [{"set": "B", "value": "${prefix}"}]})
    site.recipe(
        "a", languages=[], versions=[{"version": "1.0", "sha256": "1" * 64}], depends=["b"],
        variants={"x": {"default": True}}, patches=["p.patch"],
        build={"system": "cmake", "args": ["-DB=${deps.b.prefix}"],
               "after_install": [{"remove": "*.la"}]},
    )
    node = site.nodes("a", "cflags=-g")["a"]
    assert node["hash"] == "eqs2dbi4nnocngovmg7ic6yvk457wkvy"


def test_an_install_that_the_index_missed_still_counts(site):
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    site.run("install", "dep")
    before = (site.root / "index.db").read_bytes()
    site.run("install", "a")
    (site.root / "index.db").write_bytes(before)
    assert site.installed() == ["a", "dep"]
    assert "a@1.0/" in site.fails(1, "uninstall", "-y", "dep")
    site.run("uninstall", "-y", "--dependents", "dep")
    site.assert_absent("a")


def test_flags_are_reused_only_as_they_were_given(site):
    site.recipe("a")
    for flags in ("-O1 -O3", "-O3 -O1", "-O3"):
        assert site.built("a", f"cflags={flags}") == ["a"]
    assert site.built("a", "cflags=-O1 -O3") == []


@pytest.mark.parametrize("change", [{"depends": []}, {"conflicts": ["@1.0"]}])
def test_a_dropped_dependency_or_a_new_conflict_is_a_changed_recipe(site, change):
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    site.run("install", "a")
    site.recipe("a", **{"depends": ["dep"], **change})
    site.recipe("top", depends=["a"])
    assert site.nodes("top")["a"]["recipe_changed"]


def test_an_install_outlives_its_recipe_with_what_it_exports(site):
    site.recipe("dep", env={"dependents": [{"set": "FOO", "value": "${name}"}]})
    site.recipe("a", depends=["dep"], build=script('touch "$PREFIX/$FOO"'))
    site.run("install", "dep")
    shutil.rmtree(site.repo / "dep")
    site.run("install", "a")
    assert (site.prefix("a") / "dep").exists()


def test_a_daemon_does_not_outlive_its_build(site):
    pid = site.notes() / "pid"
    site.recipe("a", build=script(
        f"setsid -f sh -c 'echo $$ > {pid}; exec sleep 600'",
        f'until [ -s {pid} ]; do sleep 0.01; done; touch "$PREFIX/file"'))
    site.run("install", "a")
    assert not os.path.exists(f"/proc/{pid.read_text().strip()}")


def test_the_install_that_fits_todays_recipe_is_the_one_reused(site):
    for file in ("old", "new", "old"):
        site.recipe("a", build=script(f'touch "$PREFIX/{file}"'))
        fresh = site.json("install", "--fresh", "a")["roots"]
        assert site.json("spec", "a")["roots"] == fresh and site.run("spec", "a").stderr == ""


@needs_x86
def test_a_build_for_the_baseline_reuses_nothing_higher(site):
    site.recipe("dep")
    site.recipe("a", depends=["dep"])
    site.run("install", "dep", "target=x86_64_v2")
    assert site.nodes("a", "target=x86_64")["dep"]["target"] == "x86_64"
    assert site.nodes("a", "target=x86_64_v3")["dep"]["status"] == "installed"


def test_a_record_that_cannot_be_read_is_never_built_over(site):
    site.recipe("a")
    site.run("install", "a")
    prefix = site.prefix("a")
    (prefix / ".hpcpkg/record.json").write_text('{"format": 2}')
    (site.root / "index.db").unlink()
    assert "has format 2, and this hpcpkg knows only 1" in site.fails(1, "install", "a")
    assert (prefix / "file").exists()


def test_an_externals_environment_counts_in_the_hash_and_its_absence_spares_modules(site):
    def declare(value):
        site.configure(packages={"ext": {"externals": [
            {"spec": "ext@1", "prefix": "ext", "env": [{"set": "X", "value": value}]}]}})
        return hash_of(site, "a")

    (site.path / "ext").mkdir()
    site.recipe("ext")
    site.recipe("a", depends=["ext"])
    assert declare("1") != declare("2")
    site.run("install", "a")
    (site.path / "ext").rmdir()
    site.run("module", "refresh")
    assert len(list(site.root.glob("modules/tcl/a/1.0-*"))) == 1
