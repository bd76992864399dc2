"""A root on top of others, which it cannot write."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import TOP, USER, library, script, snapshot
from support.freeze import thaw

USER_ID = 61001


def use(site, root, *upstreams, **config):
    site.root = site.path / root
    site.configure(upstreams=upstreams, **config)


def recipes(site):
    library(site)
    site.recipe("app", depends=["dep"], build=script(
        'mkdir "$PREFIX/bin"; echo "$HPCPKG_DEP_DEP" > "$PREFIX/where"',
        USER.format('"$PREFIX/bin/app"', "$LDFLAGS -lf")))


@pytest.fixture
def group(site):
    """The site has `dep`, and the group has built `app` on it."""
    recipes(site)
    use(site, "the-site")
    site.run("install", "dep")
    use(site, "the-group", "the-site")
    assert site.built("app") == ["app"]
    return site


def assert_runs(site, dep_root):
    """`app` works, and has the library of that root."""
    app, dep = site.prefix("app"), site.prefix("dep")
    assert dep.parents[1] == site.path / dep_root and (app / "where").read_text() == f"{dep}\n"
    loaded = subprocess.check_output(["ldd", app / "bin/app"], text=True).split()
    assert [Path(it).resolve().parents[1] for it in loaded if it.endswith("/libf.so")] == [dep]
    site.shell("module load app; app")
    site.run("verify")


def site_removes_dep(site):
    use(site, "the-site")
    site.run("uninstall", "-y", "dep")
    use(site, "the-group", "the-site")


def test_another_user_builds_on_a_root_and_changes_nothing_in_it(open_site):
    site = open_site
    recipes(site)
    shutil.copytree(TOP / "recipes", site.path / "recipes")  # for the compilers
    (site.path / "bin").mkdir()
    site.program = [shutil.copy(site.program[0], site.path / "bin")]
    use(site, "the-site")
    site.run("install", "dep")
    (site.root / "index.backlog").unlink()
    before = snapshot(site.root)
    use(site, "the-group", "the-site")
    site.env["HOME"] = str(site.path / "home")
    site.program = ["setpriv", f"--reuid={USER_ID}", f"--regid={USER_ID}", "--clear-groups",
                    *site.program]
    assert site.built("dep", "app") == ["app"]
    assert_runs(site, "the-site")
    for words in ("test dep", "verify dep", "log dep", "mark --dependency dep", "mark --asked dep",
                  "reindex", "module refresh", "clean", "uninstall -y app", "gc -y --replaced"):
        assert "warning" not in site.run(*words.split()).stderr
    assert "is in the upstream" in site.fails(1, "uninstall", "-y", "dep")
    assert snapshot(site.path / "the-site") == before


def test_even_one_who_may_write_there_does_not(group):
    before = snapshot(group.path / "the-site")
    for words in ("install dep", "mark --dependency dep", "uninstall -y app", "gc -y", "reindex"):
        group.run(*words.split())
    assert snapshot(group.path / "the-site") == before and group.installed() == ["dep"]


def test_find_and_modules_tell_whose_an_install_is(group):
    nodes = {node["name"]: node for node in group.json("find")["nodes"]}
    assert "upstream" not in nodes["app"] and nodes["dep"]["wanted_by"] == []
    assert nodes["dep"]["upstream"] == str(group.path / "the-site")
    assert group.run("find").stdout == group.run("find", "app", "dep").stdout
    assert f"upstream in {group.path}/the-site" in group.run("find", "dep").stdout
    assert [each["name"] for each in group.json("verify")["installs"]] == ["app"]
    group.shell("module load " + group.run("module", "name", "dep").stdout)


@pytest.mark.parametrize("back", [False, True])
def test_a_loss_is_named_and_the_next_install_mends_it(group, back):
    site_removes_dep(group)
    assert group.installed() == []
    assert f"is gone from {group.path}/the-site/opt" in group.run("find").stderr
    assert "dep@1.0/" in group.fails(1, "verify")
    group.run("gc", "-y")
    if back:
        use(group, "the-site")
        group.run("install", "dep")
        use(group, "the-group", "the-site")
    assert group.built("app") == ([] if back else ["app", "dep"])
    assert_runs(group, "the-site" if back else "the-group")


def test_a_copy_elsewhere_does_not_pass_for_what_was_lost(group):
    site_removes_dep(group)
    group.run("install", "dep")
    assert group.installed() == ["dep"]
    group.recipe("top", depends=["app"])
    assert group.built("top") == ["app", "top"]
    group.run("uninstall", "-y", "top")
    group.run("gc", "-y")
    assert_runs(group, "the-group")


def test_an_upstream_that_is_away_costs_no_install(group):
    theirs, app = group.path / "the-site", group.prefix("app")
    theirs.rename(group.path / "unmounted")
    theirs.mkdir()
    assert "perhaps is not mounted" in group.run("find").stderr
    assert "is away" in group.fails(1, "install", "app")
    for words in ("gc -y", "clean", "reindex"):
        group.run(*words.split())
    assert os.listdir(group.root / "opt") == [app.name] and os.listdir(theirs) == []
    (group.path / "unmounted").rename(theirs)
    assert_runs(group, "the-site")


def test_a_chain_is_followed_and_a_loop_ends(group):
    group.recipe("top", depends=["app"])
    (group.path / "link").symlink_to("mine")
    use(group, "mine", "mine", "the-group")
    assert group.built("top") == ["top"]
    use(group, "the-site", "link")
    group.run("reindex")
    for root, upstream in (("the-site", "mine"), ("mine", "the-group")):
        use(group, root, upstream, "link")
        assert group.installed() == ["app", "dep", "top"] and group.run("find").stderr == ""


@pytest.mark.parametrize("index", ["lost", "stale", "damaged"])
def test_the_records_count_whatever_the_upstreams_index_says(group, index):
    file = group.path / "the-site/index.db"
    old = file.read_bytes()
    use(group, "the-site")
    group.recipe("later")
    group.run("install", "later")
    file.write_bytes(old if index == "stale" else b"damaged" * 999)
    if index == "lost":
        file.unlink()
    before = snapshot(group.root)
    use(group, "the-group", "the-site")
    assert group.built("later", "app") == [] and snapshot(group.path / "the-site") == before


@pytest.mark.parametrize("frozen", sorted((TOP / "tests/frozen").iterdir()), ids=lambda p: p.stem)
def test_an_older_releases_root_serves_as_it_is(site, frozen):
    thaw(frozen, site)
    theirs, file = site.root, site.path / "config.yaml"
    before = snapshot(theirs)
    file.write_text(json.dumps({**json.loads(file.read_text()), "upstreams": [str(theirs)]}))
    site.root = site.path / "mine"
    site.recipe("top", languages=["c"], depends=["app"])
    assert site.built("--offline", "top", "%standin", "target=znver2") == ["top"]
    assert site.json("find", "app")["nodes"][0]["size"] > 0 and snapshot(theirs) == before


def test_the_audit_refuses_an_upstreams_library_that_is_no_dependency(group):
    dep = group.prefix("dep")
    use(group, "the-site")
    group.recipe("other")
    group.run("install", "other")
    use(group, "the-group", "the-site")
    group.recipe("stray", depends=["other"], build=script(
        USER.format('"$PREFIX/app"', f"-L{dep}/lib -Wl,-rpath,{dep}/lib -lf")))
    assert "is not a link or run dependency" in group.fails(1, "install", "stray")


def test_a_lock_is_the_same_with_and_without_an_upstream(group):
    file = group.path / "stack.yaml"
    file.write_text("specs: [app, dep]")
    group.run("lock", "-f", file)
    assert group.built("-f", file, "--locked") == []
    group.run("uninstall", "-y", "-f", file)
    text = file.with_suffix(".lock").read_text()
    use(group, "alone")
    group.run("lock", "-f", file, "--update", "all")
    assert file.with_suffix(".lock").read_text() == text


@pytest.mark.parametrize("built_on", ["the-site", None])
@pytest.mark.parametrize("restored_on", ["site2", None])
def test_a_cache_carries_installs_between_layouts(site, built_on, restored_on):
    recipes(site)
    for root in filter(None, (built_on, restored_on)):
        use(site, root)
        site.run("install", "dep")
    use(site, "the-group", *filter(None, [built_on]))
    site.run("install", "app")
    site.run("cache", "keygen", site.path / "key")
    pushed = site.json("cache", "push", "--key", site.path / "key", site.path / "cache", "app")
    assert len(pushed["pushed"]) == 2
    for root in ("the-group", "the-site"):
        shutil.rmtree(site.path / root, ignore_errors=True)
    use(site, "new", *filter(None, [restored_on]), caches=[{"url": "cache", "key": "key.pub"}])
    assert len(site.json("install", "--cache-only", "app")["restored"]) == (1 if restored_on else 2)
    assert_runs(site, restored_on or "new")


def test_a_new_build_takes_what_the_site_has_put_in_force(group):
    use(group, "the-site")
    recipe = group.repo / "dep/recipe.yaml"
    recipe.write_text(recipe.read_text().replace("return 1", "return 2"))
    group.run("upgrade", "-y", "dep")
    new = group.prefix("dep")
    use(group, "the-group", "the-site")
    group.recipe("top", depends=["dep"])
    assert group.prefix("dep") == new and group.nodes("top")["dep"]["prefix"] == str(new)
    use(group, "the-site")
    group.run("gc", "-y", "--replaced")
    use(group, "the-group", "the-site")
    assert group.built("app") == ["app"]
    group.shell("module load app; app")
    assert "# broken" in group.fails(2, "uninstall", "-y", "app")


def test_both_roots_may_have_the_same_install(site):
    recipes(site)
    site.recipe("top", depends=["app", "dep"], build=script(
        USER.format('"$PREFIX/top"', "$LDFLAGS -lf")))
    use(site, "the-group")
    site.run("install", "dep")
    use(site, "the-site", padding=150)
    site.run("install", "app")
    use(site, "the-group", "the-site")
    assert site.built("top") == ["top"] and site.installed() == ["app", "dep", "top"]
    site.run("verify", "top")
    site.run("verify", "app")
    site.run("mark", "--dependency", "dep")
    site.run("gc", "-y")
    subprocess.run([site.prefix("top") / "top"], check=True)
