"""The modules of a root that is built on another."""

import pytest

from support.module_systems import FULL, User, both, every, newest


def use(site, root, *upstreams, **modules):
    site.root = site.path / root
    site.configure(upstreams=upstreams, modules=modules)


def login(site):
    return f". {site.root}/modules/init.sh"


@pytest.fixture
def group(site):
    """The group's `app` runs the site's `tool`, of which the site then gets a newer release."""
    site.recipe("tool", versions=["1.1", "1.0"], build=FULL)
    site.recipe("app", depends=[{"spec": "tool", "type": "run"}])
    use(site, "the-site", suffixes={"tool": "x"})
    site.run("install", "tool@1.0")
    use(site, "the-group", "the-site")
    site.run("install", "app")
    use(site, "the-site", suffixes={"tool": "x"})
    site.run("install", "tool@1.1")
    use(site, "the-group", "the-site")
    return site


@every
@newest
def test_the_groups_modules_work_alone(group, system):
    first, loaded, last = User(group, system).steps("true", "module load app", "module unload app")
    assert loaded["TOOL_DIR"] == str(group.prefix("tool@1.0")) and last == first
    assert User(group, system).loaded("module load app") == ["app", "tool"]


@both
@newest
def test_init_shows_both_roots_and_the_site_keeps_its_names(group, system):
    old, new = (str(group.prefix(f"tool@{version}")) for version in ("1.0", "1.1"))
    user = User(group, system)
    text = "".join(f"(module load {names}; echo $TOOL_DIR)\n"
                   for names in ("tool", "tool/1.0", "tool/1.0 app", "app"))
    assert user.run(f"{login(group)}\n{text}", use=False).split() == [new, old, old, old]
    assert user.listed(login(group)) == ["app/1.0", "tool/1.0-x", "tool/1.1-x"]


@newest
@both
@pytest.mark.parametrize("layout", ["flat", "hierarchical"])
def test_my_build_comes_before_a_newer_one_of_the_site(site, system, layout):
    site.recipe("mine", versions=["5", "4"], languages=["c"])
    use(site, "the-site", layout=layout)
    site.run("install", "mine@5")
    use(site, "the-group", "the-site", layout=layout)
    site.run("install", "mine@4")
    load = f"{login(site)}; module purge; module load {'gcc' if layout != 'flat' else ''} mine"
    assert [env["MINE_DIR"] for env in User(site, system).steps(load, f"{load}/5")] == [
        str(site.prefix(f"mine@{version}")) for version in (4, 5)]


@both
def test_the_sites_variables_come_with_its_installs(group, system):
    use(group, "the-site", env={"tool": [{"set": name, "value": "site"} for name in "AB"]})
    group.run("module", "refresh")
    use(group, "the-group", "the-site", env={"tool": {"set": "B", "value": "group"}})
    group.run("module", "refresh")
    env = User(group, system).after("module load app")
    assert (env["A"], env["B"]) == ("site", "group")


def test_what_is_asked_for_gets_a_short_name_and_what_is_not_needed_goes(group):
    group.run("install", "tool@1.0")
    assert User(group, "modules").after("module load tool")["TOOL_DIR"] == str(
        group.prefix("tool@1.0"))
    group.run("mark", "--dependency", "tool@1.0")
    group.run("uninstall", "-y", "app")
    assert not list(group.root.glob("modules/*/tool"))
    assert User(group, "modules").loaded(f"{login(group)}; module load tool") == ["tool"]


@both
@newest
def test_a_level_opens_in_both_roots(site, system):
    site.recipe("one", languages=["c"], provides=["mpi"])
    site.recipe("tool", languages=["c"])
    for name in ("theirs", "ours"):
        site.recipe(name, languages=["c"], depends=["mpi"])
    use(site, "the-site", layout="hierarchical")
    site.run("install", "theirs", "tool")
    use(site, "the-group", "the-site", layout="hierarchical")
    site.run("install", "ours")
    assert User(site, system).loaded(f"{login(site)}; module load gcc tool one theirs ours") == [
        "gcc", "one", "ours", "theirs", "tool"]
