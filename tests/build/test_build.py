"""Plans, the build environment, steps, failures and the job pool."""

import subprocess

import pytest

from support import LIBRARY, USER, library, script, write_program
from support.skips import needs_x86

DUMP = script('env > "$PREFIX/env"')


def build_env(site, *spec):
    lines = (site.prefix(*spec) / "env").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines)


def configure_args(site, *spec):
    steps = site.json("install", "--dry-run", *spec)["plans"][-1]["steps"]
    return next(step["argv"] for step in steps if step["phase"] == "configure")[2:]


def test_variants_become_flags(site):
    site.recipe("dep")
    site.recipe("a", versions=["1.2.3", "2.0"], depends=[{"spec": "dep", "when": "+x"}], variants={
        "x": {"default": True},
        "new": {"default": True, "when": "@2:"},
        "cross": {"values": "any", "default": "none"},
        "archs": {"values": ["80", "90"], "multi": True, "default": ["90", "80"]},
    }, build={"system": "autotools", "args": [
        {"with": "x", "value": "${deps.dep.prefix}"},
        {"enable": "new"},
        {"with": "cross"},
        {"enable": "big", "if": "archs=90"},
        {"define": "ARCHS", "value": "${variants.archs}"},
        {"arg": "two words $${kept} ${version.major_minor}", "when": ["@1", "~x"]},
        {"when": "@2", "group": [{"arg": "--nested", "unless": "+x"}]},
    ]})
    assert configure_args(site, "a") == [
        f"--with-x={site.nodes('dep')['dep']['prefix']}", "--enable-new", "--without-cross",
        "--enable-big", "-DARCHS=80;90",
    ]
    site.configure(packages={"a": {"args": ["--site"]}})
    assert configure_args(site, "a@1", "-x", "cross=cray") == [
        "--without-x", "--with-cross=cray", "--enable-big", "-DARCHS=80;90",
        "two words ${kept} 1.2", "--site",
    ]
    assert "--nested" in configure_args(site, "a~x")
    assert "'two words ${kept} 1.2'" in site.run("install", "--dry-run", "a@1").stdout


def test_the_users_variables_do_not_reach_a_build(site):
    strays = "DESTDIR CPATH CONFIG_SITE PERL_MM_OPT GASNET LIBRARY_PATH CFLAGS MAKEFLAGS CC"
    site.env.update({name: "stray" for name in strays.split()})
    site.env["PATH"] += ":/stray"
    site.recipe("a", build=DUMP)
    site.run("install", "a")
    assert "stray" not in "".join(build_env(site, "a").values())


def test_a_build_sees_its_dependencies_variants_and_flags(site):
    site.recipe("deep", build=script('mkdir -p "$PREFIX/lib64/pkgconfig"; touch "$PREFIX/file"'))
    site.recipe(
        "my-lib", depends=["deep"], provides=["api"],
        build=script('cd "$PREFIX"; mkdir bin include lib; touch file'),
        env={"dependents": [{"set": "WRAPPER", "value": "${prefix}/bin/wrap ${compiler.cc}"}]},
    )
    site.recipe("a", depends=["api"], variants={"fast-path": {"default": True}}, build=DUMP)
    site.run("install", "a", "cflags=-g -O1", "ldflags=-s")
    env, lib, deep = build_env(site, "a"), site.prefix("my-lib"), site.prefix("deep")
    assert env["PREFIX"] == str(site.prefix("a"))
    assert env["HPCPKG_DEP_MY_LIB"] == env["HPCPKG_DEP_API"] == str(lib)
    assert (env["HPCPKG_VARIANT_FAST_PATH"], env["CFLAGS"]) == ("true", "-g -O1")
    assert env["CPPFLAGS"] == f"-I{lib}/include"
    assert env["LDFLAGS"].startswith(f"-L{lib}/lib -L{deep}/lib64 ")
    assert env["LDFLAGS"].endswith(f"-Wl,-rpath,{lib}/lib -Wl,-rpath,{deep}/lib64 -s")
    assert env["PKG_CONFIG_PATH"] == f"{deep}/lib64/pkgconfig"
    assert env["CMAKE_PREFIX_PATH"] == f"{lib}:{deep}"
    assert env["PATH"].startswith(f"{lib}/bin:/usr/bin")
    assert env["WRAPPER"] == f"{lib}/bin/wrap {env['CC']}"


def test_externals_come_after_what_we_built_and_usr_is_never_named(site):
    (site.path / "ext/include").mkdir(parents=True)
    site.configure(packages={
        "a-system": {"externals": [{"spec": "a-system@1", "prefix": "/usr"}]},
        "b-site": {"externals": [{"spec": "b-site@1", "prefix": "ext"}]},
    })
    for name in ("a-system", "b-site", "c-ours"):
        site.recipe(name, build=script('mkdir "$PREFIX/include"; touch "$PREFIX/file"'))
    site.recipe("a", depends=["a-system", "b-site", "c-ours"], build=DUMP)
    assert site.built("a") == ["a", "c-ours"]
    env = build_env(site, "a")
    assert env["CPPFLAGS"] == f"-I{site.prefix('c-ours')}/include -I{site.path}/ext/include"
    assert "/usr" not in env["LDFLAGS"] + env["CMAKE_PREFIX_PATH"]


@needs_x86
def test_a_target_reaches_the_compiler_of_every_dependency(site):
    site.recipe("b", build=DUMP)
    site.recipe("a", depends=["b"])
    site.run("install", "a", "target=x86_64_v2")
    assert build_env(site, "b")["CFLAGS"] == "-O2 -march=x86-64-v2"
    assert "does not know the target" in site.fails(2, "spec", "a", "target=nonesuch")
    assert site.nodes("a", "target=native")["a"]["target"] != "native"


def test_patches_and_steps_run_in_order(site):
    site.write("a", "--- a/text\n+++ b/text\n@@ -1 +1 @@\n-one\n+two\n", "fix.patch")
    site.write("a", "does not apply", "old.patch")
    site.write("a", 'cp text "$PREFIX/text"; touch "$PREFIX/junk.la"', "install.sh")
    site.package(
        "a", {"text": "one\n", "doc/guide": "g", "doc/notes": "n", "old": "o"},
        patches=["fix.patch", {"file": "old.patch", "when": "@0.9"}],
        build={
            "system": "script",
            "before_build": [
                {"edit": "t*", "match": "^(t)wo$", "replace": r"\1hree in ${name}"},
                {"edit": "absent", "match": "x", "replace": "y", "optional": True},
                {"remove": "doc/notes"},
            ],
            "steps": [{"script": "install.sh"}],
            "after_install": [
                {"copy": "doc", "to": "share/doc/a-${version}"},
                {"copy": "o*", "to": "share"},
                {"move": "share/old", "to": "share/new"},
                {"mkdir": "var/run"},
                {"remove": "**/*.la"},
            ],
        },
    )
    site.run("install", "a")
    prefix = site.prefix("a")
    paths = {str(p.relative_to(prefix)) for p in prefix.rglob("*") if ".hpcpkg" not in p.parts}
    assert {p for p in paths if (prefix / p).is_file()} == {
        "text", "share/doc/a-1.0/guide", "share/new",
    }
    assert (prefix / "text").read_text() == "three in a\n" and "var/run" in paths


@pytest.mark.parametrize("step, message", [
    ({"edit": "text", "match": "absent", "replace": ""}, "nothing in text matches `absent`"),
    ({"copy": "absent", "to": "x"}, "there is no absent"),
    ({"remove": "link/precious"}, "is outside the build's source and prefix"),
    ({"copy": "text", "to": "link/"}, "is outside the build's source and prefix"),
])
def test_a_step_that_cannot_be_done_fails(site, step, message):
    (site.path / "outside").mkdir()
    (site.path / "outside/precious").write_text("")
    link = {"run": ["ln", "-s", str(site.path / "outside"), "link"]}
    site.package("a", {"text": "one"}, build=script("true", before_build=[link, step]))
    assert message in site.fails(1, "install", "a")
    assert [p.name for p in (site.path / "outside").iterdir()] == ["precious"]


def test_a_failed_build_shows_phase_error_and_log_and_leaves_nothing(site):
    noise = "\t@for i in $$(seq 200); do echo noise $$i; done\n"
    site.package("a", {
        "Makefile": f"all:\n\ttouch $(PREFIX)/half\n{noise}\t-$(CC) -c a.c\n{noise}\tfalse\n",
        "a.c": "int x = nowhere;\n",
    }, build={"system": "make"})
    site.recipe("top", depends=["a"])
    error = site.fails(1, "install", "top")
    assert "a@1.0: build failed: make exited with status 2" in error
    assert "a.c:1:9: error:" in error and "noise" not in error
    log = next((site.root / "logs").iterdir())
    assert f"log: {log}" in error and "noise 200" in log.read_text()
    site.assert_absent("a")
    site.assert_absent("top")


def test_an_empty_prefix_and_a_missing_configure_are_failures(site):
    site.recipe("a", build=script('mkdir "$PREFIX/lib"'))
    assert "put no file in its prefix" in site.fails(1, "install", "a")
    site.package("b", {"configure.ac": ""}, build={"system": "autotools"})
    assert "bootstrap: true" in site.fails(1, "install", "b")


def test_keep_going_stops_only_the_dependents(site):
    site.recipe("bad", build=script("false"))
    site.recipe("above", depends=["bad"])
    site.recipe("other")
    error = site.fails(1, "install", "-j1", "--keep-going", "above", "other")
    assert "Skipped above@1.0, which needs bad" in error and site.installed() == ["other"]


def test_resume_goes_on_from_the_phase_that_failed(site):
    count, gate = site.notes() / "count", site.path / "gate"
    site.package("a", {
        "configure": f"#!/bin/sh\necho configure >> {count}\n",
        "Makefile": f"all:\n\ttest -e {gate}\ninstall:\n\ttouch $(PREFIX)/file\n",
    }, build={"system": "autotools"})
    site.fails(1, "install", "a")
    gate.touch()
    site.run("install", "--resume", "a")
    assert count.read_text() == "configure\n" and (site.prefix("a") / "file").exists()


def test_the_own_suite_runs_only_under_test_and_leaves_the_hash_alone(site):
    site.recipe("harness", build=script('install -D /bin/true "$PREFIX/bin/harness"'))
    site.package("a", {
        "Makefile": "all:\ncheck:\n\tharness\n\ttouch ran\ninstall:\n\tcp -R . $(PREFIX)/src\n",
    }, depends=[{"spec": "harness", "type": "test"}], build={"system": "make"})
    plain = site.nodes("a")
    assert site.built("--test", "a") == ["a", "harness"] and "harness" not in plain
    assert site.prefix("a").name.endswith(plain["a"]["hash"])
    assert (site.prefix("a") / "src/ran").exists()


def test_a_test_dependency_leaves_no_trace_in_the_install(site):
    site.recipe("harness", env={"dependents": [{"set": "HARNESS", "value": "there"}]}, build=script(
        'cd "$PREFIX"; mkdir bin include lib; echo "int f(void);" >include/f.h',
        LIBRARY.format("libf.so", "$PREFIX/lib")))
    suite = "echo 'int main(void) { return !f(); }' | $CC -include f.h -xc - -lf; ./a.out"
    site.recipe("a", depends=[{"spec": "harness", "type": "test"}], build=script(
        'echo "int main(void) {}" | $CC -xc - -o "$PREFIX/a" $LDFLAGS',
        'env | grep -v MAKEFLAGS | sort >"$PREFIX/env"',
        test_steps=[{"run": suite}, {"run": '[ "$HARNESS" = there ]'}]))

    def files(*options):
        site.run("install", *options, "a")
        found = [(site.prefix("a") / name).read_bytes() for name in ("a", "env")]
        site.run("uninstall", "-y", "a")
        return found

    assert files() == files("--test")


def test_a_cmake_project_with_its_own_rpath_still_finds_its_libraries(site):
    library(site)
    site.package("a", {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(a C)\n"
                          "set(CMAKE_INSTALL_RPATH $ORIGIN/../lib)\nfind_library(F f)\n"
                          "add_executable(a a.c)\ntarget_link_libraries(a ${F})\n"
                          "install(TARGETS a DESTINATION bin)\n",
        "a.c": "int f(void); int main(void) { return 6 + f(); }",
    }, depends=["dep"], build={"system": "cmake"})
    site.run("install", "a")
    assert subprocess.run([site.prefix("a") / "bin/a"], env={}).returncode == 7


def test_what_a_compiler_behind_a_wrapper_links_in_is_found_at_run_time(site):
    runtime = site.path / "compiler/runtime"
    runtime.mkdir(parents=True)
    subprocess.run(LIBRARY.format("libgomp.so", runtime), shell=True, check=True,
                   env={**site.env, "CC": "cc"})
    write_program(site.path / "apps/bin/gcc", f'exec /usr/bin/gcc -B{runtime}/ "$@"')
    site.env["PATH"] = f"{site.path}/apps/bin:{site.env['PATH']}"
    site.recipe("a", build=script(USER.format("$PREFIX/a", "$LDFLAGS -lgomp")))
    site.run("install", "a")
    assert subprocess.run([site.prefix("a") / "a"], env={}).returncode == 0


def test_an_old_config_guess_is_named(site):
    site.package("a", {"configure": "#!/bin/sh\necho 'error: cannot guess build type'; exit 1"},
                 build={"system": "autotools"})
    assert "config.guess" in site.fails(1, "install", "a")


def test_a_failed_build_of_a_jar_says_that_it_was_unpacked(site):
    version = site.source("a", {"A.class": ""})
    jar = (site.path / "a-1.0.archive").rename(site.path / "a.jar")
    site.recipe("a", versions=[{**version, "url": jar.as_uri()}], build=script("cp a.jar $PREFIX"))
    assert "a.jar was unpacked" in site.fails(1, "install", "a")


def test_a_root_that_build_systems_cannot_handle_is_refused_up_front(site):
    site.recipe("a")
    site.root = site.path / "my root"
    assert "has a space in its path" in site.fails(2, "install", "a")
    assert not site.root.exists()


def test_the_users_flags_win_under_cmake(site):
    site.package("a", {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.10)\nproject(a C)\n"
                          "add_executable(a a.c)\ninstall(TARGETS a DESTINATION bin)\n",
        "a.c": "#ifdef __OPTIMIZE__\n#error optimised\n#endif\n#include <math.h>\n"
               "int main(int n, char **v) { return cos(n) > 1; }\n",
    }, build={"system": "cmake"})
    assert site.built("a", "cflags=-O0", "ldlibs=-lm") == ["a"]


def test_a_default_feature_is_never_dropped_in_silence(site):
    site.recipe("zlib")
    site.recipe("a", variants={"zip": {"default": True}}, depends=[{"spec": "zlb", "when": "+zip"}])
    said = site.run("install", "a").stderr
    assert "so a+zip cannot be built; did you mean `zlib`?" in said
    assert "Leaving out zip from a, which has it by default" in said
