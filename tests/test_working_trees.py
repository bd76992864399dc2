"""`install --source`, and the other options for working on a package."""

import os
import subprocess

import pytest

from support import gated, script, wait_until

MAKEFILE = """all: libl.so libl.a
%.o: %.c l.h
\techo $< >> {notes}/compiled; $(CC) $(CFLAGS) -fPIC -c $<
libl.so: one.o two.o
\t$(CC) -shared -o $@ $^
libl.a: one.o two.o
\tar rc $@ $^
install:
\tmkdir -p $(PREFIX)/lib $(PREFIX)/include; cp libl.* $(PREFIX)/lib; cp l.h $(PREFIX)/include
"""


@pytest.fixture
def tree(site):
    files = {"Makefile": MAKEFILE.format(notes=site.notes()), "l.h": "int one(void), two(void);\n",
             "one.c": "int one(void) { return 1; }\n", "two.c": "int two(void) { return 2; }\n"}
    site.package("lib", files, build={"system": "make"})
    for name, link in (("app", "-ll"), ("static", "-l:libl.a")):
        site.package(name, {"main.c": "#include <l.h>\nint main(void) { return one() + two(); }"},
                     depends=["lib"],
                     build=script(f'$CC $CPPFLAGS main.c $LDFLAGS {link} -o "$PREFIX/app"'))
    folder = site.path / "my tree"
    folder.mkdir()
    for name, text in files.items():
        (folder / name).write_text(text.replace("return 1", "return 10"))
    return folder


def compiled(site):
    path = site.path / "notes/compiled"
    names = sorted(path.read_text().split()) if path.exists() else []
    path.write_text("")
    return names


def result_of(site, *spec):
    return subprocess.run([site.prefix(*spec) / "app"]).returncode


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.iterdir()}


def test_an_edit_compiles_one_file_and_reaches_dependents(site, tree):
    site.run("install", "-j1", "--source", f"lib={tree}", "app", "static")
    assert (compiled(site), result_of(site, "app")) == (["one.c", "two.c"], 12)
    app = (site.prefix("app") / "app").stat().st_ino
    (tree / "two.c").write_text("int two(void) { return 20; }\n")
    os.utime(tree / "two.c", (1000, 1000))  # as after unpacking an older copy
    before = contents(tree)
    site.run("install", "-j1", "--source", f"lib={tree}", "app", "static")
    assert compiled(site) == ["two.c"]
    assert (result_of(site, "app"), result_of(site, "static")) == (30, 30)
    assert (site.prefix("app") / "app").stat().st_ino == app
    assert contents(tree) == before
    assert site.installed() == ["app", "lib", "static"]
    site.run("verify")


def test_an_edit_that_does_not_compile_loses_nothing(site, tree):
    site.run("install", "--source", f"lib={tree}", "app")
    (tree / "two.c").write_text("int two(void) { return }\n")
    assert "two.c" in site.fails(1, "install", "--source", f"lib={tree}", "app")
    assert (site.installed(), result_of(site, "app")) == (["app", "lib"], 12)
    site.run("verify")
    compiled(site)
    (tree / "two.c").write_text("int two(void) { return 5; }\n")
    site.run("install", "--source", f"lib={tree}", "app")
    assert (compiled(site), result_of(site, "app")) == (["two.c"], 15)


def test_a_removed_file_goes_and_the_developers_objects_do_not_count(site, tree):
    subprocess.run("echo 'int two(void) { return 99; }' | gcc -fPIC -xc -c - -o two.o", shell=True,
                   cwd=tree, check=True)
    site.run("install", "--source", f"lib={tree}", "app")
    assert result_of(site, "app") == 12
    (tree / "l.h").unlink()
    site.fails(1, "install", "--source", f"lib={tree}", "app")


def test_it_is_marked_and_serves_no_plain_request(site, tree):
    site.run("install", "--source", f"lib={tree}", "app")
    assert str(tree) in site.run("find", "lib").stdout
    site.run("cache", "keygen", site.path / "key")
    assert "working tree" in site.run("cache", "push", "--key", site.path / "key",
                                      site.path / "cache", "app", status=None).stderr
    assert site.built("app") == ["app", "lib"]


def test_an_installed_release_does_not_stand_in_for_it(site, tree):
    site.run("install", "app")
    assert site.built("--source", f"lib={tree}", "app") == ["app", "lib"]


@pytest.mark.parametrize("value, message", [
    ("lib", "NAME=DIR"), ("lib=/no/such", "not a folder"), ("static=.", "does not build")])
def test_a_bad_source_is_refused(site, tree, value, message):
    assert message in site.fails(2, "install", "--source", value, "app")
    assert site.installed() == []


def phases(site):
    notes = site.notes()
    site.recipe("dep")
    site.package("pkg", {
        "configure": f"#!/bin/sh\necho configure >> {notes}/ran; echo P=${{1#*=}} > config.mk",
        "Makefile": f"include config.mk\nall:\n\t@echo build >> {notes}/ran; echo said-by-make\n"
                    "install:\n\ttouch $(P)/file\n",
    }, depends=[{"spec": "dep", "type": "build"}], build={"system": "autotools"})
    return notes / "ran"


def test_until_records_nothing_and_resume_goes_on(site):
    ran = phases(site)
    said = site.run("install", "--until", "configure", "pkg").stderr
    assert (ran.read_text(), site.installed()) == ("configure\n", ["dep"])
    assert os.path.exists(said.split(", in ")[-1].strip() + "/config.mk")
    site.assert_absent("pkg")
    assert "anew" not in site.run("install", "--resume", "pkg").stderr
    assert "phases" in site.fails(2, "install", "--until", "later", "pkg")


def test_resume_says_when_it_starts_anew(site):
    phases(site)
    assert "starts anew" in site.run("install", "--resume", "pkg").stderr


def test_only_dependencies(site):
    ran = phases(site)
    site.run("install", "--only", "dependencies", "pkg")
    assert site.installed() == ["dep"] and not ran.exists()


def test_keep_stage_and_verbose(site):
    phases(site)
    said = site.run("install", "--keep-stage", "--verbose", "pkg").stderr
    assert said.count("pkg | said-by-make\n") == 1
    assert len(list(site.root.glob("stage/pkg-*/src/config.mk"))) == 1


def test_output_is_shown_while_the_build_runs(site):
    notes = site.notes()
    gated(site, "slow", notes)
    install = site.start("install", "--verbose", "slow")
    while "==> build" not in install.stderr.readline():
        assert install.poll() is None
    wait_until((notes / "pids").exists)
    log = site.start("log", "--follow", "slow")
    assert "==> building" in log.stdout.readline()
    (notes / "gate").touch()
    assert "==> audit" in log.communicate()[0] and log.returncode == 0
    install.communicate()
    assert install.returncode == 0
