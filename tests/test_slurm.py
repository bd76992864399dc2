"""`install --slurm`, on a real cluster of two nodes."""

import os
import signal
import tempfile
from pathlib import Path

import pytest

from cluster import UNPACKED, Cluster
from support import default_signals, gated, script, wait_until

pytestmark = pytest.mark.skipif(not (UNPACKED / "ready").exists() or os.geteuid() != 0,
                                reason="needs root, and scripts/unpack-slurm")


@pytest.fixture(scope="module")
def running():
    with tempfile.TemporaryDirectory() as path:
        cluster = Cluster(Path(path))
        try:
            cluster.start()
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture
def cluster(running, site):
    site.env.update(running.env)
    return running


def settled(cluster, site):
    def quiet():
        states = sum(cluster.jobs(site).values(), [])
        return set(states) <= {"COMPLETED", "FAILED", "CANCELLED"}

    wait_until(quiet)
    return cluster.jobs(site)


def test_a_stack_built_through_slurm_has_the_hashes_of_a_local_one(site, cluster, server):
    notes = site.notes(slurm={"account": "overridden", "time": "7", "args": ["--comment=a b"]})
    both = (f"touch {notes}/{{}}; until [ -e {notes}/left -a -e {notes}/right ]; do sleep 0.01; "
            'done; touch "$PREFIX/jobs-$HPCPKG_JOBS"')
    site.package("base", {"f": ""}, server)
    for name in ("left", "right"):
        site.recipe(name, depends=["base"], build=script(both.format(name)))
    site.recipe("top", depends=["left", {"spec": "right", "type": "build"}])
    stack = site.path / "it's a $tack.yaml"
    stack.write_text("specs: [top]")
    site.run("lock", "-f", stack)
    site.run("install", "-f", stack, "--locked", "--slurm", "-j2", "--account", "hpc",
             "--partition", "build")
    assert settled(cluster, site) == {n: ["COMPLETED"] for n in ("base", "left", "right", "top")}
    assert cluster.jobs(site, "%a %P %l %C %k")["top"] == ["hpc build 7:00 2 a b"]
    nodes = cluster.jobs(site, "%N")
    assert sorted(nodes["left"] + nodes["right"]) == ["n1", "n2"]
    assert (site.prefix("left") / "jobs-2").exists() and list(site.root.glob("logs/*")) == []
    through_slurm = site.json("find")
    assert [n["name"] for n in through_slurm["nodes"] if n["requested"]] == ["top"]
    site.shell("module load top")
    site.root = site.path / "local"
    site.run("install", "top")
    assert site.json("find")["roots"] == through_slurm["roots"]


def test_a_failure_is_reported_with_its_log_and_a_rerun_submits_what_is_missing(site, cluster):
    site.recipe("good")
    site.recipe("bad", build=script("echo 'error: no such widget'; false"))
    site.recipe("top", depends=["good", "bad"])
    error = site.fails(1, "install", "--slurm", "--keep-going", "top")
    assert "no such widget" in error and f"log: {site.root}/logs/bad-1.0-" in error
    assert settled(cluster, site) == {
        "good": ["COMPLETED"], "bad": ["FAILED"], "top": ["CANCELLED"]}
    site.recipe("bad")
    site.run("install", "--slurm", "top")
    assert {name: len(jobs) for name, jobs in settled(cluster, site).items()} == {
        "good": 1, "bad": 2, "top": 2}
    assert site.installed() == ["bad", "good", "top"]


@pytest.mark.parametrize("how", ["killed job", "interrupt"])
def test_a_killed_job_or_an_interrupt_leaves_no_job_and_a_rerun_finishes(site, cluster, how):
    notes = site.notes()
    gated(site, "dep", notes)
    site.recipe("top", depends=["dep"])
    install = site.start("install", "--slurm", "top", preexec_fn=default_signals)
    wait_until((notes / "pids").exists)
    assert cluster.jobs(site, "%E")["top"][0].startswith("afterok:")
    if how == "interrupt":
        install.send_signal(signal.SIGINT)
    else:
        cluster.ask("scancel", "--full", "--signal=KILL", *cluster.jobs(site, "%i")["dep"])
    error = install.communicate(timeout=120)[1]
    assert install.returncode == (-signal.SIGINT if how == "interrupt" else 1)
    assert how == "interrupt" or "ended without an install" in error
    assert settled(cluster, site)["top"] == ["CANCELLED"] and site.installed() == []
    (notes / "gate").touch()
    site.run("install", "--slurm", "top")
    assert site.installed() == ["dep", "top"]


def test_a_job_that_starts_too_early_finds_its_dependency_missing(site, cluster):
    notes = site.notes()
    gated(site, "dep", notes)
    site.recipe("top", depends=["dep"])
    install = site.start("install", "--slurm", "top")
    wait_until((notes / "pids").exists)
    cluster.ask("scontrol", "update", f"job={cluster.jobs(site, '%i')['top'][0]}", "dependency=")
    wait_until(lambda: cluster.jobs(site)["top"] == ["FAILED"])
    (notes / "gate").touch()
    assert "which is not in the store" in install.communicate(timeout=120)[1]
    assert site.installed() == ["dep"]


def test_slurms_own_refusal_is_shown(site, cluster):
    site.recipe("a")
    assert "nvalid partition" in site.fails(1, "install", "--slurm", "--partition", "none", "a")
    assert cluster.jobs(site) == {}


def test_keep_going_outlasts_a_failed_download_and_a_users_own_filters(site, cluster, server):
    site.env["SQUEUE_NAMES"] = "other"
    site.recipe("lost", versions=[{"version": "1", "sha256": "1" * 64, "url": server.url("/no")}])
    site.recipe("after", depends=["lost"])
    site.recipe("bad", build=script("false"))
    site.recipe("good")
    error = site.fails(1, "install", "--slurm", "--keep-going", "after", "bad", "good")
    assert "Skipped after@1.0" in error and "without an install: FAILED" in error
    assert site.installed() == ["good"] and sorted(cluster.jobs(site)) == ["bad", "good"]
