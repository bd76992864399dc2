"""What `create` reads from a source."""

import io
import os
import random
import resource
import tarfile

import pytest
import yaml

from support import tarball

INSTALLS = "install:\n\tinstall -D /dev/null $(PREFIX)/share/built\n"
CMAKE = """cmake_minimum_required(VERSION 3.10)
project(Demo VERSION 2.1 DESCRIPTION "Shows: much" HOMEPAGE_URL https://example.org LANGUAGES C)
option(DEMO_WITH_MPI "Run on many nodes" OFF)  # find_package(hwloc REQUIRED)
option(DEMO_BUILD_TESTS "Tests" ON)
set(HELPER_PATH helper CACHE PATH "")
find_package(ZLIB REQUIRED)
if(DEMO_WITH_MPI OR (WIN32 AND NOT UNIX))
  find_package(MPI REQUIRED)
  enable_language(Fortran)
elseif(NOT DEMO_BUILD_TESTS)
  add_subdirectory(lib)
else()
  find_package(GTest REQUIRED)
endif()
install(FILES x DESTINATION share)
"""
CMAKE_LIB = """FIND_PACKAGE(BLAS REQUIRED)
pkg_check_modules(X IMPORTED_TARGET liblzma>=5 fftw3)
find_package(Rare REQUIRED)
find_package(Threads REQUIRED)
"""
MESON = """project('demo', ['c', 'cpp'], version: '3.0',  # it's new
  license: ['MIT', 'Apache-2.0'])
z = dependency('zlib', version: '>=1.2')
m = meson.get_compiler('c').find_library('m')
if get_option('topology')
  dependency('ucx')
endif
dependency('cuda', required: false)
"""
MESON_OPTIONS = """option('tests', type: 'boolean', value: true)
option('topology', type: 'feature', value: 'disabled', description: 'Knows (a, b)')
"""
CONFIGURE_AC = """AC_INIT([Demo], [4.2], [], [], [https://example.org])
AM_INIT_AUTOMAKE
AC_PROG_CC
AC_PROG_CXX
dnl AC_CHECK_LIB([bz2], [f])
AC_ARG_ENABLE([fast], [AS_HELP_STRING([--disable-fast], [Go slowly, but surely])])
AC_CHECK_LIB([z], [gzread])
AC_CHECK_LIB(ibverbs, ibv_fork_init, [], [AC_MSG_ERROR([needed])])
if test x$with_fabric = xyes; then
  PKG_CHECK_MODULES([F], [libfabric >= 1.5])
fi
"""
PYPROJECT = """[build-system]
requires = [
  "setuptools >= 61.0", "wheel",  # "never"
  'Cython>=3,<4',
]
[project]
name = "Demo.Core"
version = "5.0"
description = \"\"\"Says "hi" \"\"\"
license = {text = "BSD-3-Clause"}
requires-python = ">=3.8"
dependencies = ["mpi4py[x]>=3.1", "zlib", "packaging; python_version < '3'"]
[project.urls]
Homepage = "https://example.org"
"""
SETUP = """from setuptools import Extension, setup
setup(ext_modules=[Extension("demo._fast", ["f.c"], optional=True, libraries=["z"])])
"""
SOURCES = {
    "cmake": {"CMakeLists.txt": CMAKE, "lib/CMakeLists.txt": CMAKE_LIB,
              "helper/CMakeLists.txt": "", "tests/a.f90": ""},
    "meson": {"meson.build": MESON, "meson_options.txt": MESON_OPTIONS},
    "autotools": {"configure.ac": CONFIGURE_AC, "a.c": "", "tests/a.cpp": "",
                  "COPYING": "GNU LESSER GENERAL PUBLIC LICENSE\n   Version 2.1, February 1999",
                  "README.md": "# Demo\n\n[![x](y)](z)\n\n**Demo** is a\n[thing](u). More.\n"},
    "python": {"pyproject.toml": PYPROJECT, "setup.py": SETUP, "f.c": "", "Makefile": INSTALLS},
    "make": {"Makefile": "include config.mk\nall:\ninstall uninstall: all\n\tcp a $(TOP)/bin\n",
             "config.mk": "TOP = /usr/local # here\nCC = mpicc\nLIBS = -lm \\\n -lz\n", "a.c": "",
             "demo.pc.in": "Description: Small\nURL: https://example.org\n", "VERSION": "6.0\n"},
}


@pytest.fixture
def create(site):
    site.configure(repos=["repo", "builtin"])

    def create(files, path="demo-1.0.tar.gz", *words):
        archive = site.path / path
        archive.parent.mkdir(parents=True, exist_ok=True)
        archive.write_bytes(files if isinstance(files, bytes) else tarball(files))
        done = site.run("create", archive.as_uri(), *words)
        return {**yaml.safe_load(done.stdout), "text": done.stdout, "said": done.stderr}
    return create


def about(draft):
    return (draft["name"], draft["versions"][0]["version"], draft["summary"], draft["homepage"],
            draft["license"], draft["languages"])


@pytest.mark.parametrize("path, name, version", [
    ("libnl3_3.7.0.orig.tar.xz", "libnl3", "3.7.0"),
    ("org/numactl/archive/refs/tags/v2.0.19.tar.gz", "numactl", "2.0.19"),
    ("libevent-2.1.12-stable.tgz", "libevent", "2.1.12-stable"),
    ("h5-tools-v1.2.zip", "h5-tools", "1.2"),
    ("yaml-cpp_0.8.0+dfsg.orig.tar.xz", "yaml-cpp", "0.8.0"),
    ("metis_5.1.0.dfsg.orig.tar.xz", "metis", "5.1.0"),
    ("lua5.4_5.4.7.orig.tar.gz", "lua", "5.4.7"),
    ("libxml2_2.12.7+dfsg+really2.9.14.orig.tar.xz", "libxml2", "2.9.14"),
    ("ruamel.yaml-0.18.6.tar.gz", "ruamel-yaml", "0.18.6"),
])
def test_the_address_gives_the_name_and_the_version(site, create, path, name, version):
    assert about(create({"Makefile": INSTALLS}, path))[:2] == (name, version)
    site.run("checksum", name)


@pytest.mark.parametrize("files, build", [
    (["configure", "CMakeLists.txt"], {"system": "autotools"}),
    (["configure.ac", "Makefile"], {"system": "autotools", "bootstrap": True}),
    (["CMakeLists.txt"], {"system": "cmake"}),
    (["CMakeLists.txt", "meson.build"], {"system": "meson"}),
    (["Makefile", "src/configure"], {"system": "autotools", "dir": "src"}),
    (["Makefile.PL"], {"system": "perl"}),
    (["setup.py", "Makefile", "CMakeLists.txt"], {"system": "python"}),
    (["setup.py", "CMakeLists.txt", "demo.pc.in"], {"system": "cmake"}),
    (["pyproject.toml", "meson.build"], {"system": "meson"}),
])
def test_a_projects_own_build_system_is_chosen(create, files, build):
    assert create(dict.fromkeys(files, ""))["build"] == build


@pytest.mark.parametrize("files, advice", [
    ({"README": "", "a.c": ""}, "no build system was found"),
    ({"Makefile": ".PHONY: install\nall:\n\tcc a.c"}, "has no `install`"),
    ({"Makefile": "install:\n\tcp a /usr/bin"}, "has no PREFIX"),
])
def test_where_it_cannot_tell_lint_and_install_stop(site, create, files, advice):
    draft = create(files)
    assert advice in draft["said"] and advice[1:] in draft["text"]
    for command in "lint", "install":
        assert "does not yet say how demo is built" in site.fails(2, command, "demo")
    site.recipe("other")
    assert site.built("other") == ["other"]


def test_cmake_is_followed_with_its_options_at_their_defaults(site, create):
    draft = create(SOURCES["cmake"], "download")
    assert about(draft) == ("demo", "2.1", "Shows: much", "https://example.org", None, ["c"])
    assert draft["depends"] == ["zlib", "blas", "xz"]
    assert draft["build"]["args"] == ["-DDEMO_BUILD_TESTS=OFF", "-DHELPER_PATH=${source}/helper"]
    assert '{define: DEMO_WITH_MPI, if: "+mpi"}  # off by default: "Run on' in draft["text"]
    assert "# - {spec: mpi, type: [build, link, run]}  # not by default" in draft["text"]
    assert "# - fftw  # it may use this" in draft["text"]
    assert "asks for Rare, for which no recipe" in draft["said"]
    site.run("lint", "demo")


def test_meson_is_read(create):
    draft = create(SOURCES["meson"], "master.tar.gz")
    assert about(draft) == ("demo", "3.0", None, None, ["MIT", "Apache-2.0"], ["c", "cxx"])
    assert (draft["depends"], draft["build"]["args"]) == (["zlib"], ["-Dtests=false"])
    assert '{enable: topology, if: "+topology"}  # off by default: "Knows (a, b)"' in draft["text"]


def test_a_configure_that_only_calls_cmake_is_passed_over(create):
    files = {"configure": "#!/bin/sh\nmkdir build; cd build; cmake ..\n",
             "CMakeLists.txt": "project(demo C)\ninstall(TARGETS demo)\n"}
    assert create(files)["build"]["system"] == "cmake"


def test_configure_ac_is_read(create):
    draft = create(SOURCES["autotools"], "master.tar.gz")
    assert about(draft) == ("demo", "4.2", "Demo is a thing", "https://example.org", "LGPL-2.1",
                            ["c"])
    assert [each["spec"] if "spec" in each else each for each in draft["depends"]] == [
        "autoconf", "automake", "zlib", "rdma-core", "pkgconf"]
    assert '{enable: fast, if: "+fast"}  # on by default: "Go slowly, but surely"' in draft["text"]


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_a_python_project_is_read(site, create, saved):
    draft = create({name: saved(text) for name, text in SOURCES["python"].items()}, "main.zip")
    assert about(draft) == ("demo-core", "5.0", 'Says "hi"', "https://example.org", "BSD-3-Clause",
                            ["c"])
    assert draft["depends"] == [
        {"spec": "mpi4py@3.1:", "type": ["build", "run"]},
        {"spec": "python@3.8:", "type": ["build", "run"]},
        {"spec": "setuptools@61:", "type": "build"}, {"spec": "cython@3:3", "type": "build"},
        "zlib"]
    assert "asks for zlib," in draft["said"], "Python's zlib would not be ours"
    assert draft["build"] == {"system": "python", "imports": ["demo._fast"]}
    site.run("lint", "demo-core")


def test_a_developers_makefile_may_have_an_install_too(create):
    setup = 'setup(\n  name = "demo",\n  ext_modules = [Extension(name = "demo._c")])\n'
    draft = create({"setup.py": setup, "a.c": "", "Makefile": INSTALLS}, "python-demo-1.0.tgz")
    assert draft["build"] == {"system": "python"}


def test_a_makefile_is_given_its_own_variable_for_the_prefix(create):
    draft = create(SOURCES["make"], "download", "demo")
    assert about(draft) == ("demo", "6.0", "Small", "https://example.org", None, ["c"])
    assert draft["depends"] == [{"spec": "mpi", "type": ["build", "link", "run"]}, "zlib"]
    assert draft["build"] == {"system": "make", "args": ["TOP=${prefix}"],
                              "before_install": [{"mkdir": "${prefix}/bin"}]}


def test_a_drafted_perl_package_installs_only_if_it_loads(site, create):
    script = "use ExtUtils::MakeMaker; WriteMakefile(NAME => 'My::Demo', VERSION => 1);"
    create({"Makefile.PL": script, "lib/My/Demo.pm": "1;"})
    assert site.built("demo") == ["demo"]
    create({"Makefile.PL": script, "lib/My/Demo.pm": "use Absent; 1;"}, "other-1.0.tar.gz")
    assert "Can't locate Absent.pm" in site.fails(1, "install", "other")


def test_a_draft_that_hides_a_built_in_recipe_says_so(create):
    assert "hides the built-in recipe of zlib" in create({"configure": ""}, "zlib-9.tgz")["said"]
    assert "hides the virtual blas" in create({"configure": ""}, "blas-9.tgz")["said"]


def test_a_draft_that_hides_a_later_repositorys_recipe_says_so(site, create):
    site.write("../later/demo", "name: demo\nversions: []\n")
    site.configure(repos=["repo", "later"])
    assert f"hides the recipe of demo in {site.path}/later" in create({"configure": ""})["said"]


@pytest.mark.parametrize("makefile, folders", [
    ("BINDIR=/usr/local/bin\ninstall:\n\t\tinstall a $(BINDIR)\n", ["bin"]),
    ("PREFIX ?= /usr\nB = $(DESTDIR)${PREFIX}/bin\nM = $(PREFIX)/share/man\ninstall:\n"
     "\tmkdir -p $(PREFIX)/lib && cp a $(PREFIX)/lib\n\t@cp a \"$(B)/a\"; cp a $(M)/man1\n"
     "uninstall:\n\trm -f $(PREFIX)/include/a\n", ["bin", "share/man/man1"]),
    ("INSTALL=/usr/bin/install\nBINDIR=/usr/bin\ninstall:\n\t$(INSTALL) a $(BINDIR)\n",
     ["bin"]),
    ("I = install\nL = $(L)$(L)\ninstall:\n\t$(I) -Dm755 a $(PREFIX)/bin/a\nx:\n\t$(L)\n", []),
])
def test_a_draft_makes_the_folders_that_the_makefile_takes_for_granted(
        site, create, makefile, folders):
    draft = create({"Makefile": "all:\n" + makefile, "a": "#!/bin/sh\n"})
    assert draft["build"].get("before_install", []) == [
        {"mkdir": "${prefix}/" + folder} for folder in folders]
    site.run("install", "demo")
    assert (site.prefix("demo") / "bin/a").is_file()


@pytest.mark.parametrize("start", [".PHONY: all help\nX := a:b\nhelp:\n\t@echo make all\nall: a\n",
                                   ".DEFAULT_GOAL := usage\nall: a\nusage:\n\t@echo make all\n"])
def test_a_makefile_that_only_prints_its_help_is_not_installed_unbuilt(site, create, start):
    rules = "a:\n\ttouch a.so\ninstall:\n\tinstall -Dt $(PREFIX)/share a.h $(wildcard *.so)\n"
    create({"Makefile": start + rules, "a.h": ""})
    site.run("install", "demo")
    assert (site.prefix("demo") / "share/a.so").exists()
    draft = create({"Makefile": start.replace("all: a", "") + rules}, "other-1.0.tar.gz")
    assert draft["build"]["system"] == "unknown" and "only prints its help" in draft["said"]


LARGE = {
    "configured": {"configure": "", "Makefile": "".join(
        f"include ./$(DEPDIR)/f{i}.Po\nf{i}.o:\n\t$(CC) {'x' * 100}\n" for i in range(3000))},
    "folders": {"Makefile": INSTALLS + " ".join(f"d{i}" for i in range(900)),
                **{f"d{i}/Makefile": f"a: {'b' * 5000}\n" for i in range(900)}},
    "licences": {"configure": "", "LICENSE": "source and binary forms in binary form must " * 9000},
    "make loop": {"Makefile": INSTALLS + "include Makefile\n" * 3 + "X = " + "y " * 10000},
    "cmake loop": {"CMakeLists.txt": "include(CMakeLists.txt)\n" * 3 + "set(A b)\n" * 3000},
    "meson loop": {"meson.build": "subdir('.')\n" * 3000},
}


@pytest.mark.parametrize("kind", LARGE)
def test_large_and_looping_files_take_little_time_and_memory(site, kind):
    (site.path / "demo-1.0.tgz").write_bytes(tarball(LARGE[kind]))
    with site.start("create", site.path / "demo-1.0.tgz") as process:
        resource.prlimit(process.pid, resource.RLIMIT_CPU, (30, 30))
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0 and usage.ru_maxrss < 700 << 10


def test_no_file_outside_the_source_is_read(site, create):
    (site.path / "private").write_text("This is a secret. More.\n")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        link = tarfile.TarInfo("s/README")
        link.type, link.linkname = tarfile.SYMTYPE, str(site.path / "private")
        tar.addfile(link)
    assert create(packed.getvalue())["summary"] is None


@pytest.mark.parametrize("system", SOURCES)
def test_damaged_build_files_still_give_a_recipe_that_loads(site, create, system):
    chance = random.Random(system)
    pieces = [*"()[]{}\"'#\\\n\0=,:$ ", "${", "\n\n", "\u2028", "\x85", "NOT ", "include(x)"]
    for number in range(12):
        files = dict(SOURCES[system])
        for name, text in files.items():
            for _ in range(4):
                at = chance.randrange(len(text) + 1)
                text = text[:at] + chance.choice(pieces) + text[at + chance.randrange(4):]
            files[name] = text[:chance.randrange(len(text) * 3)]
        if create(files, f"d{number}-1.0.tar.gz")["build"]["system"] != "unknown":
            site.run("info", f"d{number}")
