"""Checks, the link audit and smoke tests."""

import json
import shutil
import subprocess

import pytest

from support import LIBRARY, TOUCH, USER, library, script, write_program


@pytest.mark.parametrize("check, message", [
    ({"file": "lib/libverbs.so*"}, "there is no such file"),
    ({"file": "dangling"}, "there is no such file"),
    ({"no_file": "**/inf?"}, "bin/info"),
    ({"file": "bin/info", "expect": "^HAVE"}, "nothing matches `^HAVE`"),
    ({"run": ["${prefix}/bin/info"], "expect": "HAVE_IB +1"}, "| HAVE_IB 0"),
    ({"run": ["info"], "reject": "IB 0"}, "it has `IB 0`"),
    ({"run": "info; exit 4", "expect": "HAVE_IB"}, "exited with status 4"),
])
def test_a_feature_that_is_missing_fails_the_install(site, check, message):
    build = script(
        'cd "$PREFIX"; mkdir bin; ln -s nowhere dangling',
        r'printf "#!/bin/sh\necho HAVE_IB 0\n" > "$PREFIX/bin/info"; chmod +x "$PREFIX/bin/info"',
    )
    site.recipe("a", variants={"verbs": {"default": True}}, build=build,
                checks=[{**check, "when": "+verbs"}])
    error = site.fails(1, "install", "a")
    assert "check failed" in error and "a+verbs needs that" in error and message in error
    site.assert_absent("a")
    assert site.built("a~verbs") == ["a"]


def test_a_plugin_without_an_rpath_fails_the_audit(site):
    library(site)
    plugin = USER.format('"$PREFIX/lib/a/plugin.so"', "-shared -fPIC {} -lf")
    plugin = plugin.replace("$CC", "COMPILER_PATH=/usr/bin /usr/bin/gcc")  # past hpcpkg's `ld`
    for flags, status in (('-L"$HPCPKG_DEP_DEP/lib"', 1), ("$LDFLAGS", 0)):
        site.recipe("a", depends=["dep"], build=script(
            'mkdir -p "$PREFIX/lib/a"', plugin.replace("{}", flags)))
        error = site.fails(status, "install", "a")
        assert ("lib/a/plugin.so needs libf.so, which is not found" in error) == bool(status)
        assert site.installed("a") == ["a"][status:]


def test_a_library_from_the_build_folder_fails_the_audit(site):
    site.recipe("a", build=script(
        LIBRARY.format("libf.so", "."), USER.format('"$PREFIX/app"', '-L. -lf -Wl,-rpath,"$PWD"')))
    assert "app needs libf.so, which comes from the build folder" in site.fails(1, "install", "a")
    site.assert_absent("a")
    site.recipe("a", build=script(
        "echo 'int main(void) {}' | $CC -xc -o \"$PREFIX/app\" - -Wl,-rpath,\"$PWD\""))
    assert "app looks for libraries in the build folder" in site.fails(1, "install", "a")


@pytest.mark.parametrize("ours", ["libm.so.6", "libm.so.7"])
def test_a_host_copy_of_what_we_built_fails_the_audit(site, ours):
    library(site, ours)
    link = "echo 'int main(void) {}' | $CC -xc -o \"$PREFIX/app\" - -Wl,--no-as-needed -lm"
    site.recipe("a", depends=["dep"], build=script(link))
    error = site.fails(1, "install", "a")
    if ours == "libm.so.6":  # the RPATH leads to ours, which is not the one that was linked
        assert "app was linked with /usr/lib" in error
    else:
        assert "app needs libm.so.6, which comes from /" in error and "not from dep@1.0" in error
    site.recipe("a", build=script(link))
    assert site.built("a") == ["a"]


def test_an_external_that_hides_what_we_built_fails_the_audit(site):
    ext = site.path / "ext/lib"
    ext.mkdir(parents=True)
    subprocess.run(LIBRARY.format("libf.so", ext).replace("$CC", "cc"), shell=True, check=True)
    site.configure(packages={"other": {"externals": [{"spec": "other@1", "prefix": "ext"}]}})
    site.recipe("other")
    library(site)
    site.recipe("a", depends=["dep", "other"], build=script(
        USER.format('"$PREFIX/app"', f"-Wl,-rpath,{ext} $LDFLAGS -lf")))
    assert f"comes from {ext}/libf.so, and not from dep@1.0" in site.fails(1, "install", "a")


def test_linking_a_build_dependency_fails_the_audit(site):
    library(site)
    flags = '-L"$HPCPKG_DEP_DEP/lib" -Wl,-rpath,"$HPCPKG_DEP_DEP/lib" -lf'
    site.recipe("a", depends=[{"spec": "dep", "type": "build"}],
                build=script(USER.format('"$PREFIX/app"', flags)))
    assert "is not a link or run dependency" in site.fails(1, "install", "a")


def test_origin_and_a_drivers_library_pass_the_audit(site):
    site.recipe("a", audit={"loaded_at_run_time": ["libdriver.so*"]}, build=script(
        'mkdir "$PREFIX/private"',
        LIBRARY.format("libf.so", '"$PREFIX/private"'),
        LIBRARY.format("libdriver.so", "."),
        USER.format('"$PREFIX/app"', "-L\"$PREFIX/private\" -lf '-Wl,-rpath,$ORIGIN/private'"),
        USER.format('"$PREFIX/gpu"', "-L. -ldriver"),
    ))
    site.run("install", "a")
    assert "the libraries of 3 ELF files are as planned" in site.run("log", "a").stdout


def test_smoke_tests_compile_against_the_install_and_match_output(site):
    site.write("dep", "int f(void); int main(void) { return !f(); }", "tests/use.c")
    site.recipe("helper", build=script('install -D /bin/echo "$PREFIX/bin/helper"'))
    site.recipe(
        "dep", build=script('mkdir "$PREFIX/lib"', LIBRARY.format("libf.so", "$PREFIX/lib")),
        env={"run": [{"set": "MODE", "value": "fast"}]},
        tests=[
            {"name": "links", "run": "$CC use.c $LDFLAGS -lf; ./a.out; echo $MODE",
             "expect": "^fast$"},
            {"name": "helped", "with": "helper", "run": ["helper", "no"], "expect": "yes"},
        ],
    )
    site.run("install", "dep")
    assert [t["outcome"] for t in site.json("test", "dep")["tests"]] == ["passed", "skipped"]
    site.run("install", "helper")
    error = site.fails(1, "test", "dep")
    assert "helped: nothing matches `yes`" in error and "1 passed, 1 failed" in error


def test_a_recipe_without_tests_has_its_checks_run_again(site):
    site.recipe("a", build=TOUCH, checks=[{"file": "file"}])
    site.run("install", "a")
    assert "1 passed" in site.run("test", "a").stderr
    (site.prefix("a") / "file").unlink()
    assert "there is no such file" in site.fails(1, "test", "a")


def test_the_hosts_copy_cannot_stand_in_for_a_private_or_build_only_library(site):
    link = "echo 'int main(void) {}' | $CC -xc -o \"$PREFIX/app\" - -Wl,--no-as-needed -lm"
    site.recipe("a", build=script(
        'mkdir -p "$PREFIX/lib/own"', LIBRARY.format("libm.so.6", '"$PREFIX/lib/own"'), link))
    assert "and not from a@1.0" in site.fails(1, "install", "a")
    library(site, "libm.so.6")
    site.recipe("a", depends=[{"spec": "dep", "type": "build"}], build=script(link))
    assert "and not from dep@1.0" in site.fails(1, "install", "a")


def test_a_link_into_the_build_folder_fails_the_audit(site):
    site.recipe("a", build=script('touch made; ln -s "$PWD/made" "$PREFIX/file"'))
    assert "file is a link into the build folder" in site.fails(1, "install", "a")


@pytest.mark.parametrize("subject", [{"file": "data"}, {"run": 'cat "$PREFIX/data"'}])
def test_a_nul_hides_nothing_from_a_check(site, subject):
    site.recipe("a", build=script(r'printf "a\0DEBUG" > "$PREFIX/data"'),
                checks=[{**subject, "reject": "DEBUG"}])
    assert "it has `DEBUG`" in site.fails(1, "install", "a")


def test_a_misspelt_condition_cannot_switch_a_check_off(site):
    site.recipe("a", variants={"verbs": {"default": True}},
                checks=[{"file": "absent", "when": "+vrebs"}])
    assert "did you mean `verbs`?" in site.fails(2, "install", "a")


def test_a_check_is_not_held_up_by_what_it_leaves_talking(site):
    site.recipe("a", checks=[{"run": "echo started; yes &", "expect": "started", "timeout": 200}])
    assert site.built("a") == ["a"]


def test_tests_get_the_environment_that_the_compiler_is_declared_with(site):
    write_program(site.path / "cc/bin/gcc", 'exec /usr/bin/gcc "$@"')
    version = subprocess.check_output(
        ["/usr/bin/gcc", "-dumpfullversion"], text=True).strip()
    site.configure(packages={"gcc": {"externals": [{
        "spec": f"gcc@{version}", "prefix": "cc", "env": [{"set": "KEY", "value": "there"}]}]}})
    site.recipe("a", tests=[{"name": "key", "run": "echo $KEY", "expect": "there"}])
    site.run("install", "a")
    assert [test["outcome"] for test in site.json("test", "a")["tests"]] == ["passed"]


def test_a_shared_part_brings_checks_tests_and_a_folder_of_files(site):
    site.write("_include", "echo 42", "suite/deep/run.sh")
    site.write("_include", """
        test_files: [suite]
        checks: [{run: sh suite/deep/run.sh && sh own.sh, expect: "^42\\nown$"}]
        tests: [{name: shared, run: sh suite/deep/run.sh, expect: "^42$"}]""", "part.yaml")
    site.recipe("a", include=["part"], tests=[{"name": "own", "run": "true"}])
    site.write("a", "echo wrong", "tests/own.sh")
    assert "part.yaml:3" in site.fails(1, "install", "a")
    site.write("a", "echo own", "tests/own.sh")
    site.run("install", "a")
    shutil.rmtree(site.repo / "a")
    shutil.rmtree(site.repo / "_include")
    assert [(test["name"], test["outcome"]) for test in site.json("test", "a")["tests"]] == [
        ("own", "passed"), ("shared", "passed")]


def test_a_check_that_cannot_run_here_is_owed(site):
    notes = site.notes()
    site.recipe("a", checks=[{"file": "file"}, {
        "run": f"cat {notes}/tool || echo skipped: no tool here", "skip": "^skipped: (.*)",
        "expect": "^works$"}])
    assert "no tool here, so 1 check is owed" in site.run("install", "a").stderr
    (notes / "tool").write_text("broken")
    assert len(json.loads(site.run("test", "--json", "a", status=1).stdout)["owed_checks"]) == 1
    (notes / "tool").write_text("works")
    assert site.json("test", "a")["owed_checks"] == []


def test_a_check_is_told_of_the_advisories_that_are_not_mended(site):
    site.write("a", "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-old\n+new\n", "fix.patch")
    site.package("a", {"word": "old\n"}, patches=[{"file": "fix.patch", "fixes": "mended"}],
                 advisories=["open", "mended", {"id": "elsewhere", "when": "@2"}, "also-open"],
                 checks=[{"run": 'echo "$HPCPKG_ADVISORIES"', "expect": "^open also-open$"}])
    assert site.built("a") == ["a"]
    assert site.json("test", "a")["tests"][0]["outcome"] == "passed"


def test_only_the_hosts_copies_may_help_a_check_find_libraries(site):
    def path(folder):
        return [{"prepend": "LD_LIBRARY_PATH", "value": folder}]

    site.recipe("vendor", versions=[])
    site.recipe("built", env={"run": path("/built")})
    site.recipe("a", depends=["vendor", "built"], env={"run": path("/own")},
                checks=[{"run": 'echo "$LD_LIBRARY_PATH"', "expect": "^/vendor$"}])
    site.configure(packages={"vendor": {"externals": [
        {"spec": "vendor@1", "prefix": str(site.path), "env": path("/vendor")}]}})
    assert site.built("a") == ["a", "built"]
    assert site.json("test", "a")["tests"][0]["outcome"] == "passed"
