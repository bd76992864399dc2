"""What a generation keeps, what follows one, and the walk against the model."""

import json
import os
import shutil

import pytest

from support import gated, script, tarball, wait_until
from support.walk import Walk

SOURCE = tarball({"word": "broken\n"})
PATCH = "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-broken\n+mended\n"
SAY = script('mkdir "$PREFIX/bin"; echo "echo $(cat word) $*" > "$PREFIX/bin/p"; '
             'chmod +x "$PREFIX/bin/p"')
FIX = {"patches": [{"file": "fix.patch", "fixes": "CVE-2099-1"}],
       "advisories": [{"id": "CVE-2099-1"}]}


@pytest.mark.parametrize("seed", [0, 1, 3, 9])
def test_a_random_walk_agrees_with_the_model(site, trip, seed):
    Walk(site, trip, seed).take(30)


def test_a_lock_does_not_undo_two_upgrades_of_what_an_upstream_still_has(site, trip):
    Walk(site, trip, 149).take(60)


def test_a_stack_has_modules_for_what_its_lock_brings_back_from_an_upstream(site, trip):
    Walk(site, trip, 173).take(60)


def speaker(site, **keys):
    site.write("p", PATCH, "fix.patch")
    site.package("p", SOURCE, build=SAY, languages=[], **keys)


def spoken(site):
    return site.shell("module load p; p").strip()


@pytest.fixture
def tuned(site):
    """The stack's checkout has a repository that patches `p`, and gives it a variable."""
    site.recipe("lib")
    speaker(site, depends=["lib"])
    own = site.path / "checkout/own/p"
    own.mkdir(parents=True)
    (own / "fix.patch").write_text(PATCH)
    (own / "recipe.yaml").write_text(json.dumps({
        "name": "p", "extends": "p", "patches": ["fix.patch"],
        "env": {"run": [{"set": "P_MODE", "value": "tuned"}]}}))
    site.root.mkdir()
    (site.root / "config.yaml").write_text(json.dumps({"repos": [str(site.repo)]}))
    (site.path / "config.yaml").write_text("{}")
    site.stack = site.path / "checkout/stack.yaml"
    site.keys = {"name": "s", "specs": ["p"], "repos": ["own", str(site.repo)],
                 "packages": {"p": {"args": ["--with-dm"]}}}
    site.stack.write_text(json.dumps(site.keys))
    site.run("install", "-f", site.stack)
    site.recipe("lib", versions=["2.0", "1.0"])
    return site


@pytest.mark.parametrize("checkout", ["there", "gone", "reused"])
def test_a_stack_keeps_its_recipes_and_args(tuned, checkout):
    if checkout == "gone":
        shutil.rmtree(tuned.stack.parent)
    if checkout == "reused":
        tuned.stack.write_text(json.dumps({**tuned.keys, "name": "another"}))
        (tuned.stack.parent / "own/p/recipe.yaml").write_text('{name: p, extends: p}')
    assert [each["name"] for each in tuned.json("outdated")["installs"]] == ["lib"]
    result = tuned.run("upgrade", "-y", "lib")
    assert ("as the root last saw them" in result.stderr) == (checkout != "there")
    tuned.run("reindex")
    for load in ("p", "stack/s p"):
        assert tuned.shell(f"module load {load}; p; echo $P_MODE") == "mended --with-dm\ntuned\n"
    assert tuned.installed("p ^lib@2") == ["p"]


def test_it_refuses_where_the_recipes_are_lost(tuned):
    tuned.recipe("other", versions=["1.0", "2.0"])
    tuned.run("install", "other@1")
    shutil.rmtree(tuned.stack.parent)
    for path in tuned.root.glob("generations/repos/*/p/fix.patch"):
        path.write_text("")
    for words in ("upgrade -y lib", "outdated"):
        assert "their copy" in tuned.fails(1, *words.split())
    tuned.run("upgrade", "-y", "other")
    tuned.run("reindex")
    assert tuned.shell("module load p; p; echo $P_MODE") == "mended --with-dm\ntuned\n"
    tuned.run("uninstall", "-y", "--stack", "s")


def test_a_request_that_shares_a_stacks_build_shares_its_successor(tuned):
    tuned.recipe("app", depends=["p"])
    tuned.run("install", "app")
    tuned.run("upgrade", "-y", "lib")
    assert tuned.installed("^lib@2") == ["app", "p"] and spoken(tuned) == "mended --with-dm"


def test_a_rollback_brings_the_configuration_back(tuned):
    tuned.stack.write_text(json.dumps({**tuned.keys, "packages": {"p": {"args": ["--new"]}}}))
    tuned.run("install", "-f", tuned.stack)
    assert spoken(tuned) == "mended --new"
    tuned.run("rollback", "-y", "--stack", "s")
    tuned.run("upgrade", "-y", "lib")
    assert spoken(tuned) == "mended --with-dm" and tuned.installed("p ^lib@2") == ["p"]


def advise(checkout, **keys):
    (checkout / "own/lib").mkdir(exist_ok=True)
    (checkout / "own/lib/recipe.yaml").write_text(json.dumps({
        "name": "lib", "extends": "lib",
        "advisories": [{"id": "CVE-2027-0001", "when": "@1"}], **keys}))


def test_an_upgrade_keeps_the_recipes_that_made_it(tuned):
    advise(tuned.stack.parent, versions=["3.0"])
    tuned.run("upgrade", "-y", "lib")
    shutil.rmtree(tuned.stack.parent)
    tuned.run("upgrade", "-y", "lib")
    assert tuned.installed("p ^lib@3") == ["p"] and tuned.installed("lib@2") == []
    tuned.run("outdated", "--check")
    tuned.run("rollback", "-y")
    assert "CVE-2027-0001" in tuned.run("outdated", "--check", status=1).stdout


@pytest.mark.parametrize("checkouts", ["there", "gone"])
def test_a_rollback_takes_back_no_advisory(tuned, checkouts):
    later = shutil.copytree(tuned.stack.parent, tuned.path / "later")
    advise(later)
    (later / "stack.yaml").write_text(json.dumps({**tuned.keys, "specs": ["p ^lib@2"]}))
    tuned.run("install", "-f", later / "stack.yaml")
    if checkouts == "gone":
        shutil.rmtree(later)
        shutil.rmtree(tuned.stack.parent)
    tuned.run("rollback", "-y", "--stack", "s")
    assert "CVE-2027-0001" in tuned.run("outdated", "--check", status=1).stdout
    tuned.run("upgrade", "-y", "lib")
    tuned.run("outdated", "--check")


def test_a_stacks_module_settings_outlast_other_commands(site):
    site.recipe("lib", versions=["1.0", "2.0"])
    site.recipe("other")
    site.configure(modules={"suffixes": {"other": "x"}})
    file = site.path / "stack.yaml"

    def default():
        return site.shell("module load lib; echo $LOADEDMODULES")[:7]

    file.write_text(json.dumps({"specs": ["lib@1", "lib@2"], "modules": {"defaults": ["lib@1"]}}))
    for words in (["install", "-f", file], ["install", "other"], ["reindex"]):
        site.run(*words)
        assert default() == "lib/1.0"
    file.write_text(json.dumps({"specs": ["lib@1", "lib@2"]}))
    for words in (["module", "refresh", "-f", file], ["reindex"]):
        site.run(*words)
        assert default() == "lib/2.0"


@pytest.mark.parametrize("change", ["patch", "args"])
def test_install_builds_what_is_named_after_a_change_and_users_get_that(site, change):
    variants = {"x": {"default": False}}
    speaker(site, variants=variants)
    site.run("install", "p+x")
    site.run("view", site.path / "view", "p")
    speaker(site, variants=variants, **({"patches": ["fix.patch"]} if change == "patch" else {}))
    site.configure(packages={"p": {"args": ["--new"] if change == "args" else []}})
    now = "mended" if change == "patch" else "broken --new"
    assert site.built("p") == ["p"] and site.installed("p+x") == ["p", "p"]
    assert spoken(site) == site.shell(f"{site.path}/view/bin/p").strip() == now
    assert site.built("p") == []
    site.run("rollback", "-y")
    assert spoken(site) == site.shell(f"{site.path}/view/bin/p").strip() == "broken"
    assert site.built("p") == [] and spoken(site) == now
    site.run("gc", "-y", "--replaced")
    assert site.installed() == ["p"]


@pytest.mark.parametrize("fixes", [False, True])
def test_a_dependency_is_reused_unless_it_lacks_a_fix(site, fixes):
    speaker(site)
    site.recipe("app", depends=["p"])
    site.run("install", "app")
    speaker(site, **(FIX if fixes else {"patches": ["fix.patch"]}))
    assert site.built("app") == (["app", "p"] if fixes else [])
    assert spoken(site) == ("mended" if fixes else "broken")
    site.run("outdated", "--check")


def test_an_install_that_is_named_by_its_hash_is_taken_as_it_is(site):
    speaker(site)
    site.recipe("app", depends=["p"])
    [old] = site.json("install", "app")["roots"]
    speaker(site, **FIX)
    assert site.built(f"app/{old}") == []


def test_another_build_of_a_changed_package_is_not_replaced(site):
    for name in ("one", "two"):
        site.recipe(name, provides=["mpi"])
    speaker(site, depends=["mpi"])
    site.run("install", "p", "^one")
    speaker(site, depends=["mpi"], patches=["fix.patch"])
    site.run("install", "p", "^two")
    site.run("gc", "-y", "--replaced")
    assert site.installed("p") == ["p", "p"]


def test_a_cached_binary_that_lacks_a_fix_is_not_restored(site):
    speaker(site)
    site.recipe("app", depends=["p"])
    site.run("install", "app")
    site.run("cache", "keygen", site.path / "key")
    site.run("cache", "push", "--key", site.path / "key", site.path / "cache", "app")
    site.configure(caches=[{"url": "cache", "key": "key.pub"}])
    speaker(site, **FIX)
    site.root = site.path / "new"
    site.fails(1, "install", "--cache-only", "app")
    assert site.built("app") == ["app", "p"] and spoken(site) == "mended"


def test_of_two_upgrades_at_once_the_later_says_so_and_loses_nothing(site):
    notes = site.notes()
    gated(site, "low", notes)
    site.recipe("app", depends=["low"])
    (notes / "gate").touch()
    site.run("install", "app")
    for each in notes.iterdir():
        each.unlink()
    gated(site, "low", notes, versions=["2.0", "1.0"])
    site.recipe("app", versions=["2.0", "1.0"], depends=["low"])
    with site.start("upgrade", "-y", "low") as slow:
        wait_until((notes / "pids").exists)
        try:
            site.run("upgrade", "-y", "app")
        finally:
            (notes / "gate").touch()
        assert "another command has just changed" in slow.communicate()[1] and slow.returncode == 1
    site.run("upgrade", "-y", "low")
    site.run("gc", "-y", "--replaced")
    assert site.installed() == ["app", "low"] and site.installed("app@2 ^low@2") == ["app"]


def test_a_rollback_keeps_what_was_installed_since(site):
    site.recipe("lib", versions=["1.0", "2.0"])
    site.recipe("other")
    for words in ("install lib@1", "upgrade -y lib", "install other", "rollback -y",
                  "gc -y --replaced"):
        site.run(*words.split())
    assert site.installed() == ["lib", "other"] and site.installed("lib@1") == ["lib"]


def test_check_counts_a_replaced_install_that_a_default_still_names(site):
    site.recipe("lib", versions=["1.0", "2.0"], advisories=[{"id": "CVE-2099-1", "when": "@1"}])
    site.configure(modules={"defaults": ["lib@1"]})
    site.run("install", "lib@1")
    site.run("upgrade", "-y", "lib")
    site.fails(1, "outdated", "--check")


def test_a_second_file_of_the_same_stack_is_warned_of(site):
    site.recipe("lib", versions=["1.0", "2.0"])
    site.recipe("app", depends=["lib"])
    for slot, version in enumerate("12"):
        file = site.path / f"slot{slot}/stack.yaml"
        file.parent.mkdir()
        file.write_text(f"specs: [app ^lib@{version}]")
        assert ("slot0/stack.yaml keep" in site.run("install", "-f", file).stderr) == bool(slot)


@pytest.fixture
def viewed(site):
    site.recipe("lib", versions=["1.0", "2.0"], advisories=[{"id": "CVE-2099-1", "when": "@1"}],
                build=script('echo $HPCPKG_VERSION > "$PREFIX/version"'))
    site.run("install", "lib@1")
    site.view = site.path / os.fsdecode(b"project/caf\xe9")
    site.start("view", site.view, "lib", errors="replace").communicate()
    return site


def run_bytes(site, *words):
    with site.start(*words, errors="replace") as process:
        return process.communicate()[1], process.returncode


def test_a_view_that_is_out_of_sight_keeps_its_installs_in_force_until_it_follows(viewed):
    site, away = viewed, viewed.path / "unmounted"
    site.view.parent.rename(away)
    assert "stays as it was" in run_bytes(site, "upgrade", "-y", "lib")[0]
    assert "is not to be seen from here" in run_bytes(site, "gc", "-y", "--replaced")[0]
    site.fails(1, "outdated", "--check")
    away.rename(site.view.parent)
    assert (site.view / "version").read_text() == "1.0\n"
    assert run_bytes(site, "module", "refresh")[1] == 0
    assert (site.view / "version").read_text() == "2.0\n"
    site.run("outdated", "--check")


def test_uninstall_spares_a_view_until_that_is_removed(viewed):
    said, status = run_bytes(viewed, "uninstall", "-y", "lib")
    assert status == 1 and "view --remove" in said and (viewed.view / "version").exists()
    assert run_bytes(viewed, "view", "--remove", viewed.view)[1] == 0
    assert list(viewed.view.parent.iterdir()) == []
    viewed.run("uninstall", "-y", "lib")
    assert run_bytes(viewed, "view", "--remove", viewed.view)[1] == 2


def test_lost_profiles_are_summed_up_again_from_the_generations(site, trip):
    walk = Walk(site, trip, 7)
    walk.take(15)
    for path in site.root.glob("**/profiles.json"):
        path.unlink()
    site.run("reindex")
    walk.check_names(*walk.check_store())
    shutil.rmtree(site.root / "generations")
    (site.root / "profiles.json").unlink()
    site.run("gc", "-y", "--replaced")
    assert walk.model.wanted() <= set(walk.installs())


def test_very_many_requests_are_kept_in_a_list_of_their_own(site):
    site.recipe("p", variants={"k": {"values": "any", "default": "a"}}, languages=[])
    (site.path / "s.yaml").write_text(json.dumps({"specs": [f"p k=v{i}" for i in range(140)]}))
    site.run("install", "-f", site.path / "s.yaml")
    site.run("mark", "--asked", "--all", "p")
    site.run("uninstall", "-y", "-f", site.path / "s.yaml")
    site.run("mark", "--dependency", "p k=v7")
    site.run("install", "p k=new")
    site.run("gc", "-y")

    def kept():
        return {each["variants"]["k"] for each in site.json("find")["nodes"] if each["requested"]}

    wanted = {f"v{i}" for i in range(140) if i != 7} | {"new"}
    assert kept() == wanted and len(site.installed()) == 140
    assert (site.root / "profiles.json").stat().st_size < 1000

    for file in (site.root / "generations/roots").iterdir():
        file.write_text(file.read_text()[33:])
    assert "does not match its checksum" in site.fails(1, "gc", "-y")
    for file in site.root / "profiles.json", site.root / "generations/profiles.json":
        file.unlink()
    site.run("reindex")
    site.run("gc", "-y")
    assert kept() == wanted
