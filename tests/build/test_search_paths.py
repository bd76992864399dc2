"""Builds and their binaries find what was meant for them, whatever else the user or host has."""

import subprocess

from support import script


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
