"""Named releases of a stack, side by side in one root."""

import json
import os
import pwd
import shutil
from types import SimpleNamespace

import pytest

from support import script
from support.freeze import fix_host
from support.module_systems import User, both, newest
from support.skips import needs_x86
from support.stacks import deploy


def package(site, name, versions, **keys):
    site.recipe(name, versions=versions, build=script(
        f'mkdir "$PREFIX/bin"; echo "echo {name} $HPCPKG_VERSION" > "$PREFIX/bin/{name}"; '
        f'chmod +x "$PREFIX/bin/{name}"'), **keys)


def recipes(site):
    package(site, "pmx", ["1", "2"], advisories=[{"id": "CVE-2099-1", "when": "@1"}])
    package(site, "ompi", ["4", "5"], depends=[{"spec": "pmx", "type": "run"}], provides=["mpi"],
            languages=["c"])
    package(site, "tool", ["1"])
    package(site, "fresh", ["1"], depends=[{"spec": "tool", "type": "build"}])
    package(site, "app", ["1"], depends=["mpi"], languages=["c"])


@pytest.fixture
def years(site):
    recipes(site)
    deploy(site, "2026a", "ompi@4 ^pmx@1")
    deploy(site, "2027a", "ompi@5 ^pmx@2", "fresh")
    return site


def said(site, system, *loads, command="ompi; pmx", **env):
    """What the programs print after each way of loading them, or `-` if that fails."""
    text = "".join(f"(module load {words} && echo $({command}) || echo -) 2>/dev/null\n"
                   for words in loads)
    return User(site, system, **env).run(f". {site.root}/modules/init.sh\n{text}",
                                         use=False).splitlines()


def stacks(site):
    return {each["name"]: (each["generation"], each["installs"], each["default"])
            for each in site.json("stack", "list")["stacks"]}


OLD, FIXED, NEW = "ompi 4 pmx 1", "ompi 4 pmx 2", "ompi 5 pmx 2"


@both
def test_next_years_stack_is_unseen_until_it_is_the_default(years, system):
    assert stacks(years) == {"2026a": (1, 2, True), "2027a": (1, 3, False)}
    loads = ["ompi", "ompi/5", "stack/2026a ompi", "stack/2027a ompi", "stack ompi"]
    assert said(years, system, *loads) == [OLD, "-", OLD, NEW, OLD]
    assert said(years, system, "fresh", "tool", "pmx/2", command="true") == ["-"] * 3
    assert User(years, system).avail() == ["ompi", "stack"]
    assert years.prefix("ompi").name.startswith("ompi-4-")
    full = years.run("module", "name", "ompi").stdout.strip()
    years.run("stack", "default", "2027a")
    assert said(years, system, *loads, full, "ompi/4") == [NEW, NEW, OLD, NEW, NEW, OLD, "-"]
    assert stacks(years) == {"2026a": (1, 2, False), "2027a": (1, 3, True)}


@newest
@both
def test_a_loaded_stack_gives_its_own_builds_and_no_others(years, system):
    years.run("stack", "default", "2027a")
    user = User(years, system)
    for name in ("fresh", "ompi/5", years.run("module", "name", "ompi").stdout.strip()):
        failed, text, env = user.attempt("module load stack/2026a", f"module load {name}")
        assert failed and "OMPI_DIR" not in env and "FRESH_DIR" not in env
    assert "is not part of stack/2026a" in " ".join(text.split())
    assert user.avail("module load stack/2026a") == ["ompi", "stack"]
    assert user.run("module load stack/2026a\nmodule load ompi/4\nompi") == "ompi 4\n"
    first, _, last = user.steps("true", "module load stack/2026a ompi", "module purge")
    assert first == last
    loaded = user.run("module load stack/2026a\nmodule load stack/2027a || true\n"
                      "echo $LOADEDMODULES")
    assert loaded == {"lmod": "stack/2027a\n", "modules": "stack/2026a\n"}[system]
    assert user.run("module load stack/2026a\nmodule switch stack/2026a stack/2027a\n"
                    "module load ompi\nompi") == "ompi 5\n"


@newest
@both
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
def test_a_switch_of_stacks_loads_the_same_names_again(site, system, layout):
    """`tool` is one build in both. The later `ompi` needs `extra` in place of `old`."""
    recipes(site)
    site.configure(modules={"layout": layout})
    package(site, "ompi", ["4", "5"], provides=["mpi"], languages=["c"], depends=[
        {"spec": "pmx", "type": "run"}, {"spec": "old", "type": "run", "when": "@4"},
        {"spec": "extra", "type": "run", "when": "@5"}])
    for name in ("old", "extra"):
        package(site, name, ["1"])
    package(site, "two", ["1", "2", "3"])
    deploy(site, "2026a", "app ^ompi@4 ^pmx@1", "tool", "two@1", "two@2")
    deploy(site, "2027a", "app ^ompi@5 ^pmx@2", "tool", "two@1", "two@3")
    user = User(site, system)
    for two, version, then in (("two", "3", ":"), ("two/1", "1", "module reload"),
                               ("two/1", "1", ":")):
        names = ("gcc " if layout == "hierarchical" else "") + f"ompi app tool {two}"
        switch = f"module load stack/2026a {names}\n{then}\nmodule switch stack/2026a stack/2027a"
        assert user.run(f"{switch}\necho $(ompi; pmx; two)") == f"{NEW} two {version}\n"
        left = {"old"} if system == "lmod" else set()  # by Lmod 8.6
        assert {*user.loaded(switch)} - left == {*user.loaded(f"module load stack/2027a {names}")}
    assert "pmx" not in user.loaded(f"{switch}\nmodule unload app ompi")
    first, last = user.steps("true", f"{switch}\nmodule purge")
    assert first == last


@newest
@pytest.mark.parametrize("shell", ["bash", "zsh", "tcsh", "fish"])
def test_a_switch_says_what_the_other_stack_lacks_and_keeps_the_rest(years, shell):
    assert User(years, "modules", shell).run(
        "module load stack/2027a ompi fresh\nmodule switch stack/2026a" +
        (" 2>said || true" if shell == "bash" else "") + "\nompi\npmx") == "ompi 4\npmx 1\n"
    assert shell != "bash" or "fresh" in (years.path / "said").read_text().split("ERROR")[1]


@newest
@both
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
def test_a_switch_leaves_nothing_of_the_default_stack_behind(site, system, layout):
    """Its modules also have the root's short names, which stay in view."""
    recipes(site)
    site.configure(modules={"layout": layout})
    package(site, "two", ["1.1", "2.1"], languages=[])
    package(site, "both", ["1.1"], languages=[])
    deploy(site, "2026a", "app ^ompi@4 ^pmx@1", "two@1", "both")
    deploy(site, "2027a", "ompi@5 ^pmx@2", "two@2", "both")
    user = User(site, system)
    series = site.nodes("ompi")["ompi"]["compiler"]["version"].split(".")[0]
    names = (f"gcc/{series} " if layout == "hierarchical" else "") + "ompi both/1"
    switch = f"module load stack/2026a {names} app two/1.1\nmodule switch stack/2026a stack/2027a"
    assert user.loaded(f"{switch} || :") == user.loaded(f"module load stack/2027a {names}")
    first, last = user.steps("true", f"{switch} || :\nmodule purge")
    assert first == last


@newest
@both
def test_a_module_asked_for_by_the_start_of_its_version_does_not_outlast_its_stack(site, system):
    package(site, "two", ["1.1", "1.2"], languages=[])
    deploy(site, "2026a", "two@1.1")
    deploy(site, "2027a", "two@1.2")
    for old, new in ("2026a", "2027a"), ("2027a", "2026a"):
        switch = f"module load stack/{old} two/1\nmodule switch stack/{old} stack/{new} || :"
        user = User(site, system)
        assert user.after(switch).get("TWO_DIR") in (
            user.after(f"module load stack/{new} two")["TWO_DIR"], None)


@newest
@both
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
def test_a_restored_collection_can_be_switched_and_purged(site, system, layout):
    recipes(site)
    site.configure(modules={"layout": layout})
    deploy(site, "2026a", "app ^ompi@4 ^pmx@1")
    deploy(site, "2027a", "app ^ompi@5 ^pmx@2")
    user = User(site, system)
    names = ("gcc " if layout == "hierarchical" else "") + "ompi app"
    user.run(f"module load stack/2026a {names}; module save mine")
    switch = "module switch stack/2026a stack/2027a"
    assert user.run(f"module restore mine\n{switch}\necho $(ompi; pmx)") == f"{NEW}\n"
    first, last = user.steps("true", "module restore mine\nmodule purge")
    assert first["MODULEPATH"] == last["MODULEPATH"]


def test_gc_takes_from_a_stack_the_module_that_it_rolled_back_though_the_build_stays(site):
    package(site, "two", ["1", "2"])
    site.run("install", "two@2")
    deploy(site, "2026a", "two@1")
    deploy(site, "2026a", "two@2")
    site.run("rollback", "-y", "--stack", "2026a")
    site.run("gc", "-y", "--replaced")
    assert said(site, "modules", "stack/2026a two/2", "stack/2026a two", "two/2",
                command="two") == ["-", "two 1", "two 2"]


@both
def test_each_stack_has_its_own_layout(site, system):
    recipes(site)
    deploy(site, "2026a", "app ^ompi@4 ^pmx@1", modules={"layout": "hierarchical"})
    deploy(site, "2027a", "app ^ompi@5 ^pmx@2", modules={"suffixes": {"app": "x"}})
    loads = ["gcc ompi app", "stack/2026a gcc ompi app", "stack/2027a app/1-x", "app"]
    assert said(site, system, *loads) == [OLD, OLD, NEW, "-"]
    site.run("reindex")
    assert said(site, system, *loads) == [OLD, OLD, NEW, "-"]
    site.run("stack", "default", "2027a")
    assert said(site, system, *loads[1:]) == [OLD, NEW, NEW]


@both
@needs_x86
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
def test_each_node_gets_the_best_of_the_stacks_builds(site, system, layout):
    recipes(site)
    site.configure(modules={"layout": layout})
    deploy(site, "2027a", "ompi@5")
    deploy(site, "2026a", "ompi@4 target=x86_64", "ompi@4 target=x86_64_v2")
    load = "stack/2026a " + ("ompi" if layout == "flat" else "gcc ompi")
    for target in ("x86_64", "x86_64_v2"):
        assert said(site, system, load, command="echo $OMPI_DIR", HPCPKG_TARGET=target) == [
            str(site.prefix(f"ompi@4 target={target}"))]


def test_one_is_fixed_and_rolled_back_without_the_other(years):
    deploy(years, "2025a", "ompi@4 ^pmx@1")
    loads = ["ompi", "stack/2025a ompi", "stack/2026a ompi", "stack/2027a ompi"]
    years.run("outdated", "--check", "--stack", "2027a")
    years.run("upgrade", "-y", "--stack", "2026a", "pmx")
    assert said(years, "modules", *loads) == [FIXED, OLD, FIXED, NEW]
    years.run("outdated", "--check", "--stack", "2026a")
    years.fails(1, "outdated", "--check")
    years.run("upgrade", "-y", "pmx")
    years.run("outdated", "--check")
    years.run("rollback", "-y", "--stack", "2026a")
    assert said(years, "modules", *loads) == [OLD, FIXED, OLD, NEW]
    assert "no earlier generation" in years.fails(1, "rollback", "-y", "--stack", "2026a")
    assert "did you mean" in years.fails(2, "rollback", "-y", "--stack", "2026b")


def test_what_a_stack_requires_holds_against_an_upgrade_and_its_specs_do_not(site):
    recipes(site)
    deploy(site, "held", "ompi@4", packages={"ompi": {"require": "@4"}})
    deploy(site, "free", "ompi@4 ^pmx@1")
    told = site.run("upgrade", "-y", "ompi").stderr
    assert "does, if its specs allow ompi@5" in told
    assert [each["version"] for name in ("held", "free")
            for each in site.json("find", "--stack", name)["nodes"]
            if each["name"] == "ompi"] == ["4", "5"]


def test_a_stack_hears_of_no_release_that_it_forbids_and_of_no_line_that_is_not_known(site):
    package(site, "ompi", ["4.1", "4.2", "5"])
    deploy(site, "held", "ompi@4.1", packages={"ompi": {"require": "@4"}})
    assert "there is version 4.2" in site.run("outdated").stdout
    assert "is not taken" not in site.run("upgrade", "-y", "ompi").stderr
    refusal = site.run("upgrade", "-y", "ompi@5", status=None).stderr
    assert "held.yaml" in refusal and "held.yaml:1" not in refusal


def test_an_upgrade_to_what_the_lock_has_does_not_warn_of_the_lock(years):
    assert "does not change the lock" in years.run("upgrade", "-y", "pmx").stderr
    deploy(years, "2026a", "ompi@4 ^pmx@2")
    while "pmx 1" not in said(years, "modules", "ompi")[0]:
        years.run("rollback", "-y", "--stack", "2026a")
    assert "lock" not in years.run("upgrade", "-y", "pmx").stderr.replace(str(years.path), "")


def test_a_lock_that_has_caught_up_with_an_upgrade_can_go_back_even_after_a_rollback(years):
    years.run("upgrade", "-y", "--stack", "2026a", "pmx")
    deploy(years, "2026a", "ompi@4 ^pmx@2")
    deploy(years, "2026a", "ompi@5 ^pmx@2")
    years.run("rollback", "-y", "--stack", "2026a")
    assert said(years, "modules", "ompi") == [FIXED]
    deploy(years, "2026a", "ompi@4 ^pmx@1")
    assert said(years, "modules", "ompi") == [OLD]


def test_it_is_the_same_stack_from_any_checkout(years):
    deploy(years, "2026a", "ompi@4 ^pmx@1", checkout="other")
    assert stacks(years)["2026a"] == (1, 2, True)
    deploy(years, "2026a", "ompi@4 ^pmx@2", checkout="third")
    assert said(years, "modules", "ompi") == [FIXED] and len(stacks(years)) == 2


def test_a_stack_without_a_lock_keeps_its_own_builds(site):
    recipes(site)
    file = site.path / "stack.yaml"
    for text in ("{name: old, specs: [ompi@4]}", "{name: new, specs: [ompi@5]}"):
        file.write_text(text)
        site.run("install", "-f", file)
    site.run("stack", "default", "new")
    file.write_text("{name: old, specs: [ompi]}")
    site.run("install", "-f", file)
    assert said(site, "modules", "stack/old ompi") == [FIXED]


def test_a_failed_first_deployment_stays_unseen_and_can_be_removed(years):
    years.recipe("bad", depends=["late"], build=script("false"))
    package(years, "late", ["1"])
    deploy(years, "2028a", "bad", status=1)
    assert said(years, "modules", "late", command="late") == ["-"] and len(stacks(years)) == 2
    assert "not wholly installed" in years.fails(1, "stack", "default", "2028a")


def test_the_first_stack_to_get_a_name_keeps_its_history(site):
    recipes(site)
    file = site.path / "stack.yaml"
    for text in ("specs: [ompi@4]", "{name: 2026a, specs: [ompi@4]}"):
        file.write_text(text)
        site.run("install", "-f", file)
    assert stacks(site) == {"2026a": (2, 2, True)}


def test_history_tells_what_changed_when_and_who_did_it(years):
    old = years.json("find", "--stack", "2026a")["roots"]
    deploy(years, "2026a", "ompi@4 ^pmx@2")
    new = years.json("find", "--stack", "2026a")["roots"]
    years.run("rollback", "-y", "--stack", "2026a")
    years.run("stack", "default", "2027a")
    rows = years.json("history", "--stack", "2026a")["generations"]
    assert [(row["number"], row["stack"], set(row["added"]), set(row["removed"])) for row in rows
            ] == [(3, "2026a", set(old), set(new)), (2, "2026a", set(new), set(old)),
                  (1, "2026a", set(old), set())]
    assert rows[0]["undoes"] == 2 and rows[0]["command"].endswith("rollback -y --stack 2026a")
    assert rows[0]["user"] == pwd.getpwuid(os.getuid()).pw_name and rows[0]["at"] > rows[1]["at"]
    everything = years.json("history")["generations"]
    assert [row["stack"] for row in everything] == [None, "2026a", "2026a", "2027a", "2026a"]
    assert everything[0]["default"] == "2027a"
    assert f"  - pmx@1/{years.prefix('pmx@1').name[-32:][:7]}\n" in years.run("history").stdout


def test_commands_take_a_stack_by_name_with_no_file(years):
    shutil.rmtree(years.path / "checkout")
    own = ["--stack", "2027a"]
    assert years.installed(*own) == ["fresh", "ompi", "pmx", "tool"]
    assert [each["name"] for each in years.json("test", *own)["installs"]] == ["fresh", "ompi"]
    versions = {each["name"]: each["versionInfo"] for each in years.json("sbom", *own)["packages"]}
    assert (versions["ompi"], versions["pmx"]) == ("5", "2")
    years.run("cache", "keygen", years.path / "key")
    pushed = years.json("cache", "push", "--key", years.path / "key", years.path / "cache", *own)
    image = years.json("export", "--oci", years.path / "image.tar", *own)
    view = years.json("view", years.path / "view", *own)
    assert len(view["installs"]) == 3
    assert set(pushed["pushed"]) == set(image["installs"]) == set(view["installs"])
    assert "not both" in years.fails(2, "find", *own, "ompi")


def test_a_stack_is_retired_but_for_what_another_shares(years):
    deploy(years, "2026a", "ompi@4 ^pmx@2")
    assert "no stack is the default" in years.run("uninstall", "-y", "--stack", "2026a").stderr
    assert years.installed() == ["fresh", "ompi", "pmx", "tool"]
    assert list(stacks(years)) == ["2027a"]
    assert said(years, "lmod", "stack/2026a", "ompi", "stack/2027a ompi") == ["-", "-", NEW]
    assert years.json("history", "--stack", "2026a")["generations"][0]["retired"]
    (years.path / "checkout/2027a.yaml").unlink()
    years.run("uninstall", "-y", "-f", years.path / "checkout/2027a.yaml")
    assert years.installed() == [] and not list(years.root.glob("modules/*/*/*"))


@pytest.mark.parametrize("name", ["../x", ".hidden", "a b", "default", "x.lua", "", "a" * 65])
def test_a_name_that_would_not_do_for_a_module_is_refused(site, name):
    file = site.path / "stack.yaml"
    file.write_text(json.dumps({"name": name, "specs": ["a"]}))
    assert f"{file}:1:" in site.fails(2, "install", "-f", file) and not site.root.exists()


def test_the_root_can_be_read_after_an_upgrade_of_the_os(site):
    fix_host(site)
    recipes(site)
    deploy(site, "2026a", "pmx@1")
    (site.path / "os-release").write_text('ID=debian\nVERSION_ID="13"\n')
    assert site.installed() == ["pmx"] and len(site.json("history")["generations"]) == 1
    assert "CVE-2099-1" in site.run("outdated", "--check", status=1).stdout
    assert "is for debian12" in site.fails(2, "gc", "-y")


def own_repository(site, name, advisories):
    """A repository in the checkout, with a pmx that builds as the site's does."""
    site.root.mkdir(exist_ok=True)  # the recipes of --config would come before a stack's
    (site.root / "config.yaml").write_text(json.dumps({"repos": [str(site.repo)]}))
    (site.path / "config.yaml").write_text("{}")
    recipe = json.loads((site.repo / "pmx/recipe.yaml").read_text())
    folder = site.path / "checkout" / name / "pmx"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "recipe.yaml").write_text(json.dumps({**recipe, "advisories": advisories}))
    return [f"./{name}"]


def advisories(site, *words):
    return sorted(reason["id"] for each in site.json("outdated", *words)["installs"]
                  for reason in each["reasons"] if reason["kind"] == "advisory")


def test_an_advisory_counts_whichever_stacks_recipes_tell_of_it(site):
    package(site, "pmx", ["1", "2"], advisories=[{"id": "CVE-2099-1", "when": "@1"}])
    deploy(site, "quiet", "pmx@1", repos=own_repository(site, "quiet", []))
    assert advisories(site, "--stack", "quiet") == ["CVE-2099-1"]
    told = [{"id": "CVE-2099-1", "when": "@1", "summary": "In other words"},
            {"id": "CVE-2099-2", "when": "@1"}]
    deploy(site, "told", "pmx@2", repos=own_repository(site, "told", told))
    assert advisories(site, "--stack", "quiet") == advisories(site) == ["CVE-2099-1", "CVE-2099-2"]
    site.run("outdated", "--check", "--stack", "quiet", status=1)
    site.run("outdated", "--check", "--stack", "told")


def test_a_rollback_keeps_the_advisories_of_a_repository_that_it_takes_away(site):
    package(site, "pmx", ["1", "2"])
    deploy(site, "s", "pmx@1")
    deploy(site, "s", "pmx@2",
           repos=own_repository(site, "fixes", [{"id": "CVE-2099-2", "when": "@1"}]))
    shutil.rmtree(site.path / "checkout")
    site.run("rollback", "-y", "--stack", "s")
    assert advisories(site) == ["CVE-2099-2"]
    site.run("outdated", "--check", status=1)


def test_a_direct_request_that_builds_anew_names_the_stack_that_keeps_the_old_build(site):
    package(site, "tool", ["1"])
    deploy(site, "s", "tool")
    site.recipe("tool", versions=["1"], build=script('mkdir "$PREFIX/bin"; touch "$PREFIX/bin/t"'))
    assert "the stack s keeps tool@1/" in site.run("install", "tool").stderr
    site.run("upgrade", "-y", "tool@1")
    assert site.json("find", "--stack", "s")["roots"] == [site.prefix("tool").name[-32:]]


def test_runners_each_build_and_push_their_part_of_one_lock(site):
    site.recipe("p", variants={"k": {"values": ["a", "b"], "default": "a"}}, languages=[])
    file, key, cache = (site.path / name for name in ("s.yaml", "key", "cache"))
    file.write_text(json.dumps({"name": "s", "specs": ["p k=a", "p k=b"]}))
    site.run("lock", "-f", file)
    site.run("cache", "keygen", key)
    assert "it has p@1.0 k=a" in site.fails(2, "install", "-f", file, "--select", "p@2")
    assert "needs a stack file" in site.fails(2, "install", "p", "--select", "k=a")
    for part in "ab":
        site.root = site.path / f"runner-{part}"
        words = ["-f", file, "--locked", "--select", f"k={part}"]
        site.run("install", *words)
        site.run("test", *words)
        site.run("cache", "push", "--key", key, cache, *words)
        assert [each["variants"]["k"] for each in site.json("find")["nodes"]] == [part]
        assert site.json("history")["generations"] == [] and stacks(site) == {}
    site.root = site.path / "cluster"
    site.configure(caches=[{"url": "cache", "key": "key.pub"}])
    site.run("install", "-f", file, "--locked", "--cache-only")
    assert stacks(site) == {"s": (1, 2, True)}


def test_an_upgrade_is_not_lost_to_one_that_ends_while_it_is_planned(site, server):
    """It reads the stack's installs, then the cache's index, and then what is in force."""
    def upgrade_meanwhile(handler):
        if len(server.requests) == 1:
            site.run("upgrade", "-y", "pmx")
        handler.send_error(404)

    recipes(site)
    deploy(site, "s", "ompi@4 ^pmx@1")
    site.run("cache", "keygen", site.path / "key")
    server.routes = SimpleNamespace(get=lambda path: upgrade_meanwhile)
    site.configure(caches=[{"url": server.url("/cache"), "key": "key.pub"}])
    assert "the same command" in site.fails(1, "upgrade", "-y", "ompi")
    site.run("upgrade", "-y", "ompi")
    assert said(site, "modules", "ompi") == [NEW]
