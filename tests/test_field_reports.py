"""Faults that users of other package builders met, each in the scenario that showed it.

Those about downloads are in test_transfers.py; pasting specs into shells is in test_cli.py.
"""

import json
import random
import re
import shutil
import subprocess

from support import Site, script

VERBS = {"verbs": {"default": True}}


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


def test_release_candidates_and_branches_come_only_on_request(site):
    order = ["main", "1.11rc1", "1.10.1", "1.10", "1.10rc1", "1.9", "1.5.7-0.2.gbd7e502"]
    site.recipe("a", versions=sorted(order))
    site.recipe("b", versions=["2022-rc.2", "2022"])
    assert [each["version"] for each in site.json("info", "a")["versions"]] == order
    chosen = {"a": "1.10.1", "a@:1.10.0": "1.10", "a@1.11rc1": "1.11rc1", "a@main": "main",
              "a@1.5": "1.5.7-0.2.gbd7e502", "b": "2022"}
    assert {spec: site.nodes(spec)[spec[0]]["version"] for spec in chosen} == chosen


def test_a_tie_is_broken_in_one_way_whatever_the_order_of_files_and_keys(tmp_path):
    recipes = {
        "app": {"depends": ["dep", "mpi"], "conflicts": ["^dep mode=a"]},
        "dep": {"variants": {"mode": {"values": ["a", "b", "c"], "default": "a"}}},
        **{name: {"provides": ["mpi"]} for name in ("one", "two", "three")},
    }
    shuffler, answers = random.Random(5), set()
    for _ in range(20):
        site = Site(tmp_path / "site")
        for name in shuffler.sample(sorted(recipes), len(recipes)):
            keys = [("name", name), ("versions", ["1"]), *recipes[name].items()]
            site.write(name, json.dumps(dict(shuffler.sample(keys, len(keys)))))
        answers.add(site.run("spec", "--json", "app").stdout)
        shutil.rmtree(site.path)
    [answer] = answers
    assert {node["name"]: node["variants"] for node in json.loads(answer)["nodes"]} == {
        "app": {}, "dep": {"mode": "b"}, "one": {}}


def test_a_tuned_install_is_not_passed_over_without_a_reason(site):
    site.recipe("dep", variants={"x": {"default": False}})
    site.write("app", "name: app\nversions: ['1']\ndepends: [dep+x]\n")
    old = site.json("install", "dep~x")["roots"][0]
    error = site.fails(3, "spec", "app ^dep~x")
    assert re.search(r"app needs dep\+x +\(repo/app/recipe.yaml:3", error)
    assert "you asked for app ^dep~x" in error
    assert site.nodes("app")["dep"]["status"] == "to-build"
    why = site.run("why", "dep", "app").stdout
    assert old[:7] in why and "app needs dep+x" in why and "app/recipe.yaml:3" in why


def test_the_users_variables_cannot_send_an_install_elsewhere(site):
    (site.path / "config.site").write_text("exit 1\n")
    (site.path / "stdio.h").write_text("#error the user's header\n")
    site.env.update(DESTDIR=str(site.path / "elsewhere"), CPATH=str(site.path), MAKEFLAGS="-n",
                    CONFIG_SITE=str(site.path / "config.site"))
    site.package("a", {
        "configure": '#!/bin/sh\n. "${CONFIG_SITE:-/dev/null}"; echo "P=${1#*=}" > config.mk\n',
        "Makefile": "include config.mk\na:\ninstall:\n\tinstall -D a $(DESTDIR)$(P)/bin/a\n",
        "a.c": '#include <stdio.h>\nint main(void) { puts("hello"); }\n',
    }, languages=["c"], build={"system": "autotools"})
    site.run("install", "a")
    assert subprocess.check_output(site.prefix("a") / "bin/a") == b"hello\n"
    assert not (site.path / "elsewhere").exists()


def shared_library(name, value, prefix):
    """Shell text that installs libNAME.so and NAME.h, whose function and macro give `value`."""
    return (f'mkdir -p "{prefix}/lib" "{prefix}/include"; '
            f'echo "int {name}(void); enum {{ {name}_h = {value} }};" > "{prefix}/include/{name}.h"'
            f'; echo "int {name}(void) {{ return {value}; }}" | '
            f'${{CC:-cc}} -xc -shared -fPIC -o "{prefix}/lib/lib{name}.so" -')


def test_an_externals_old_copy_does_not_hide_the_one_that_was_built(site):
    for name in "ab":
        subprocess.check_call(shared_library(name, 1, site.path / "ext"), shell=True)
    site.configure(packages={"a": {"externals": [{"spec": "a@1", "prefix": "ext"}]}})
    site.recipe("a")
    site.recipe("b", build=script(shared_library("b", 2, "$PREFIX")))
    source = ('#include <a.h>\n#include <b.h>\n#include <stdio.h>\n'
              'int main(void) { printf("a=%d b=%d b.h=%d", a(), b(), b_h); }\n')
    site.package("app", {"app.c": source}, depends=["a", "b"],
                 build=script('$CC $CPPFLAGS -o "$PREFIX/app" app.c $LDFLAGS -la -lb'))
    site.run("install", "app")
    assert subprocess.check_output(site.prefix("app") / "app", env={}) == b"a=1 b=2 b.h=2"


def test_a_plugin_finds_a_library_that_only_it_needs(site):
    subprocess.check_call(shared_library("b", 1, site.path / "decoy"), shell=True)
    subprocess.run(
        ["cc", "-xc", "-o", site.path / "host", "-", "-ldl"], check=True, text=True,
        input="#include <dlfcn.h>\nint main(int n, char **v) "
              '{ return ((int (*)(void))dlsym(dlopen(v[1], RTLD_NOW), "plugin"))(); }')
    site.recipe("b", build=script(shared_library("b", 2, "$PREFIX")))
    site.package("a", {"p.c": "#include <b.h>\nint plugin(void) { return b(); }\n"}, depends=["b"],
                 build=script('$CC $CPPFLAGS -shared -fPIC -o "$PREFIX/p.so" p.c $LDFLAGS -lb'))
    site.run("install", "a")
    for env in ({}, {"LD_LIBRARY_PATH": str(site.path / "decoy/lib")}):
        assert subprocess.call([site.path / "host", site.prefix("a") / "p.so"], env=env) == 2


def test_a_configure_that_accepts_a_feature_and_drops_it_fails_the_install(site):
    site.package("a", {
        "configure": '#!/bin/sh\necho "P=${1#*=}" > config.mk; echo "accepted $2"\n',
        "Makefile": "include config.mk\nall:\ninstall:\n\tinstall -D /dev/null $(P)/lib/tcp.so\n",
    }, variants=VERBS, build={"system": "autotools", "args": [{"with": "verbs"}]},
        checks=[{"file": "lib/verbs.so", "when": "+verbs"}])
    error = site.fails(1, "install", "a+verbs")
    assert "lib/verbs.so" in error and "a+verbs needs that" in error
    site.assert_absent("a")
    assert site.built("a~verbs") == ["a"]
    assert "accepted --without-verbs" in site.run("log", "a").stdout
