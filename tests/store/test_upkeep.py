"""verify, gc, clean and reindex."""

import json
import shutil

from support import USER, library, script


def faults(site, *spec):
    result = site.run("verify", "--json", *spec, status=None)
    found = {each["name"]: each["faults"] for each in json.loads(result.stdout)["installs"]}
    assert result.returncode == any(found.values())
    return found


def test_verify_finds_changed_missing_and_stray_files_and_broken_links(site):
    library(site)
    site.recipe("a", depends=["dep"], build=script(
        'cd "$PREFIX"; echo 1 > data; touch mode', USER.format('"$PREFIX/app"', "$LDFLAGS -lf")))
    site.run("install", "a")
    assert faults(site) == {"a": [], "dep": []}
    site.run("verify")
    a = site.prefix("a")
    (a / "data").write_text("2\n")
    (a / "mode").chmod(0o777)
    (a / "extra").touch()
    (site.prefix("dep") / "lib/libf.so").unlink()
    assert faults(site) == {
        "a": ["data is changed", "mode is changed", "extra is stray",
              f"app needs {site.prefix('dep')}/lib/libf.so, which is not found"],
        "dep": ["lib/libf.so is missing"],
    }
    shutil.rmtree(site.prefix("dep"))
    assert "its prefix or its record is gone" in site.fails(1, "verify", "dep")
    assert faults(site, "a")["a"][0] == "something that it needs is gone"


def test_verify_passes_over_no_spec(site):
    site.recipe("a")
    site.recipe("b")
    site.run("install", "a")
    assert "no install fits `b`" in site.fails(1, "verify", "a", "b")
    assert "1 install:" in site.run("verify", "a", "a@1.0").stderr


def test_gc_keeps_what_was_asked_for_and_what_that_runs_with(site):
    for name in ("lib", "tool", "later"):
        site.recipe(name)
    site.recipe("a", depends=["lib", "later", {"spec": "tool", "type": "build"}])
    site.run("install", "a")
    site.run("install", "later")
    site.run("gc", "-y")
    assert site.installed() == ["a", "later", "lib"]
    site.run("uninstall", "-y", "a")
    site.run("gc", "-y")
    assert site.installed() == ["later"]
    site.assert_absent("lib")


def test_clean_removes_only_what_failures_left(site):
    site.package("good", {"f": ""})
    site.recipe("bad", build=script("mkdir ro; touch ro/f; chmod 555 ro; false"))
    site.run("install", "good")
    site.fails(1, "install", "bad")
    half, foreign = site.root / f"opt/killed-1.0-{'a' * 32}", site.root / "opt/notes"
    half.mkdir()
    foreign.mkdir()
    site.run("clean")
    assert [*site.root.glob("stage/*"), *site.root.glob("logs/*")] == [] and not half.exists()
    assert foreign.exists() and site.installed() == ["good"] and (site.root / "downloads").exists()
    site.run("clean", "--downloads")
    assert not (site.root / "downloads").exists()


def test_reindex_rebuilds_the_index_and_forgets_what_is_gone(site):
    for name in "ab":
        site.recipe(name)
    site.run("install", "a", "b")
    before = site.json("find", "a")
    shutil.rmtree(site.prefix("b"))
    (site.root / "index.db").write_text("damaged" * 999)
    assert "1 install" in site.run("reindex").stderr
    assert site.json("find") == before
    site.assert_absent("b")


def test_a_first_install_in_an_older_store_keeps_the_other_modules_current(site):
    for name in "ab":
        site.recipe(name)
    site.run("install", "a")
    site.recipe("a", env={"run": [{"set": "ADDED", "value": "later"}]})
    site.run("module", "refresh")
    (site.root / "modules/settings.json").unlink()
    site.run("install", "b")
    assert site.shell("module load a; echo $ADDED") == "later\n"


def test_a_sites_own_compiler_module_is_not_overwritten(site):
    site.configure(modules={"layout": "hierarchical"})
    site.recipe("a")
    compiler = site.nodes("a")["a"]["compiler"]
    own = site.root / f"modules/tcl/{compiler['name']}/{compiler['version']}"
    own.parent.mkdir(parents=True)
    own.write_text("#%Module\n")
    site.run("install", "a")
    assert "is not hpcpkg's" in site.run("module", "refresh").stderr
    assert own.read_text() == "#%Module\n"


def test_an_install_keeps_its_recipes_test_files(site):
    site.recipe("a", tests=[{"name": "own", "run": "cat data", "expect": "kept"}])
    site.write("a", "kept", "tests/data")
    site.run("install", "a")
    shutil.rmtree(site.repo / "a")
    site.run("test", "a")
