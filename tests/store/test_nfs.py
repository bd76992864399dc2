"""A node that remembers what it has looked up, as an NFS client does; see forgetful.c."""

import shutil

import pytest

from support import compile_tool, gated, script, wait_until
from support.skips import needs_root


@pytest.fixture(scope="session")
def forgetful(open_folder):
    return compile_tool(open_folder, "forgetful", "-shared", "-fPIC", "-ldl")


@pytest.fixture
def site(site, forgetful):
    site.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"
    site.env.update(LD_PRELOAD=forgetful, FORGETFUL_ROOT=str(site.root))
    return site


@pytest.mark.parametrize("locks", ["auto", "claims"])
def test_a_node_that_waited_keeps_what_the_other_has_just_built(site, locks):
    notes = site.notes(locks={"method": locks})
    gated(site, "a", notes)
    site.recipe("b", depends=["a"], build=script('cp "$HPCPKG_DEP_A/file" "$PREFIX"'))
    first = site.start("install", "a")
    wait_until((notes / "pids").exists)
    second = site.start("install", "b")
    next(line for line in second.stderr if "Waiting" in line)
    (notes / "gate").touch()
    for process in (first, second):
        error = process.communicate(timeout=60)[1]
        assert process.returncode == 0, error
    assert len((notes / "pids").read_text().split()) == 1 and site.installed() == ["a", "b"]


def test_no_remembered_miss_changes_the_store(site):
    """Another node has made the store, with settings that this one lacks."""
    site.configure(modules={"hide_dependencies": False}, padding=len(str(site.root)) + 20,
                   locks={"method": "claims", "lease": 77})
    site.recipe("dep", languages=[])
    for name in ("app", "other"):
        site.recipe(name, depends=["dep"], languages=[])
    site.run("install", "app")
    site.configure()
    for path in site.root.glob("modules/*/dep/.modulerc*"):
        path.write_text("the site's own\n")

    def state():
        files = [path for path in site.root.rglob("*") if path.is_file() and path.name not in (
            "index.db", "index.backlog", "timings.json", "profiles.json") and (
            path.parent.name != "locks" or path.suffix == ".json")
            and path.parent.name != "lineages"]
        return {path: path.read_bytes() for path in files}

    before, generation = state(), 1
    paths = [path for path in sorted(site.root.rglob("*"))
             if not any(part in str(path) for part in ("/recipe", "/app", ".claims"))]
    assert {"store.json", "claims.json", "settings.json", "record.json"} <= {p.name for p in paths}
    for path in paths:
        print(path)
        site.env["FORGETFUL_MISSING"] = str(path)
        assert site.built("app", "other") == ["other"]
        for command in ("uninstall -y other", "gc -y", "clean"):
            site.run(*command.split())
        generation += 2
        now = state()
        for number in generation - 1, generation:
            made = site.root / f"generations/1/{number}.json"
            before[made] = now[made]
        assert now == before


@needs_root
@pytest.mark.parametrize("made", [False, True])
def test_a_squashed_root_gets_a_hint(open_site, made):
    site = open_site
    for name in "ab":
        site.recipe(name)
    site.root.mkdir()
    shutil.chown(site.root, 61001)
    if made:
        site.run("install", "a", user=61001, cwd="/")
    site.program = ["setpriv", "--bounding-set=-dac_override", *site.program]
    error = site.fails(1, "install", "b")
    assert "Permission denied" in error and "squashes root" in error


def test_a_lasting_path_that_was_remembered_as_missing_still_moves(site):
    site.recipe("p", versions=["1"])
    site.run("install", "p")
    [path] = site.root.glob("lasting/p-*")
    site.recipe("p", versions=["1", "2"])
    site.env["FORGETFUL_MISSING"] = str(path)
    site.run("upgrade", "-y", "p")
    assert path.samefile(site.prefix("p@2"))
