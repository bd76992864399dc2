"""`install --slurm`, on two real clusters with accounting."""

import json
import signal
import tempfile
from pathlib import Path

import pytest

from support import default_signals, gated, script, wait_until, write_program
from support.caches import Cache
from support.cluster import Centre, Cluster, needs_slurm
from support.compilers import on_host, output
from support.junit import verdicts
from support.skips import needs_root

pytestmark = [needs_root, needs_slurm]


@pytest.fixture(scope="module")
def clusters():
    with tempfile.TemporaryDirectory() as path, Centre(Path(path)) as centre:
        centre.start_accounting()
        home, other = Cluster(centre, "home").start(), Cluster(centre, "other").start()
        home.ask("sacctmgr", "-i", "add", "account", "hpc")
        home.ask("sacctmgr", "-i", "add", "user", "root", "account=hpc")
        yield home, other


@pytest.fixture
def cluster(clusters, site):
    site.env.update(clusters[0].env)
    yield clusters[0]
    for each in clusters:
        each.ask("scancel", "--quiet", "--user=root")


def wrap(site, cluster, name, text):
    """A site's wrapper, in which `real` is Slurm's own command."""
    write_program(site.path / "bin" / name,
                  f'real() {{ {cluster.centre.path}/bin/{name} "$@"; }}\n{text}')
    site.env["PATH"] = f"{site.path}/bin:{cluster.env['PATH']}"


def chain(site, notes=None):
    """`top` needs `mid`, which needs `low`. With `notes`, `low` waits for the gate."""
    gated(site, "low", notes) if notes else site.recipe("low")
    site.recipe("mid", depends=["low"])
    site.recipe("top", depends=["mid"])


def read_until(install, text):
    assert any(text in line for line in iter(install.stderr.readline, "")), text


def finish(install, status=0):
    error = install.communicate(timeout=120)[1]
    assert install.returncode == status, error
    return error


ONCE_EACH = {name: ["COMPLETED"] for name in ("low", "mid", "top")}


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


def test_a_job_keeps_its_stage_if_asked_to(site, cluster):
    site.recipe("a")
    site.run("install", "--slurm", "--keep-stage", "a")
    assert len(list(site.root.glob("stage/a-*"))) == 1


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
    wait_until(lambda: "top" in cluster.jobs(site))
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
    wait_until(lambda: "top" in cluster.jobs(site))
    cluster.ask("scontrol", "update", f"job={cluster.jobs(site, '%i')['top'][0]}", "dependency=")
    wait_until(lambda: cluster.jobs(site)["top"] == ["FAILED"])
    (notes / "gate").touch()
    assert "which is not in the store" in finish(install, 1)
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


def test_a_job_that_fails_after_its_record_is_a_failure_and_is_not_run_again(site, cluster):
    chain(site)
    site.root.mkdir()
    (site.root / "modules").write_text("not a folder")
    error = site.fails(1, "install", "--slurm", "top")
    assert "failed after it had recorded the install: FAILED" in error
    assert f"{site.root}/modules" in next(site.root.glob("logs/low-*.slurm.log")).read_text()
    assert settled(cluster, site) == {"low": ["FAILED"], "mid": ["CANCELLED"], "top": ["CANCELLED"]}
    (site.root / "modules").unlink()
    site.run("install", "--slurm", "top")
    assert cluster.jobs(site)["low"] == ["FAILED"]
    site.shell("module load top low")


def test_a_stack_goes_through_a_queue_that_has_little_room_or_none(site, cluster):
    def limit(count):
        cluster.ask("sacctmgr", "-i", "modify", "user", "root", "set", f"MaxSubmitJobs={count}")
        shown = f"MaxSubmitJobs={count}(" if count >= 0 else "MaxSubmitJobs= "
        wait_until(lambda: shown in cluster.ask("scontrol", "show", "assoc", "flags=assoc"))

    chain(site)
    wait_until(lambda: not cluster.ask("squeue", "-h"))
    mine = [cluster.ask("sbatch", "--parsable", "--hold", "--wrap=true").strip() for _ in range(3)]
    try:
        limit(3)
        install = site.start("install", "--slurm", "top")
        read_until(install, "AssocMaxSubmitJobLimit")
        cluster.ask("scancel", *mine[1:])
        finish(install)
        assert settled(cluster, site) == ONCE_EACH
        assert cluster.ask("squeue", "-h", "-o%i").split() == mine[:1]
        cluster.ask("scancel", mine[0])
        limit(0)
        site.recipe("more")
        assert "AssocMaxSubmitJobLimit" in site.fails(1, "install", "--slurm", "more")
    finally:
        limit(-1)


def test_jobs_on_another_cluster_are_followed_and_cancelled_there(site, cluster, clusters):
    other, notes = clusters[1], site.notes(slurm={"args": ["-M", "other"]})
    chain(site, notes)
    install = site.start("install", "--slurm", "top", preexec_fn=default_signals)
    read_until(install, "Queued top")
    install.send_signal(signal.SIGINT)
    finish(install, -signal.SIGINT)
    assert settled(other, site) == {name: ["CANCELLED"] for name in ONCE_EACH}
    (notes / "gate").touch()
    site.run("install", "--slurm", "top")
    assert cluster.jobs(site) == {} and site.installed() == ["low", "mid", "top"]


def test_jobs_stay_together_when_several_clusters_would_do(site, cluster, clusters):
    site.configure(slurm={"args": ["--clusters=home,other"]})
    chain(site)
    site.run("install", "--slurm", "top")
    assert sorted((each.jobs(site) for each in clusters), key=len) == [{}, ONCE_EACH]


@pytest.mark.parametrize("wrapper", [
    'echo "48000 core hours are left"; echo "7 jobs" >&2; real "$@"; echo 12 days to the downtime',
    'echo 48000; real "$@"',
    'real "$@" >/dev/null; echo "Socket timed out on send/recv operation" >&2; exit 1',
    'mkdir "$0.failed" && exit 1; real "$@"',
], ids=["banner", "two numbers", "answer lost", "job lost"])
def test_each_job_is_submitted_once_whatever_sbatch_answers(site, cluster, wrapper):
    chain(site)
    wrap(site, cluster, "sbatch", wrapper)
    site.run("install", "--slurm", "top")
    assert settled(cluster, site) == ONCE_EACH and list(site.root.glob("logs/*")) == []


def test_a_job_that_turns_up_after_it_was_submitted_again_is_cancelled(site, cluster):
    site.recipe("a")
    wrap(site, cluster, "sbatch",
         'mkdir "$0.failed" && exit 1; real "$@"; real --hold "$@" >"$0.id"')
    site.run("install", "--slurm", "a")
    assert settled(cluster, site) == {"a": ["COMPLETED", "CANCELLED"]}


def test_a_job_that_is_held_back_says_why_and_is_shown_as_queued_again(site, cluster):
    notes = site.notes()
    gated(site, "a", notes)
    install = site.start("install", "--slurm", "--partition=short", "--time=60", "a")
    read_until(install, "PartitionTimeLimit")
    [job] = cluster.jobs(site, "%i")["a"]
    cluster.ask("scontrol", "update", f"job={job}", "timelimit=5")
    read_until(install, "running as job")
    cluster.ask("scontrol", "requeuehold", job)
    read_until(install, f"Queued a@1.0 as job {job}")
    read_until(install, "held")
    cluster.ask("scancel", job)
    assert "CANCELLED" in finish(install, 1)


@pytest.mark.usefixtures("toy")
def test_the_users_and_an_outer_jobs_variables_do_not_mislead(site, cluster):
    site.env.update(SBATCH_EXPORT="NONE", SBATCH_ERROR=str(site.path / "hidden"), SBATCH_WAIT="1",
                    SBATCH_ARRAY_INX="1-2", SBATCH_OUTPUT="/dev/null", SBATCH_JOB_NAME="mine",
                    SBATCH_PARTITION="build", SLURM_CPUS_PER_TASK="64", SLURM_JOB_ID="1")
    on_host(site, "7.1")
    site.recipe("a", languages=["c"], build=script('echo "error: $HPCPKG_JOBS core"; false'))
    assert "| error: 1 core" in site.fails(1, "install", "--slurm", "a%toy")
    assert cluster.jobs(site, "%P") == {"a": ["build"]}
    site.configure(slurm={"args": ["--export=HOME"]})
    assert "submitted with --export=HOME" in site.fails(1, "install", "--slurm", "a%toy")


@pytest.mark.usefixtures("toy")
def test_a_compiler_is_built_by_a_job_or_restored_here_before_the_jobs_that_use_it(site, cluster):
    cache = Cache(site)
    site.run("install", "--slurm", "app%toy@7")
    assert output(site) == "toy 7.1, runtime 7.1"
    cache.push("toy")
    cache.deploy()
    site.run("install", "--slurm", "app%toy@7")
    assert output(site) == "toy 7.1, runtime 7.1" and sorted(cluster.jobs(site)) == ["app", "base"]


def test_jobs_outlive_the_controller_and_its_memory_of_them(site, cluster):
    notes = site.notes()
    chain(site, notes)
    wrap(site, cluster, "squeue", f'[ ! -e {notes}/down ] || exit 1; real "$@" >{notes}/listing '
                                  f"&& sed /COMPLETED/d {notes}/listing")
    install = site.start("install", "--slurm", "top")
    read_until(install, "running as job")
    (notes / "down").touch()
    cluster.controller.terminate()
    cluster.controller.wait()
    read_until(install, "waiting for Slurm to answer")
    cluster.start_controller()
    wait_until(lambda: cluster.run("squeue").returncode == 0)
    (notes / "down").unlink()
    (notes / "gate").touch()
    finish(install)
    assert settled(cluster, site) == ONCE_EACH


def submit_and_die(site, notes):
    install = site.start("install", "--slurm", "top")
    read_until(install, "Queued top")
    wait_until((notes / "pids").exists)
    install.kill()
    finish(install, -signal.SIGKILL)


def test_a_rerun_adopts_the_jobs_of_a_killed_run_but_not_another_roots(site, cluster):
    notes = site.notes()
    chain(site, notes)
    submit_and_die(site, notes)
    first = cluster.jobs(site, "%i")
    install = site.start("install", "--slurm", "top", "mid")
    read_until(install, f"Queued top@1.0 as job {first['top'][0]}")
    root, site.root = site.root, site.path / "elsewhere"
    elsewhere = site.start("install", "--slurm", "low")
    wait_until(lambda: cluster.jobs(site))
    site.root = root
    (notes / "gate").touch()
    finish(install)
    finish(elsewhere)
    assert settled(cluster, site) == ONCE_EACH and list(site.root.glob("logs/*")) == []
    assert sorted(n["name"] for n in site.json("find")["nodes"] if n["requested"]) == ["mid", "top"]


def test_a_rerun_replaces_the_jobs_that_a_failure_has_doomed(site, cluster):
    notes = site.notes()
    chain(site, notes)
    submit_and_die(site, notes)
    cluster.ask("scancel", *cluster.jobs(site, "%i")["low"])
    wait_until(lambda: cluster.jobs(site)["low"] == ["CANCELLED"])
    (notes / "gate").touch()
    site.run("install", "--slurm", "top")
    assert settled(cluster, site) == {name: ["CANCELLED", "COMPLETED"] for name in ONCE_EACH}


def test_an_interrupt_cancels_adopted_jobs_only_if_their_own_run_is_dead(site, cluster):
    def join_and_interrupt():
        second = site.start("install", "--slurm", "top", preexec_fn=default_signals)
        read_until(second, "Queued top")
        second.send_signal(signal.SIGINT)
        finish(second, -signal.SIGINT)

    notes = site.notes()
    chain(site, notes)
    first = site.start("install", "--slurm", "top")
    read_until(first, "running as job")
    join_and_interrupt()
    assert cluster.jobs(site) == {"low": ["RUNNING"], "mid": ["PENDING"], "top": ["PENDING"]}
    first.kill()
    finish(first, -signal.SIGKILL)
    join_and_interrupt()
    assert settled(cluster, site) == {name: ["CANCELLED"] for name in ONCE_EACH}


def test_the_report_tells_a_jobs_failed_suite_from_its_failed_build(site, cluster):
    for name, build, check in (("good", "true", "true"), ("flaky", "true", "false"),
                               ("bad", "false", "true")):
        makefile = f"all:\n\t{build}\ncheck:\n\t{check}\ninstall:\n\ttouch $(PREFIX)/file\n"
        site.package(name, {"Makefile": makefile}, build={"system": "make"})
    report = site.path / "report.xml"
    site.fails(1, "install", "--slurm", "--keep-going", "--test", "--junit", report,
               "--summary", site.path / "summary", "good", "flaky", "bad")
    packages = json.loads((site.path / "summary").read_text())["packages"]
    assert [package["seconds"] > 0 for package in packages] == [True] * 3
    assert verdicts(report) == {
        ("build", "good"): "passed", ("test", "good"): "passed", ("build", "flaky"): "passed",
        ("test", "flaky"): "failure", ("build", "bad"): "failure"}


@pytest.mark.parametrize("args", [[], ["--clusters=home,other"]], ids=["any", "named"])
def test_a_federation_may_run_the_jobs_on_a_sibling(site, cluster, clusters, args):
    """It comes last, since the clusters stay federated."""
    if not cluster.ask("scontrol", "show", "federation"):
        cluster.ask("sacctmgr", "-i", "add", "federation", "both", "clusters=home,other")
        wait_until(lambda: all("Yes/Yes Synced:Yes" in each.ask("scontrol", "show", "federation")
                               for each in clusters))
    cluster.ask("scontrol", "update", "partition=main", "state=down")
    site.configure(slurm={"args": args})
    site.recipe("good")
    site.recipe("bad", build=script("false"))
    error = site.fails(1, "install", "--slurm", "--keep-going", "good", "bad")
    assert "without an install: FAILED" in error and site.installed() == ["good"]
    assert clusters[1].jobs(site) == {"good": ["COMPLETED"], "bad": ["FAILED"]}
