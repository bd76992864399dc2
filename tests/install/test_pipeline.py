"""The whole way through, on a CMake library, an autotools library and a make program."""

import json
import shutil
import subprocess

import pytest

from support import Server, Site, sha256

BASE = {
    "CMakeLists.txt": """cmake_minimum_required(VERSION 3.10)
project(base C)
include(GNUInstallDirs)
add_library(base SHARED base.c)
target_compile_definitions(base PRIVATE VALUE=$<IF:$<BOOL:${BIG}>,100,1>)
install(TARGETS base)
install(FILES base.h DESTINATION include)
""",
    "base.c": "int base(void) { return VALUE; }\n",
    "base.h": "int base(void);\n",
}

MID = {
    "configure.ac": """AC_INIT([mid], [1.0])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
LT_INIT([disable-static])
AC_CHECK_HEADER([base.h], [], [AC_MSG_ERROR([no base.h])])
AC_CHECK_LIB([base], [base], [], [AC_MSG_ERROR([no libbase])])
AC_ARG_WITH([plugin])
AM_CONDITIONAL([PLUGIN], [test "$with_plugin" = yes])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
""",
    "Makefile.am": """lib_LTLIBRARIES = libmid.la
libmid_la_SOURCES = mid.c
include_HEADERS = mid.h
if PLUGIN
pkglib_LTLIBRARIES = plugin.la
plugin_la_SOURCES = plugin.c
plugin_la_LDFLAGS = -module -avoid-version
endif
""",
    "mid.c": '#include <base.h>\nint mid(void) { return base() + 10; }\n',
    "mid.h": "int mid(void);\n",
    "plugin.c": '#include <base.h>\nint plugin(void) { return base() + 20; }\n',
}

APP = {
    "Makefile": """app: app.c
\t$(CC) $(CPPFLAGS) $(CFLAGS) -DPLUGIN='"$(PLUGIN)"' -o app app.c $(LDFLAGS) -lmid -ldl
install:
\tinstall -D app $(PREFIX)/bin/app
""",
    "app.c": """#include <dlfcn.h>
#include <mid.h>
#include <stdio.h>
int main(void) {
    int (*plugin)(void) = (int (*)(void))dlsym(dlopen(PLUGIN, RTLD_NOW), "plugin");
    printf("mid=%d plugin=%d\\n", mid(), plugin());
}
""",
}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("stack"))
    with Server() as server:
        site.package(
            "base", BASE, server, languages=["c"], variants={"big": {"default": False}},
            build={"system": "cmake", "args": [{"define": "BIG", "if": "+big"}]},
        )
        site.package(
            "mid", MID, server, languages=["c"], depends=["base"],
            variants={"plugin": {"default": False}},
            build={
                "system": "autotools", "bootstrap": True, "args": [{"with": "plugin"}],
                "after_install": [{"remove": "lib/**/*.la"}],
            },
            checks=[{"file": "lib/mid/plugin.so", "when": "+plugin"}],
        )
        site.package(
            "app", APP, server, languages=["c"], depends=["mid+plugin"], summary="An app",
            build={"system": "make", "args": ["PLUGIN=${deps.mid.lib}/mid/plugin.so"]},
            checks=[{"run": ["app"], "expect": "^mid=[0-9]+ plugin"}],
        )
        site.planned = site.json("install", "--dry-run", "app", "^base+big")
        site.root_after_dry_run = site.root.exists()
        site.first = site.run("install", "app", "^base+big")
    return site


def run_app(site, env):
    return subprocess.check_output([site.prefix("app") / "bin/app"], env=env, text=True)


def test_it_runs_with_an_empty_environment(stack):
    assert run_app(stack, {}) == "mid=110 plugin=120\n"
    assert stack.installed() == ["app", "base", "mid"]
    assert list(stack.root.glob("stage/*")) == list(stack.root.glob("opt/**/*.la")) == []


def test_a_decoy_on_ld_library_path_is_not_loaded(stack, tmp_path):
    (tmp_path / "decoy.c").write_text("int base(void) { return -1; }")
    subprocess.check_call("cc -shared -fPIC -o libbase.so decoy.c", shell=True, cwd=tmp_path)
    assert run_app(stack, {"LD_LIBRARY_PATH": str(tmp_path)}) == "mid=110 plugin=120\n"


def test_its_module_loads(stack):
    assert stack.shell("module load app; app") == "mid=110 plugin=120\n"
    name = stack.run("module", "name", "app").stdout.strip()
    assert stack.first.stderr.endswith(f"use {stack.root}/modules/tcl\n  module load {name}\n")


def test_progress_is_plain_lines_on_standard_error(stack):
    phases = [line.split()[-1] for line in stack.first.stderr.splitlines() if "g mid@1.0 " in line]
    assert phases == ["unpack", "bootstrap", "configure", "build", "install", "audit", "check"]
    assert stack.first.stdout == "" and "\033" not in stack.first.stderr


def test_a_second_run_builds_nothing_and_needs_no_source_or_tool(stack):
    shutil.rmtree(stack.root / "downloads")
    stack.env["PATH"], path = "/nowhere", stack.env["PATH"]
    try:
        assert stack.built("--offline", "app") == []
    finally:
        stack.env["PATH"] = path


def test_the_dry_run_changed_nothing_and_told_the_commands_that_ran(stack):
    assert not stack.root_after_dry_run
    assert [plan["name"] for plan in stack.planned["plans"]] == ["base", "mid", "app"]
    steps = [step.get("argv") for step in stack.planned["plans"][1]["steps"]]
    configure = ["./configure", f"--prefix={stack.prefix('mid')}", "--with-plugin"]
    assert steps == [["autoreconf", "-fi"], configure, ["make"], ["make", "install"], None]
    assert " ".join(configure) + "\n" in stack.run("log", "mid").stdout


def test_each_prefix_holds_its_own_record(stack):
    meta = stack.prefix("base") / ".hpcpkg"
    node = json.loads((meta / "record.json").read_text())["nodes"][0]
    assert (node["name"], node["variants"]) == ("base", {"big": True}) and "requested" not in node
    assert node["source"]["sha256"] == sha256((stack.path / "base-1.0.archive").read_bytes())
    recipe = (stack.repo / "base/recipe.yaml").read_text()
    assert (meta / "recipe/base/recipe.yaml").read_text() == recipe
    files = {f["path"]: f for f in json.loads((meta / "manifest.json").read_text())["files"]}
    assert sorted(files) == ["include", "include/base.h", "lib", "lib/libbase.so"]
    assert files["include/base.h"]["sha256"] == sha256(BASE["base.h"].encode())


def test_find_and_spec_print_the_same_graph(stack):
    assert stack.json("find", "app") == stack.json("spec", "app")
    assert stack.installed("^base+big") == ["app", "mid"]
    assert stack.installed("mid~plugin") == []
