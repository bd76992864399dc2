"""A site's recipe over another."""

import json
import shutil

import pytest

from support import Site, let_clock_tick, script
from support.caches import Cache

PATCH = "--- a/{0}\n+++ b/{0}\n@@ -1 +1 @@\n-old\n+new\n"


def over(site, name="p", repo="site", **keys):
    path = site.path / repo / name / "recipe.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"name": name, "extends": name, **keys}, indent=1))
    return path.parent


@pytest.fixture
def base(site):
    """`p` installs two files, of which its own patch changes one, and its arguments."""
    site.package(
        "p", {"a": "old\n", "b": "old\n"}, patches=["fix.patch"], include=["common"],
        variants={"x": {"default": False}, "mode": {"values": ["s", "m"], "default": "s"}},
        build={"system": "script", "args": ["--base"], "steps": [{"script": "build.sh"}]},
        tests=[{"name": "both", "run": "cat ours theirs", "expect": "ours theirs"}],
    )
    site.write("p", PATCH.format("a"), "fix.patch")
    site.write("p", 'cp a b "$PREFIX"; echo "$@" > "$PREFIX/args"', "build.sh")
    site.write("p", "ours ", "tests/ours")
    site.write("_include", "variants: {arch: {values: [a, b], default: a}}", "common.yaml")
    (site.path / "site").mkdir()
    site.configure(repos=["site", "repo"])
    return site


def patched(site):
    """Its patch has the same name as the base's."""
    folder = over(site, patches="fix.patch", build={"args": "--site"})
    (folder / "fix.patch").write_text(PATCH.format("b"))
    (folder / "tests").mkdir()
    (folder / "tests/theirs").write_text("theirs")


def contents(site):
    return [(site.prefix("p") / name).read_text() for name in ("a", "b", "args")]


def test_each_file_is_beside_the_recipe_that_names_it(base):
    patched(base)
    base.run("lint")
    base.run("install", "p")
    assert contents(base) == ["new\n", "new\n", "--base --site\n"]
    base.run("test", "p")


def test_an_installs_copy_holds_both(base):
    patched(base)
    wanted = base.nodes("p")["p"]["hash"]
    base.run("install", "p")
    copy = base.prefix("p") / ".hpcpkg/recipe"
    shutil.rmtree(base.path / "site/p")
    shutil.rmtree(base.repo / "p")
    shutil.rmtree(base.repo / "_include")
    assert "both" in base.run("test", "p", "--json").stdout
    base.configure(repos=[str(copy)])
    assert base.nodes("--fresh", "p")["p"]["hash"] == wanted


def test_a_cache_holds_both(base):
    patched(base)
    cache = Cache(base)
    cache.push("p")
    cache.deploy(repos=["site", "repo"])
    assert base.built("p") == []
    shutil.rmtree(base.path / "site/p")
    shutil.rmtree(base.repo / "p")
    assert "both" in base.run("test", "p", "--json").stdout


def test_a_mirror_holds_both(base):
    patched(base)
    stack = base.path / "stack.yaml"
    stack.write_text("specs: [p]")
    base.run("lock", "-f", stack)
    base.run("mirror", "create", base.path / "mirror", "-f", stack, "--locked")
    far = Site(base.path / "far")
    far.configure(repos=["../mirror/recipes"], mirrors=["../mirror"])
    (base.path / "p-1.0.archive").unlink()
    far.run("--offline", "install", "-f", stack, "--locked")
    assert contents(far) == ["new\n", "new\n", "--base --site\n"]


@pytest.mark.parametrize("folder", ["site", "repo"])
def test_a_lock_notices_a_change_in_either(base, folder):
    patched(base)
    stack = base.path / "stack.yaml"
    stack.write_text("specs: [p]")
    base.run("lock", "-f", stack)
    patch = base.path / folder / "p/fix.patch"
    patch.write_text(patch.read_text().replace("new", "newer"))
    assert "have changed" in base.run("install", "-f", stack, "--locked", status=None).stderr
    base.assert_absent("p")


def test_what_changes_nothing_of_a_build_keeps_its_hash(base):
    before = base.nodes("p")["p"]["hash"]
    over(base, summary="Ours", versions=[base.source("p", {"c": ""}, version="0.9")],
         patches=[{"file": "old.patch", "when": "@0.9"}])
    assert base.nodes("p")["p"]["hash"] == before
    assert "Ours" in base.run("list").stdout


def test_variants_merge_by_key(base):
    over(base, variants={"x": {"default": True}, "mode": {"values": ["t"]}, "y": {},
                         "arch": {"default": "b"}})
    assert base.nodes("p")["p"]["variants"] == {"x": True, "mode": "s", "y": False, "arch": "b"}
    assert base.nodes("p", "mode=t", "arch=a")["p"]["variants"]["mode"] == "t"


def test_a_version_that_both_list_is_one(site):
    first, other = site.source("p", {"a": "old\n"}), site.source("q", {"a": "old\n", "q": ""})
    alternate = {key: other[key] for key in ("sha256", "url")}
    site.recipe("p", build=script('cp * "$PREFIX"'), versions=[
        {**first, "url": "http://127.0.0.1:9/gone", "alternates": [alternate]},
        {**site.source("p", {"b": ""}, version="2.0"), "preferred": True}])
    site.configure(repos=["site", "repo"])
    folder = over(site, versions=[{"version": "1.0", "preferred": True, "patches": ["a.patch"]}])
    (folder / "a.patch").write_text(PATCH.format("a"))
    site.run("install", "p")
    assert (site.prefix("p") / "q").exists() and (site.prefix("p") / "a").read_text() == "new\n"
    own = site.source("own", {"own": ""})
    over(site, versions=[{**own, "url": "http://127.0.0.1:9/own"}])
    assert site.nodes("--fresh", "p@1.0")["p"]["source"]["sha256"] == own["sha256"]


def test_the_index_notices_a_change_in_the_base(base):
    over(base)
    base.configure(repos=["site", "middle", "repo"])
    (base.path / "middle").mkdir()
    let_clock_tick()
    base.fails(2, "spec", "mpi")
    base.recipe("p", provides=["mpi"])
    let_clock_tick()
    assert "p" in base.nodes("mpi")
    over(base, repo="middle", provides=["blas"])
    assert "p" in base.nodes("blas") and "p" in base.nodes("mpi")


def test_messages_name_the_file_of_each_line(base):
    base.recipe("d")
    base.recipe("e")
    base.recipe("p", depends=["d"], patches=["gone.patch"], conflicts=[{"spec": "^e@1.0"}])
    over(base, depends=["e"], patches=["lost.patch"])
    problems = json.loads(base.run("lint", "p", "--json", status=2).stdout)["problems"]
    assert {(p["file"].split("/")[-3], p["message"].split("`")[1]) for p in problems} == {
        ("repo", "gone.patch"), ("site", "lost.patch")}
    error = base.fails(3, "spec", "p")
    assert "site/p/recipe.yaml:" in error and "repo/p/recipe.yaml:" in error
    base.recipe("p", depends=["d"])
    over(base, depends=["e"])
    assert "repo/p/recipe.yaml:" in base.run("why", "d", "p").stdout
    assert "site/p/recipe.yaml:" in base.run("why", "e", "p").stdout
    depends = base.json("info", "p")["depends"]
    assert [d["file"].split("/")[-3] for d in depends] == ["repo", "site"]
    assert "site/p/recipe.yaml:" in base.run("info", "p").stdout


def test_another_name_is_another_package(base):
    over(base, "q", extends="p", build={"args": ["--q"]})
    base.run("install", "q")
    assert (base.prefix("q") / "args").read_text() == "--base --q\n"


def test_a_loop_and_a_missing_base_are_refused(base):
    over(base, "a", extends="b")
    over(base, "b", extends="a")
    assert "goes round in a loop" in base.fails(2, "spec", "a")
    over(base, "c")
    assert "finds no recipe `c`" in base.fails(2, "spec", "c")
    over(base, "d", extends="../p")
    assert "the name of one recipe" in base.fails(2, "spec", "d")
    assert "p" in base.nodes("p")


def test_a_compilers_recipe_can_be_extended(site):
    over(site, "gcc", summary="The site's own")
    site.configure(repos=["site", "builtin"])
    assert "The site's own" in site.run("info", "gcc").stdout
    over(site, "gcc", detect={"version": {"run": ["echo", "99.1"], "match": "([0-9.]+)"}})
    assert site.nodes("zlib%gcc")["zlib"]["compiler"]["version"] == "99.1"


def test_a_mirror_keeps_a_recipe_of_its_own_that_is_extended(base):
    stack = base.path / "stack.yaml"
    stack.write_text("specs: [p]")
    base.run("mirror", "create", base.path / "mirror", "-f", stack)
    kept = (base.path / "mirror/recipes/p/recipe.yaml").read_text()
    over(base)
    base.configure(repos=["site", "mirror/recipes"])
    assert "would overwrite" in base.fails(1, "mirror", "create", base.path / "mirror", "-f", stack)
    assert (base.path / "mirror/recipes/p/recipe.yaml").read_text() == kept


def test_lint_finds_an_overlay_that_is_listed_too_late(base):
    over(base)
    base.configure(repos=["repo", "site"])
    assert "this is not read" in base.fails(2, "lint")
