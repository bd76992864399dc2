"""One store, and several processes, nodes and users."""

import contextlib
import errno
import os
import shutil
import signal
import sqlite3
import subprocess
import sys

import pytest

from support import default_signals, gated, script, wait_until
from support.skips import needs_namespaces

KINDS_OF_LOCK = {
    "working": ({}, {}),
    "missing": ({"locks": errno.ENOSYS}, {}),
    "no-lock-daemon": ({"locks": errno.ENOLCK}, {}),
    "node-local": ({"locks": 0}, {"locks": {"method": "claims"}}),
}
GROUP = 61000


@pytest.fixture(params=KINDS_OF_LOCK)
def notes(request, site, without):
    calls, config = KINDS_OF_LOCK[request.param]
    site.program = without(**calls) + site.program
    return site.notes(**config)


def finish(*processes):
    for process in processes:
        error = process.communicate(timeout=120)[1]
        assert process.returncode == 0, error


def waiting_line(process):
    return next(line for line in process.stderr if "Waiting" in line)


def test_sixteen_installs_build_each_package_once(site, notes):
    needs = {"base": [], "left": ["base"], "right": ["base"]}
    needs.update({f"app{i}": ["left", "right"][i % 2:] for i in range(8)})
    for name, deps in needs.items():
        site.recipe(name, depends=deps, languages=[],
                    build=script(f'echo {name} >> {notes}/built; touch "$PREFIX/file"'))
    finish(*[site.start("install", f"app{i % 8}") for i in range(16)])
    assert sorted((notes / "built").read_text().split()) == sorted(needs)
    assert site.installed() == sorted(needs)
    assert len(list(site.root.glob("modules/tcl/*/1.0-*"))) == len(needs)
    with sqlite3.connect(site.root / "index.db") as index:
        assert sorted(row[0] for row in index.execute("SELECT name FROM nodes")) == sorted(needs)
    site.run("verify")


def test_a_waiter_names_the_holder_and_takes_over_when_it_dies(site, notes):
    gated(site, "a", notes)
    first = site.start("install", "a")
    wait_until((notes / "pids").exists)
    second = site.start("install", "a")
    assert f"of user {os.getuid()} on {os.uname().nodename}" in waiting_line(second)
    first.kill()
    first.communicate()
    wait_until(lambda: len((notes / "pids").read_text().split()) == 2)
    (notes / "gate").touch()
    finish(second)
    assert (notes / "ended").read_text().split() == (notes / "pids").read_text().split()[1:]


def processes_of(site, top):
    """In the order in which they were started, even if the numbers have wrapped."""
    found = subprocess.run(["pgrep", "-f", f"^[^ ]*hpcpkg --root {site.root} "],
                           capture_output=True, text=True)
    assert found.returncode in (0, 1)
    return sorted(map(int, found.stdout.split()), key=lambda pid: (pid < top.pid, pid))


def test_a_build_that_outlives_every_hpcpkg_keeps_the_lock(site, notes):
    site.recipe("a", build=script(
        f'echo $$ >> {notes}/pids; until [ -e {notes}/gate ]; do sleep 0.01; done; '
        'echo $$ >> "$PREFIX/writers"'))
    first = site.start("install", "a")
    wait_until((notes / "pids").exists)
    for number in (signal.SIGSTOP, signal.SIGKILL):
        # The deepest first, or the kernel would wake a stopped group that has lost its parent.
        for pid in reversed(processes_of(site, first)):
            os.kill(pid, number)
    first.wait()
    second = site.start("install", "a")
    waiting_line(second)
    (notes / "gate").touch()
    finish(second)
    first.communicate()
    pids = (notes / "pids").read_text().split()
    assert (site.prefix("a") / "writers").read_text().split() == pids[1:]


def test_removing_waits_for_installs(site, notes):
    gated(site, "a", notes)
    install = site.start("install", "a")
    wait_until((notes / "pids").exists)
    clean = site.start("clean")
    assert "for the store" in waiting_line(clean)
    (notes / "gate").touch()
    finish(install, clean)
    assert site.installed() == ["a"]


@needs_namespaces("-u")
def test_another_nodes_claim_holds_while_it_lives_and_lapses_when_the_node_dies(site, without):
    notes = site.notes(locks={"method": "claims", "lease": 2})
    gated(site, "a", notes)
    here = without(locks=0) + site.program
    site.program = ["unshare", "-ru", "sh", "-c", 'hostname far && exec "$@"', "sh", *here]
    far = site.start("install", "a")
    wait_until((notes / "pids").exists)
    far_processes = processes_of(site, far)
    site.program = here
    near = site.start("install", "a")
    assert "on far (if that has died, its claim lapses in 2 s)" in waiting_line(near)
    claim = next(site.root.glob("locks/a-*.claims/sole,far,*"))
    since = claim.stat().st_mtime
    wait_until(lambda: claim.stat().st_mtime > since + 2.5)
    assert len((notes / "pids").read_text().split()) == 1
    for pid in reversed(far_processes):
        os.kill(pid, signal.SIGSTOP)
    for pid in [*reversed(far_processes), int((notes / "pids").read_text())]:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    far.communicate()
    (notes / "gate").touch()
    finish(near)
    assert site.installed() == ["a"] and not claim.exists()


def test_a_holder_that_was_taken_for_dead_stops(site):
    notes = site.notes(locks={"method": "claims", "lease": 1})
    gated(site, "a", notes)
    install = site.start("install", "a")
    wait_until((notes / "pids").exists)
    next(site.root.glob("locks/a-*.claims/sole,*")).unlink()
    install.communicate(timeout=60)
    assert install.returncode == 1 and site.installed() == []


def test_one_nodes_need_for_claims_binds_the_others(site, without):
    notes = site.notes()
    gated(site, "a", notes)
    plain = site.program
    site.program = without(locks=errno.ENOSYS) + plain
    first = site.start("install", "a")
    wait_until((notes / "pids").exists)
    site.program = plain
    second = site.start("install", "a")
    waiting_line(second)
    (notes / "gate").touch()
    finish(first, second)
    assert len((notes / "pids").read_text().split()) == 1


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_killed_install_leaves_no_install_and_no_orphan(site, name):
    number, notes = getattr(signal, name), site.notes()
    gated(site, "a", notes)
    process = site.start("install", "a", preexec_fn=default_signals)
    wait_until((notes / "pids").exists)
    os.kill(process.pid, number)
    process.communicate()
    assert process.returncode == -number and site.installed() == []
    if name != "SIGKILL":
        site.assert_absent("a")
    wait_until(lambda: not processes_of(site, process))
    (notes / "gate").touch()
    assert site.built("a") == ["a"]
    assert len((notes / "ended").read_text().split()) == 1


def user(number, *groups):
    return {"user": number, "group": number, "extra_groups": groups, "umask": 0o077, "cwd": "/"}


def test_a_reader_needs_no_right_to_write_even_after_a_killed_writer(open_site):
    site = open_site
    site.recipe("a")
    site.run("install", "a")
    # What an older hpcpkg, which changed the index in place, leaves when it is killed.
    subprocess.run([sys.executable, "-c", f"""if 1:
        import os, sqlite3
        db = sqlite3.connect("{site.root}/index.db")
        db.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM nodes;"
                         "INSERT INTO needs VALUES (zeroblob(99999), 1)")
        os._exit(0)"""], check=True)
    assert (site.root / "index.db-journal").exists()
    for query in (["find"], ["location", "a"], ["spec", "a"], ["module", "name", "a"]):
        assert "1.0" in site.run(*query, **user(61001)).stdout
    site.run("verify", **user(61001))
    site.run("install", "a", **user(61001))
    site.recipe("b")
    assert "Permission denied" in site.run("install", "b", status=1, **user(61001)).stderr
    site.run("install", "b")
    assert site.installed() == ["a", "b"] and not (site.root / "index.db-journal").exists()


@pytest.mark.parametrize("locks", ["auto", "claims"])
def test_a_group_shares_a_store_under_any_umask(open_site, locks):
    site, first, second, outsider = open_site, user(61001, GROUP), user(61002, GROUP), user(61003)
    site.root = site.path / "new/root"
    site.configure(permissions={"group": GROUP, "write": "group"}, locks={"method": locks})
    site.package("dep", {"sub/f": "x"}, build=script(
        'install -D -m 500 sub/f "$PREFIX/bin/tool"; chmod 500 "$PREFIX/bin"'))
    site.package("a", {"sub/f": ""}, depends=["dep"],
                 build=script('[ "$(id -u)" = 61002 ]; touch "$PREFIX/file"'))
    site.run("install", "a", status=1, **first)
    site.run("install", "a", **second)
    for path in [site.root, *site.root.rglob("*")]:
        if ".discarded" not in str(path) and not path.is_symlink():
            mode = path.stat().st_mode
            assert path.stat().st_gid == GROUP, path
            assert mode & 0o77 == (mode >> 6 & 7) * 0o11 & ~0o2, path
    assert (site.prefix("dep") / "bin/tool").stat().st_mode & 0o777 == 0o555
    site.run("verify", **outsider)
    site.run("module", "refresh", **first)
    site.run("uninstall", "-y", "--dependents", "dep", **second)
    site.assert_absent("dep")
    site.run("clean", **first)
    assert list(site.root.glob("stage/*")) == []


def test_permissions_can_shut_others_out_and_apply_to_a_store_in_use(open_site):
    site = open_site
    for name in "ab":
        site.recipe(name)
    site.run("install", "a", **user(61001, GROUP))
    site.configure(permissions={"group": GROUP, "write": "group", "read": "group"})
    site.run("reindex", **user(61001, GROUP))
    site.run("install", "b", **user(61002, GROUP))
    assert site.root.stat().st_mode & 0o7777 == 0o2770
    assert sorted(link.name[0] for link in site.root.glob("lasting/*")) == ["a", "b"]
    own = [part for part in site.root.iterdir() if part.name != "config.yaml"]
    assert {part.stat().st_gid for part in own} == {GROUP}


@pytest.mark.parametrize("config, message", [
    ({"permissions": {"group": "no-such-group"}}, "there is no group `no-such-group`"),
    ({"permissions": {"write": "group", "read": "user"}}, "able to read too"),
    ({"locks": {"lease": "soon"}}, "a whole number"),
])
def test_bad_settings_are_refused_before_anything_is_made(site, config, message):
    site.recipe("a")
    site.configure(**config)
    assert message in site.fails(2, "install", "a") and not site.root.exists()


def test_a_user_removes_write_protected_trees_without_following_links(open_site):
    site = open_site
    outside = site.path / "outside"
    outside.mkdir(mode=0o777)
    (outside / "kept").touch()
    shutil.chown(outside, 61001)
    litter = f"mkdir ro; touch ro/f; ln -s {outside} ro/out; chmod 555 ro"
    site.recipe("a", build=script(f'cd "$PREFIX"; {litter}'))
    site.recipe("bad", build=script(f"{litter}; false"))
    site.run("install", "--keep-going", "a", "bad", status=1, **user(61001))
    site.run("uninstall", "-y", "a", **user(61001))
    site.run("clean", **user(61001))
    assert [*site.root.glob("opt/*"), *site.root.glob("stage/*")] == []
    assert (outside / "kept").exists()
