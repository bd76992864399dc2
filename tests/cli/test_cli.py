"""The command line, and the installed program."""

import contextlib
import fcntl
import os
import pty
import re
import shutil
import struct
import subprocess
import tempfile
import termios
from pathlib import Path

import pytest

from support import HPCPKG, TOP, Site, script

VARIANTS = {
    "verbs": {"default": True},
    "root": {"default": True},
    "fabrics": {"values": ["ucx", "ofi"], "multi": True, "default": []},
    "cross": {"values": "any", "default": "none"},
}


@pytest.fixture
def net(site):
    site.recipe("dep", versions=["1", "2"])
    site.recipe("net", summary="A network", variants=VARIANTS, depends=["dep"])
    return site


def test_a_spec_means_the_same_as_one_word_or_many(net):
    whole = net.json("spec", "net -verbs fabrics=ucx cflags='-g -O' ^dep@1")
    assert whole == net.json("spec", "net", "-verbs", "fabrics=ucx", "cflags=-g -O", "^dep@1")
    assert whole["nodes"][0]["variants"]["verbs"] is False
    assert whole["nodes"][0]["flags"] == {"cflags": ["-g", "-O"]}


@pytest.mark.parametrize("shell", ["bash", "zsh"])
def test_a_printed_spec_can_be_pasted(net, shell):
    request = ["net~root", "fabrics=ucx,ofi", "cross=a b", "cflags=-O2 -DX=\"y z\""]
    root = net.json("install", *request)["roots"][0]
    printed = net.run("find", "net").stdout.split(maxsplit=1)[1]
    command = " ".join(net.argv("spec", "--fresh", "--json")) + " " + printed
    assert root in subprocess.check_output([shell, "-c", command], env=net.env, text=True)


@pytest.mark.parametrize("words, message", [
    ("spec nte", "did you mean `net`?"),
    ("spec net+vrebs", "did you mean `verbs`?"),
    ("spec net fabrics=ofo", "did you mean `ofi`?"),
    ("spec net+verbs-root", "did you mean `+verbs~root`?"),
    ("spec net-verbs", "did you mean `net~verbs`?"),
    ("spec net fabrics=ucx+verbs", "did you mean `net+verbs fabrics=ucx`?"),
    ("spec net cross=x~verbs", "did you mean `net~verbs cross=x`?"),
    ("spec net+ucx", "did you mean `fabrics=ucx`?"),
    ("spec net-1.13.1", "did you mean `net@1.13.1`?"),
    ("spec net==1.13.1", "did you mean `net@1.13.1`?"),
    ("spec net/1.13.1", "did you mean `net@1.13.1`?"),
    ("spec net /home/user", "home folder"),
    ("spec net ^dpe", "did you mean `dep`?"),
    ("instal net", "did you mean `install`?"),
    ("load net", "hpcpkg env SPEC"),
    ("module avail", "`hpcpkg find` lists installs"),
    ("mirror", "is followed by create or add"),
    ("install net --dryrun", "did you mean `--dry-run`?"),
    ("install net -j many", "-j takes a number"),
    ("install -verbs net", "after its package"),
    ("find --fresh", "has no option --fresh"),
    ("install", "takes SPEC..."),
    ("install -f stack.yaml net", "a stack file or specs, but not both"),
    ("lock -f stack.yaml net", "takes no arguments"),
    ("location nte", "did you mean `net`?"),
])
def test_a_slip_gets_its_likely_meaning(net, words, message):
    result = net.run(*words.split(), status=2)
    assert message in result.stderr and result.stdout == ""


def test_list_info_and_graph(net):
    assert net.run("list").stdout == "dep\nnet                  A network\n"
    assert net.json("list", "N*") == {"packages": [{"name": "net", "summary": "A network"}]}
    assert [v["version"] for v in net.json("info", "dep")["versions"]] == ["2", "1"]
    assert re.search(r"fabrics=none +any of ucx, ofi", net.run("info", "net").stdout)
    assert net.run("graph", "net").stdout == "net@1.0\n`- dep@2 [build,link]\n"
    assert '"net" -> "dep" [label="build,link"];' in net.run("graph", "--dot", "net").stdout


def test_the_root_comes_from_the_environment_or_the_home_folder(net):
    argv = [HPCPKG, "--config", net.path / "config.yaml", "install", "dep"]
    subprocess.run(argv, env=net.env, check=True, capture_output=True)
    subprocess.run(argv, env={**net.env, "HPCPKG_ROOT": "here"}, cwd=net.path, check=True)
    assert len(list(net.path.glob(".local/share/hpcpkg/opt/dep-2-*"))) == 1
    assert len(list(net.path.glob("here/opt/dep-2-*"))) == 1


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_live_progress(site, server, no_color):
    gate = site.path / "gate"
    site.package("a", {"f": ""}, server, build=script(
        f'until [ -e {gate} ]; do sleep 0.01; done; touch "$PREFIX/f"'))
    site.env.update(TERM="xterm", NO_COLOR=no_color)
    master, slave = pty.openpty()
    process = site.start("install", "a", stderr=slave)
    os.close(slave)
    screen = ""
    while "module load" not in screen:
        screen += os.read(master, 4096).decode()
        if re.search(r"a@1\.0  build  0:0\d", screen):
            gate.touch()
    process.communicate()
    os.close(master)
    assert process.returncode == 0
    assert re.search(r"a@1\.0  \d+ B", screen) and "\033[1A\033[J" in screen
    assert ("\033[32m" in screen) == (not no_color)


def test_the_installed_program_works_outside_the_checkout_and_without_root():
    with tempfile.TemporaryDirectory() as folder:
        site, build = Site(Path(folder)), os.path.relpath(Path(HPCPKG).parent, TOP)
        subprocess.run(
            ["make", "-s", "-C", TOP, "install", f"BUILD={build}", "PREFIX=/opt/x",
             f"DESTDIR={folder}"], check=True, env={"PATH": os.environ["PATH"]},
        )
        site.configure(repos=["repo", "builtin"])
        site.package("a", {"Makefile": "install:\n\tinstall -D /bin/true $(PREFIX)/bin/a\n"},
                     languages=["c"], build={"system": "make"})
        user = {"user": 65534, "group": 65534, "extra_groups": []} if os.getuid() == 0 else {}
        if user:
            shutil.chown(folder, 65534)

        def run(*words):
            argv = [f"{folder}/opt/x/bin/hpcpkg", *site.argv(*words)[1:]]
            return subprocess.check_output(argv, env=site.env, cwd="/", text=True, **user)

        assert f"{folder}/opt/x/share/hpcpkg/recipes/ucx/recipe.yaml" in run("info", "ucx")
        for file in ("man/man1/hpcpkg.1", "zsh/site-functions/_hpcpkg", "doc/hpcpkg/README.md",
                     "doc/hpcpkg/stacks/fabric.yaml"):
            assert Path(folder, "opt/x/share", file).stat().st_mode & 0o777 == 0o644
        run("install", "a")
        assert site.shell("module load a; a; echo $A_DIR") == run("location", "a")


def test_find_filters_by_any_part_of_a_spec(net):
    net.recipe("impl", provides=["mpi@:3"], languages=["c"])
    net.recipe("app", depends=["mpi", "net"], languages=[])
    net.run("install", "app", "^dep@1", "^net", "fabrics=ucx")
    for query, names in {
        "+verbs": ["net"], "fabrics=ucx": ["net"], "fabrics=ofi": [], "@:1 ^dep": ["app", "net"],
        "^dep@2": [], "mpi@3": ["impl"], "mpi@4": [], "^mpi": ["app"], "impl dep": ["dep", "impl"],
        "%gcc": ["dep", "impl", "net"], "/" + net.json("find", "app")["roots"][0][:5]: ["app"],
    }.items():
        assert net.installed(query) == names, query


def test_log_shows_a_build_that_failed_until_one_succeeds(site):
    site.recipe("a-b", build=script("echo other; false"))
    site.recipe("a", versions=["1", "2"], build=script(
        'echo "log of $HPCPKG_VERSION"; [ "$HPCPKG_VERSION" = 1 ]; touch "$PREFIX/f"'))
    site.fails(1, "install", "a@2")
    site.fails(1, "install", "a-b")
    assert "log of 2\n" in site.run("log", "a").stdout
    assert "no install fits" in site.fails(1, "log", "a@1")
    site.run("install", "a@1")
    result = site.run("log", "a")
    assert "log of 1\n" in result.stdout and "has a log too" in result.stderr
    assert "log of 2\n" in site.json("log", "a@2")["log"]


@pytest.mark.parametrize("words, status", [
    ("info ucx", 0), ("info openmpi", 0), ("list", 0), ("frobnicate", 2),
])
def test_prose_fits_the_terminal(site, words, status):
    site.configure(repos=["builtin"])
    site.env.update(TERM="xterm", NO_COLOR="1")
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
    process = site.start(*words.split(), stdout=slave, stderr=slave)
    os.close(slave)
    screen = b""
    with contextlib.suppress(OSError):
        while True:
            screen += os.read(master, 4096)
    assert process.wait() == status
    os.close(master)
    piped = site.run(*words.split(), status=status)
    assert screen.decode().split() == (piped.stdout + piped.stderr).split()
    assert [line for line in screen.splitlines() if len(line) > 80 and b"Recipe:" not in line] == []


def test_a_variant_that_starts_with_f_and_a_digit_is_no_stack_file(site):
    site.recipe("a", variants={"f90": {"default": True}})
    assert site.nodes("a", "-f90")["a"]["variants"] == {"f90": False}


def test_no_printed_word_starts_with_a_tilde(site):
    site.recipe("a", variants={"root": {"default": False}, "k": {"values": "any", "default": "v"}})
    site.run("install", "a")
    for words in (["spec", "a"], ["find", "a"], ["spec", "--fresh", "a k=w cflags=-g -root"]):
        printed = site.run(*words).stdout
        assert "~root" in printed and not re.search(r"(^|\s)~", printed)


def test_a_variant_that_spells_options_is_turned_off(site):
    site.recipe("a", variants={name: {"default": True} for name in ("mpi", "java", "hwloc", "fj")})
    result = site.json("install", "--dry-run", "a", "-mpi", "-java", "-hwloc", "-fj", "-j", "1")
    assert set(result["nodes"][0]["variants"].values()) == {False}


def test_a_variant_after_the_compiler_belongs_to_the_package(site):
    site.recipe("a", languages=["c"], variants={"verbs": {"default": False}})
    after, before = site.json("spec", "a %gcc +verbs"), site.json("spec", "a +verbs %gcc")
    assert after == before and after["nodes"][0]["variants"] == {"verbs": True}
    assert re.search(r"a@1\.0\+verbs .*%gcc@", site.run("spec", "a %gcc +verbs").stdout)
