"""`install --source`, and the other options for working on a package."""

import os
import signal
import subprocess

import pytest

from support import default_signals, gated, script, wait_until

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


def test_a_dependent_whose_build_ran_the_librarys_code_is_built_again(site, tree):
    site.package("app", {"h.c": "int one(void); int main(void) { return one(); }"}, depends=["lib"],
                 build=script("$CC h.c -ll -o h; ./h || echo $? >$PREFIX/one"))
    for value in "10", "11":
        (tree / "one.c").write_text(f"int one(void) {{ return {value}; }}\n")
        site.run("install", "--source", f"lib={tree}", "app")
        assert (site.prefix("app") / "one").read_text().strip() == value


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


def test_a_dependent_catches_up_with_what_was_installed_without_it(site, tree):
    source = ("--source", f"lib={tree}")
    site.run("install", *source, "app")
    (tree / "l.h").write_text("int one(void);\n#define two() 7\n#undef one\n")
    (tree / "two.c").write_text("int unused;\n")
    site.run("install", *source, "lib")
    assert (site.built(*source, "app"), result_of(site, "app")) == (["app", "lib"], 17)
    (tree / "l.h").write_text("#error\n")
    for _ in range(2):
        site.fails(1, "install", *source, "app")


def test_a_kill_does_not_turn_what_was_asked_for_into_a_dependency(site, tree):
    source = ("--source", f"lib={tree}")
    site.run("install", *source, "lib")
    makefile = (tree / "Makefile").read_text()
    (tree / "Makefile").write_text(
        f"{makefile}all: wait\nwait:\n\ttouch {site.path}/notes/waiting; sleep 60\n")
    install = site.start("install", *source, "app")
    wait_until((site.path / "notes/waiting").exists)
    install.kill()
    install.communicate()
    (tree / "Makefile").write_text(makefile)
    site.run("install", *source, "app")
    site.run("uninstall", "-y", "app")
    site.run("gc", "-y")
    [lib] = site.json("find")["nodes"]
    assert (lib["name"], lib["requested"]) == ("lib", True)


def test_an_interruption_keeps_the_last_good_install(site, tree):
    site.run("install", "--source", f"lib={tree}", "app")
    with (tree / "Makefile").open("a") as file:
        file.write(f"all: wait\nwait:\n\ttouch {site.path}/notes/waiting; sleep 60\n")
    install = site.start("install", "--source", f"lib={tree}", "app", preexec_fn=default_signals)
    wait_until((site.path / "notes/waiting").exists)
    install.send_signal(signal.SIGINT)
    install.communicate()
    assert (site.installed(), result_of(site, "app")) == (["app", "lib"], 12)


def test_what_a_tree_built_as_a_tool_is_marked_too(site, tree):
    site.recipe("top", depends=[{"spec": "app", "type": "build"}])
    site.run("install", "--source", f"lib={tree}", "top")
    site.run("gc", "-y")
    site.run("cache", "keygen", site.path / "key")
    site.fails(1, "cache", "push", "--key", site.path / "key", site.path / "cache", "top")
    assert "top" in site.built("top")


def test_an_upstreams_install_of_the_same_tree_is_left_alone(site, tree):
    site.run("install", "--source", f"lib={tree}", "static")
    theirs = site.root
    before = {path: path.lstat().st_ctime_ns for path in theirs.rglob("*")}
    site.root = site.path / "own"
    site.configure(upstreams=[str(theirs)])
    (tree / "two.c").write_text("int two(void) { return 20; }\n")
    site.run("install", "--source", f"lib={tree}", "static")
    assert {path: path.lstat().st_ctime_ns for path in theirs.rglob("*")} == before
    assert site.root in site.prefix("static").parents and result_of(site, "static") == 30


def test_a_release_takes_the_short_name_from_a_tree(site, tree):
    site.run("install", "--source", f"lib={tree}", "lib")
    first = site.prefix("lib")
    site.run("install", "lib")
    assert site.shell("module load lib; echo $LIB_DIR").strip() not in ("", str(first))


def own_tree(site, files, program="app", **build):
    """Installs `app` from a tree of these files, and gives the tree and a way to do it again."""
    site.package("app", files, build=build)
    folder = site.path / "tree"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)

    def install():
        site.run("install", "--source", f"app={folder}", "app")
        return subprocess.run([next(site.prefix("app").glob(program))]).returncode

    return folder, install


AUTOMAKE = {
    "configure.ac": "AC_INIT([a], [1])\nAM_INIT_AUTOMAKE([foreign])\nAM_MAINTAINER_MODE\n"
                    "AC_PROG_CC\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
    "Makefile.am": "bin_PROGRAMS = app\napp_SOURCES = main.c z.c\nAM_CPPFLAGS = -DY=0\n",
    "h.h": "#define H 1\n", "z.c": '#include "h.h"\nint z[H];\n',
    "main.c": '#include "h.h"\nint main(void) { return Y + H; }\n',
}


def test_edits_to_headers_and_to_automakes_files_count(site):
    folder, install = own_tree(site, AUTOMAKE, "bin/app", system="autotools",
                               args=["--disable-dependency-tracking"])
    assert install() == 1
    (folder / "h.h").write_text("#define H 2\n")
    assert install() == 2
    (folder / "Makefile.am").write_text(AUTOMAKE["Makefile.am"].replace("Y=0", "Y=10"))
    assert install() == 12


def test_resume_sees_a_header_that_was_mended_in_the_stage(site):
    site.package("app", {**AUTOMAKE, "h.h": "#define H -1\n"},
                 build={"system": "autotools", "bootstrap": True})
    site.fails(1, "install", "-j1", "app")
    next(site.root.glob("stage/app-*/src/h.h")).write_text("#define H 5\n")
    site.run("install", "--resume", "app")
    assert subprocess.run([site.prefix("app") / "bin/app"]).returncode == 5


def test_the_developers_own_configuration_does_not_count(site):
    folder, install = own_tree(site, {
        "configure": '#!/bin/sh\necho "#define X ${2:-0}" > config.h; touch config.status\n'
                     'sed "s|@P@|${1#*=}|" Makefile.in > Makefile\n',
        "Makefile.in": "app: main.c config.h\n\t$(CC) main.c -o app\ninstall:\n\tcp app @P@\n",
        "main.c": '#include "config.h"\nint main(void) { return X; }\n',
    }, system="autotools", args=["7"])
    assert install() == 7
    subprocess.run(["./configure", "--prefix=/nowhere"], cwd=folder, check=True)
    assert install() == 7


def test_the_recipes_steps_follow_their_files_and_edit_once(site):
    folder, install = own_tree(site, {
        "Makefile": "app: main.c x.h\n\t$(CC) main.c -o app\ninstall:\n\tcp app $(PREFIX)\n",
        "setup/linux.h": "#define X 1\n",
        "main.c": '#include "x.h"\nint main(void) { return X; }\n',
    }, system="make", before_configure=[{"copy": "setup/linux.h", "to": "x.h"}],
        before_build=[{"edit": "main.c", "match": "return", "replace": "return 10 +"}])
    assert (install(), install()) == (11, 11)
    (folder / "setup/linux.h").write_text("#define X 2\n")
    assert install() == 12


READS_VALUE = {"Makefile": "app: main.c x.h\n\t$(CC) main.c -o app\ninstall:\n\tcp app $(PREFIX)\n",
               "main.c": '#include "x.h"\nint main(void) { return X; }\n'}
MAKES_HEADER = 'echo "#define X $(cat {} || echo 9)" > x.h'


@pytest.mark.parametrize("file, build", [
    ("value.h", {"system": "make", "before_configure": [{"run": MAKES_HEADER.format("value.h")}]}),
    ("VERSION", {"system": "autotools"}),
    ("version.h", {"system": "autotools"}),
])
def test_a_file_that_a_script_has_read_counts(site, file, build):
    folder, install = own_tree(site, {
        **READS_VALUE, file: "1", "configure": "#!/bin/sh\n" + MAKES_HEADER.format(file)}, **build)
    assert install() == 1
    (folder / file).write_text("2")
    assert install() == 2
    (folder / ".main.c.swp").touch()
    assert "anew" not in site.run("install", "--source", f"app={folder}", "app").stderr
    (folder / file).unlink()
    assert install() == 9


def test_a_configure_that_was_taken_up_again_may_have_read_anything(site):
    gate = site.notes() / "gate"
    folder, install = own_tree(site, {
        **READS_VALUE, "value.h": "1",
        "configure": f"#!/bin/sh -e\ntest -e {gate}\n" + MAKES_HEADER.format("value.h")},
        system="autotools")
    site.fails(1, "install", "--source", f"app={folder}", "app")
    gate.touch()
    assert install() == 1
    (folder / "value.h").write_text("2")
    assert install() == 2


def test_cmake_runs_again_for_a_source_that_it_has_read_or_would_list(site):
    folder, install = own_tree(site, {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(a C)\nfile(GLOB all *.c)\n"
                          "file(STRINGS value.h value)\nadd_definitions(-DX=${value})\n"
                          "add_executable(app ${all})\ninstall(TARGETS app DESTINATION bin)\n",
        "value.h": "1\n", "main.c": "int more;\nint main(void) { return X + more; }\n",
    }, "bin/app", system="cmake")
    assert install() == 1
    (folder / "value.h").write_text("2\n")
    assert install() == 2
    (folder / "more.c").write_text(
        "extern int more;\n__attribute__((constructor)) static void f(void) { more = 10; }\n")
    assert install() == 12
    (folder / "main.c").write_text("int more;\nint main(void) { return X * more; }\n")
    assert "anew" not in site.run("install", "--source", f"app={folder}", "app").stderr
    assert install() == 20
    (folder / "more.c").unlink()
    assert install() == 0


def test_it_is_marked_and_serves_no_plain_request(site, tree):
    site.run("install", "--source", f"lib={tree}", "app")
    assert str(tree) in site.run("find", "lib").stdout
    site.run("cache", "keygen", site.path / "key")
    assert "working tree" in site.run("cache", "push", "--key", site.path / "key",
                                      site.path / "cache", "app", status=None).stderr
    assert site.built("app") == ["app", "lib"]


def test_two_trees_differ_in_their_source(site, tree):
    site.run("install", "--source", f"lib={tree}", "lib")
    site.run("install", "--source", f"lib={tree.rename(site.path / 'other')}", "lib")
    assert "they differ in the source" in site.fails(2, "location", "lib")


def test_it_warns_of_the_rest_of_the_graph_as_any_install_does(site, tree):
    site.recipe("other")
    site.run("install", "other")
    site.recipe("other", build=script('touch "$PREFIX/new"'))
    site.recipe("flawed", advisories=[{"id": "CVE-2020-0001", "when": "@1.0", "summary": "Open"}])
    said = site.run("install", "--source", f"lib={tree}", "lib", "other", "flawed").stderr
    assert "is affected by CVE-2020-0001" in said and "its recipe has changed" in said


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


@pytest.mark.parametrize("is_patched", [False, True])
def test_resume_keeps_an_edit_that_was_made_after_patching(site, is_patched):
    site.package("pkg", {"text": "one\n"}, build=script("cp text $PREFIX"),
                 patches=[{"file": "two.patch"}] * is_patched)
    (site.repo / "pkg/two.patch").write_text("--- a/text\n+++ b/text\n@@ -1 +1 @@\n-one\n+two\n")
    site.run("install", "--until", "patch", "pkg")
    with next(site.root.glob("stage/pkg-*/src/text")).open("a") as file:
        file.write("mine\n")
    site.run("install", "--resume", "pkg")
    first = "two" if is_patched else "one"
    assert (site.prefix("pkg") / "text").read_text().split() == [first, "mine"]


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


def test_keep_going_goes_on_to_what_does_not_need_a_tree_that_fails(site):
    site.recipe("lib", build=script("false"))
    site.recipe("other")
    (site.path / "tree").mkdir()
    site.fails(1, "install", "--keep-going", "--source", f"lib={site.path}/tree", "lib", "other")
    assert site.installed() == ["other"]


def test_clean_puts_back_the_install_that_a_killed_build_set_aside(site):
    notes, tree = site.notes(), site.path / "tree"
    gated(site, "lib", notes)
    tree.mkdir()
    (notes / "gate").touch()
    site.run("install", "--source", f"lib={tree}", "lib")
    for each in notes.iterdir():
        each.unlink()
    with site.start("install", "--source", f"lib={tree}", "lib") as process:
        wait_until((notes / "pids").exists)
        process.kill()
    site.run("clean")
    assert site.installed() == ["lib"] and len(list(site.root.glob("opt/*"))) == 1


def test_a_failed_build_leaves_no_objects_of_a_header_that_is_put_back(site):
    site.recipe("low", build=script('cp n "$PREFIX"'))
    site.recipe("app", depends=["low"], build={"system": "make"})
    low, app = site.path / "low", site.path / "app"
    low.mkdir()
    app.mkdir()
    (app / "Makefile").write_text("all: object\n\tgrep -q 1 $(HPCPKG_DEP_LOW)/n\n"
                                  "object:\n\tcp $(HPCPKG_DEP_LOW)/n $@\n"
                                  "install:\n\tcp object $(PREFIX)\n")
    for text, status in ("1", 0), ("2", 1), ("1", 0):
        (low / "n").write_text(text)
        site.run("install", "--source", f"low={low}", "--source", f"app={app}", "app",
                 status=status)
    assert (site.prefix("app") / "object").read_text() == "1"


def test_a_view_follows_a_tree(site):
    site.recipe("lib", build=script('cp f* "$PREFIX"'))
    tree, view = site.path / "tree", site.path / "view"
    tree.mkdir()
    (tree / "first").touch()
    site.run("install", "--source", f"lib={tree}", "lib")
    site.run("view", view, "lib")
    (tree / "first").rename(tree / "further")
    site.run("install", "--source", f"lib={tree}", "lib")
    assert [path.name for path in view.iterdir()] == ["further"]


def test_a_build_can_ask_git_for_its_version_and_changes_nothing_there(site):
    tree = site.path / "tree"
    tree.mkdir()
    git = "git -c user.name=a -c user.email=a@example.org"
    subprocess.run(f"echo 1 >f; git init -q; git add f; {git} commit -qm one; git tag v1",
                   shell=True, check=True, cwd=tree)
    (tree / "f").write_text("2\n")
    site.recipe("p", build=script("git describe --tags --dirty >$PREFIX/version; git tag mine"))
    site.run("install", "--source", f"p={tree}", "p")
    assert next(site.root.glob("opt/p-*/version")).read_text() == "v1-dirty\n"
    assert subprocess.check_output(["git", "tag"], cwd=tree) == b"v1\n"
