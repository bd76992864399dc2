"""The scheduler: how many jobs run, and in which order."""

import os
import subprocess
import threading

import pytest

from support import TOUCH, gated, script, tarball, wait_until
from support.skips import needs_namespaces, needs_two_cpus


def counting(site, notes, names, together):
    """Each job notes how many run. None ends until `together` have run at once."""
    job = (f"touch {notes}/run.$$$$; n() {{ ls {notes} | grep -c ^run; }}; n >> {notes}/counts; "
           f"until [ -e {notes}/met ] || [ $$(n) -ge {together} ]; do sleep 0.01; done; "
           f"touch {notes}/met; sleep 0.02; n >> {notes}/counts; rm {notes}/run.$$$$")
    makefile = f"all: 1 2 3 4\n1 2 3 4:\n\t{job}\ninstall:\n\ttouch $(PREFIX)/file\n"
    for name in names:
        site.package(name, {"Makefile": makefile}, build={"system": "make"})
    return lambda: max(map(int, (notes / "counts").read_text().split()))


@pytest.mark.parametrize("jobs", [1, 3, 6])
def test_all_builds_together_run_as_many_jobs_as_asked_for(site, jobs):
    most = counting(site, site.notes(), "abc", jobs)
    site.run("install", "-j", jobs, *"abc")
    assert most() == jobs


def test_an_outer_makes_pool_is_joined_and_left_whole(site):
    most = counting(site, site.notes(), "abcd", 5)
    command = " ".join(site.argv("install"))
    (site.path / "Makefile").write_text(f"all:\n\t+{command} a b\nother:\n\t+{command} c d\n")
    result = subprocess.run(["make", "-j5", "all", "other"], cwd=site.path, env=site.env,
                            capture_output=True, text=True, timeout=120)
    assert result.returncode == 0 and "jobserver" not in result.stderr, result.stderr
    assert most() == 5 and site.installed() == list("abcd")


def test_a_pool_named_by_its_path_is_joined_too(site):
    most, fifo = counting(site, site.notes(), "abc", 3), site.path / "pool"
    os.mkfifo(fifo)
    pool = os.open(fifo, os.O_RDWR | os.O_NONBLOCK)
    os.write(pool, b"xy")
    site.env["MAKEFLAGS"] = f"-j3 --jobserver-auth=fifo:{fifo}"
    site.run("install", *"abc")
    assert most() == 3 and sorted(os.read(pool, 99)) == sorted(b"xy")
    os.close(pool)


def test_the_default_follows_cpu_affinity_and_ignores_a_closed_pool(site):
    site.recipe("a", build=script('touch "$PREFIX/jobs-$HPCPKG_JOBS"'))
    site.env["MAKEFLAGS"] = "-j9 --jobserver-auth=3,4"
    site.run("install", "a",
             preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))]))
    assert (site.prefix("a") / "jobs-1").exists()


def test_the_longest_path_goes_first_by_the_times_of_earlier_builds(site):
    notes = site.notes()
    site.recipe("top", depends=["base"])
    for name in ("base", "slow"):
        site.recipe(name, build=script(f'echo {name} >> {notes}/order; touch "$PREFIX/file"'))
    site.run("install", "-j1", "top", "slow")
    timings = site.root / "timings.json"
    assert all(name in timings.read_text() for name in ("top", "base", "slow"))
    site.run("uninstall", "-y", "top", "base", "slow")
    timings.write_text('{"format": 1, "seconds": {"top": 10, "base": 10, "slow": 21}}')
    site.run("install", "-j1", "top", "slow")
    assert (notes / "order").read_text().split() == ["base", "slow", "slow", "base"]


def test_a_recipes_minutes_order_builds_until_the_root_has_its_own_times(site):
    notes = site.notes()
    builds = {name: script(f'echo {name} >> {notes}/order; touch "$PREFIX/file"')
              for name in ("base", "slow")}
    site.recipe("top", depends=["base"])
    for name, build in builds.items():
        site.recipe(name, build=build)
    before = site.nodes("slow")["slow"]["hash"]
    site.recipe("slow", build={**builds["slow"], "minutes": 3})
    assert site.nodes("slow")["slow"]["hash"] == before
    site.run("install", "-j1", "top", "slow")
    site.run("uninstall", "-y", "top", "base", "slow")
    (site.root / "timings.json").write_text(
        '{"format": 1, "seconds": {"top": 10, "base": 10, "slow": 1}}')
    site.run("install", "-j1", "top", "slow")
    assert (notes / "order").read_text().split() == ["slow", "base", "base", "slow"]


def test_downloads_overlap_each_other_and_builds(site, server):
    notes, both = site.notes(), threading.Barrier(2, timeout=60)
    gated(site, "local", notes)
    for name in "ab":
        data = tarball({name: ""})
        site.package(name, data, server, build=TOUCH)

        def reply(handler, data=data):
            both.wait()
            wait_until((notes / "pids").exists)
            (notes / "gate").touch()
            handler.answer(200, data)

        server.url(f"/{name}-1.0.archive", reply)
    assert site.built("-j1", "a", "b", "local") == ["a", "b", "local"]


@needs_two_cpus
@needs_namespaces("-m")
@pytest.mark.parametrize("groups, files", [
    ("0::/job/step", {"job/cpu.max": "100000 100000", "job/step/cpu.max": "max 100000"}),
    ("5:cpuset:/\n4:cpu,cpuacct:/job\n0::/",
     {"cpu/job/cpu.cfs_quota_us": "50000", "cpu/job/cpu.cfs_period_us": "100000",
      "cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}),
], ids=["v2", "v1"])
def test_the_default_follows_a_cgroups_quota(site, groups, files):
    for name, text in files.items():
        (site.path / "cgroup" / name).parent.mkdir(parents=True, exist_ok=True)
        (site.path / "cgroup" / name).write_text(text + "\n")
    (site.path / "own").write_text(groups + "\n")
    site.program = ["unshare", "-rm", "sh", "-ec", f"""
        mount --bind {site.path}/cgroup /sys/fs/cgroup; mount --bind {site.path}/own /proc/$$/cgroup
        exec "$@" """, "sh", *site.program]
    site.recipe("a", build=script('touch "$PREFIX/jobs-$HPCPKG_JOBS"'))
    site.run("install", "a")
    assert (site.prefix("a") / "jobs-1").exists()
