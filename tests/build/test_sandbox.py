"""What a build can reach, on kernels that offer more or less."""

import errno
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from support import Site, script
from support.skips import NO_NAMESPACES, can_unshare, needs_namespaces

KERNELS = {
    "everything": {},
    "no-landlock": {"landlock": errno.ENOSYS},
    "no-namespaces": {"unshare": errno.EPERM},
}
CONNECT = "bash -c 'exec 3<> /dev/tcp/127.0.0.1/{}'"


def landlock_version():
    code = "import ctypes; print(ctypes.CDLL(None).syscall(444, 0, 0, 1))"
    return int(subprocess.run(["python3", "-c", code], capture_output=True).stdout)


@pytest.fixture(params=KERNELS)
def kernel(request, without):
    calls = KERNELS[request.param]
    if "unshare" not in calls and not can_unshare("-nm"):
        pytest.skip(NO_NAMESPACES)
    if "landlock" not in calls and landlock_version() < 4:
        pytest.skip("needs Landlock")
    return without(**calls)


def check_containment(site, server, **user):
    """Each attempt is noted in the prefix if it works."""
    victim = site.path / "victim"
    victim.write_text("kept")
    victim.chmod(0o666)
    attempts = {
        "create": f"touch {site.path}/new",
        "overwrite": f"echo x > {victim}",
        "remove": f"rm -f {victim}",
        "dependency": 'touch "$HPCPKG_DEP_DEP/new"',
        "store": f"touch {site.root}/opt/new",
        "link": f"ln -s {victim} link && echo x >> link",
        "network": CONNECT.format(server.server_port),
        "stage": "mkdir a b && touch a/f && ln a/f b/f && mv a b/ && echo x > /dev/null",
        "temporary": 'touch "$HOME/f" && mktemp && echo x >> /dev/stderr',
    }
    site.recipe("dep")
    site.recipe("a", depends=["dep"], build=script(
        *(f'if ({text}); then touch "$PREFIX/{name}"; fi' for name, text in attempts.items())))
    assert "sandbox" not in site.run("install", "a", **user).stderr.replace(str(site.path), "")
    assert sorted(os.listdir(site.prefix("a"))) == [".hpcpkg", "stage", "temporary"]
    assert victim.read_text() == "kept"


def test_a_build_reaches_only_its_own_folders(site, server, kernel):
    site.program = kernel + site.program
    check_containment(site, server)


def test_the_same_holds_without_root(open_site, server, kernel):
    open_site.program = kernel + open_site.program
    check_containment(open_site, server, user=61001, group=61001, cwd="/")
    assert (open_site.prefix("a") / "stage").stat().st_uid == 61001


def test_a_recipe_or_a_site_can_allow_the_network(site, server, kernel):
    site.program = kernel + site.program
    steps = [CONNECT.format(server.server_port), f'! touch {site.path}/x && touch "$PREFIX/file"']
    site.recipe("asks", build=script(*steps, network=True))
    site.recipe("silent", build=script(*steps))
    site.run("install", "asks")
    site.fails(1, "install", "silent")
    site.configure(sandbox={"network": True})
    site.run("install", "silent")


@needs_namespaces("-nm")
def test_a_build_has_a_loopback_and_shared_memory_of_its_own(site):
    name = f"/dev/shm/hpcpkg-test-{os.getpid()}"
    site.recipe("a", build=script(
        "python3 -c 'import socket; s = socket.create_server((\"127.0.0.1\", 0)); "
        "socket.create_connection(s.getsockname())'", f'touch {name} "$PREFIX/file"'))
    site.run("install", "a")
    assert not os.path.exists(name)


def test_it_can_be_turned_off_and_the_error_says_how(site, kernel):
    site.program = kernel + site.program
    for name in "ab":
        site.recipe(name, build=script(f'touch {site.path}/{name} "$PREFIX/file"'))
    assert "--no-sandbox" in site.fails(1, "install", "a")
    site.run("install", "--no-sandbox", "a")
    site.configure(sandbox=False)
    site.run("install", "b")
    assert (site.path / "a").exists() and (site.path / "b").exists()


def test_a_kernel_with_nothing_gives_one_notice(site, without):
    site.program = without(landlock=errno.ENOSYS, unshare=errno.EPERM) + site.program
    for name in "abc":
        site.recipe(name)
    notice = "builds can write anywhere and use the network"
    assert site.run("install", "a", "b").stderr.count(notice) == 1
    assert notice not in site.run("install", "a").stderr
    assert notice not in site.run("install", "--no-sandbox", "c").stderr


def test_a_build_that_insists_on_tmp_never_writes_to_the_hosts(kernel, request):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        site = Site(Path(folder))
        site.program = kernel + site.program
        name = f"/tmp/{site.path.name}"
        site.recipe("a", build=script(f"echo yes > {name} || true", f'cp {name} "$PREFIX/file"'))
        if "no-namespaces" in request.node.name:
            assert "--no-sandbox" in site.fails(1, "install", "a")
        else:
            site.run("install", "a")
            assert (site.prefix("a") / "file").read_text() == "yes\n"
        assert not os.path.exists(name)
