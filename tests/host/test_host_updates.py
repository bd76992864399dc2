"""An update of the host's copy of a package rebuilds nothing that only runs it."""

import shutil

import pytest

from support import SYSTEM_PATH, let_clock_tick, script, write_program

RUNS = {"spec": "sched", "type": "run"}
DETECT = {"programs": ["launch"], "version": {"run": ["launch"], "match": "sched ([0-9.]+)"}}


def release(site, version, folder="sched"):
    write_program(site.path / folder / "bin/launch", f"echo sched {version}")
    site.env["PATH"] = f"{site.path / folder}/bin:{SYSTEM_PATH}"
    let_clock_tick()


def lock(site, *words, specs=None):
    """The names of the packages that change."""
    if specs:
        site.stack.write_text(f"specs: [{specs}]")
    differences = site.json("lock", "-f", site.stack, *words)["differences"]
    return sorted(each["name"] for each in differences)


def upgraded(site, *specs):
    result = site.json("upgrade", "-y", *specs)
    assert result["added"] == []
    return sorted(each["name"] for each in result["built"])


def outdated(site):
    return {each["name"]: [reason["kind"] for reason in each["reasons"]]
            for each in site.json("outdated")["installs"]}


@pytest.fixture
def cluster(site):
    """mpi and rte run the scheduler, pgas links it, and both needs mpi and pgas."""
    site.recipe("sched", versions=[], detect=DETECT)
    site.recipe("rte", depends=[RUNS])
    site.recipe("mpi", depends=["rte", RUNS], checks=[{"run": ["launch"], "expect": "sched"}])
    site.recipe("pgas", depends=["sched"])
    site.recipe("both", depends=["mpi", "pgas"])
    site.recipe("app", depends=["mpi"])
    site.stack = site.path / "stack.yaml"
    release(site, "24.05.4")
    return site


def test_a_lock_stays_and_is_installed_in_any_root(cluster):
    site = cluster
    lock(site, specs="mpi")
    before = site.stack.with_suffix(".lock").read_bytes()
    release(site, "24.05.10")
    assert lock(site) == [] and site.stack.with_suffix(".lock").read_bytes() == before
    assert site.built("-f", site.stack, "--locked") == ["mpi", "rte"]
    assert site.built("-f", site.stack) == site.built("mpi") == []
    site.run("cache", "keygen", site.path / "key")
    site.run("cache", "push", "--key", site.path / "key", site.path / "cache", "mpi")
    shutil.rmtree(site.root)
    site.configure(caches=[{"url": "cache", "key": "key.pub"}])
    for words in (["mpi"], ["-f", site.stack, "--locked"]):
        assert site.nodes(*words)["mpi"]["status"] == "cached"
    assert lock(site, specs="mpi, app") == ["app"]
    assert lock(site, "--update", "mpi") == []
    assert {"mpi", "rte"} < set(lock(site, "--update", "sched"))


def test_what_links_it_follows_and_takes_only_its_own_graph_along(cluster):
    site = cluster
    lock(site, specs="mpi, pgas")
    release(site, "24.05.10")
    assert set(lock(site)) - {"sched"} == {"pgas"}
    assert site.built("-f", site.stack, "--locked") == ["mpi", "pgas", "rte"]


@pytest.mark.parametrize("first, then", [("both", "both"), ("mpi", "mpi, both")])
def test_a_graph_that_also_links_it_has_the_new_copy(cluster, first, then):
    site = cluster
    lock(site, specs=first)
    release(site, "24.05.10")
    lock(site, specs=then)
    assert "24.05.4" not in site.stack.with_suffix(".lock").read_text() and lock(site) == []
    assert site.built("-f", site.stack, "--locked") == ["both", "mpi", "pgas", "rte"]


@pytest.mark.parametrize("keys, folder", [
    ({}, "elsewhere"),
    ({"depends": [{**RUNS, "type": ["build", "run"]}]}, "sched"),
    ({"depends": [RUNS, {"spec": "app", "when": "^sched@25:"}]}, "sched"),
    ({"build": script('touch "$PREFIX/$V"',
                      env=[{"set": "V", "value": "${deps.sched.version}"}])}, "sched"),
])
def test_an_update_that_would_change_the_build_is_followed(cluster, keys, folder):
    site = cluster
    site.recipe("app")
    site.recipe("rte", **{"depends": [RUNS], **keys})
    lock(site, specs="rte")
    release(site, "25.05.1", folder)
    assert "24.05.4" in site.fails(2, "install", "-f", site.stack, "--locked")
    assert "rte" in lock(site)


def test_an_install_is_neither_outdated_nor_upgraded(cluster):
    site = cluster
    site.run("install", "app")
    release(site, "24.05.10")
    assert outdated(site) == {}
    assert [upgraded(site, name) for name in ("mpi", "rte", "app", "sched")] == [[]] * 4
    assert "needs no build" in site.run("upgrade", "sched").stderr
    site.recipe("mpi", versions=["2.0", "1.0"], depends=["rte", RUNS])
    assert upgraded(site, "mpi") == ["app", "mpi"]


@pytest.mark.parametrize("spec, named, moved", [
    ("pgas", "pgas", ["pgas"]), ("pgas", "sched", ["pgas"]),
    ("both", "sched", ["app", "both", "mpi", "pgas", "rte"])])
def test_an_upgrade_moves_only_the_graphs_that_link_it(cluster, spec, moved, named):
    site = cluster
    site.run("install", "app", spec)
    release(site, "24.05.10")
    assert outdated(site) == {"pgas": ["host"]}
    assert upgraded(site, named) == moved and upgraded(site, named) == []


def test_advisories_are_those_of_the_copy_that_is_run(cluster):
    site = cluster
    site.recipe("sched", versions=[], detect=DETECT, advisories=[
        {"id": "sched-1", "when": "@:24.05.7"}, {"id": "sched-2", "when": "@25"}])
    lock(site, specs="rte")
    assert "sched-1" in site.run("install", "rte").stderr
    for version, ids in (("24.05.10", []), ("25.05.1", ["sched-2"])):
        release(site, version)
        for words in (["outdated"], ["spec", "rte"], ["lock", "-f", site.stack]):
            result = site.run(*words)
            assert [each for each in ("sched-1", "sched-2")
                    if each in result.stdout + result.stderr] == ids, words


def test_an_install_that_an_update_has_left_with_no_program_is_named_and_not_reused(cluster):
    link = script('mkdir "$PREFIX/bin"; ln -s "$HPCPKG_DEP_SCHED"/bin/launch-* "$PREFIX/bin/rte"')
    cluster.recipe("rte", depends=[RUNS], build=link)
    write_program(cluster.path / "sched/bin/launch-24", "")
    cluster.run("install", "mpi")
    release(cluster, "24.11.1")
    assert cluster.built("app") == ["app"]
    release(cluster, "25.05.1")
    (cluster.path / "sched/bin/launch-24").rename(cluster.path / "sched/bin/launch-25")
    assert "launch-24, which is gone" in cluster.fails(1, "verify", "rte")
    assert "launch-24, which is gone" in cluster.run("outdated", "--check", status=1).stdout
    assert cluster.nodes("app")["sched"]["version"] == "25.05.1"
    assert upgraded(cluster, "sched") == ["app", "mpi", "rte"]
