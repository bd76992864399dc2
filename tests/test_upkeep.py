"""verify, gc, clean and reindex."""

import json
import shutil

from support import USER, library, script


def faults(site, *spec):
    report = json.loads(site.run("verify", "--json", *spec, status=None).stdout)
    return {each["name"]: each["faults"] for each in report["installs"]}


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
              "app needs libf.so, which is not found"],
        "dep": ["lib/libf.so is missing"],
    }
    shutil.rmtree(site.prefix("dep"))
    assert "its prefix or its record is gone" in site.fails(1, "verify", "dep")
    assert faults(site, "a")["a"][0] == "something that it needs is gone"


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
