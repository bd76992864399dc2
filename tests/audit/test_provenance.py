"""What the record says of compiler, flags and target is true of the binaries."""

import os
import platform
import shutil
import subprocess

import pytest

from support import script, write_program
from support.skips import needs_x86

clang = pytest.mark.skipif(not shutil.which("clang"), reason="needs a second compiler")

TELL = """
#include <stdio.h>
#ifdef __cplusplus
extern "C"
#endif
void NAME(void) {
#ifdef __clang__
    puts("clang");
#endif
#ifdef SITE
    puts("site");
#endif
#ifdef ASKED
    puts("asked");
#endif
#ifdef __OPTIMIZE__
    puts("optimised");
#endif
#ifdef __SSE4_2__
    puts("sse4");
#endif
#ifdef __AVX2__
    puts("avx2");
#endif
}
"""
MAIN = "int main(void) { tell(); return 0; }\n"
FILES = {
    "m.c": TELL.replace("NAME", "tell") + MAIN,
    "m.cc": TELL.replace("NAME", "tell") + MAIN,
    "part.c": TELL.replace("NAME", "part"),
    "m.F90": '#ifdef ASKED\nprint "(a)", "asked"\n#endif\nend\n',
}
OUT = "-o $PREFIX/p"


def package(site, *steps, **keys):
    site.package("p", FILES, build=script(*steps), **keys)


def told(site, *request):
    site.run("install", *request)
    program = site.prefix("p") / "p"
    return set(subprocess.run([program], check=True, capture_output=True, text=True).stdout.split())


def refused(site, *request):
    error = site.fails(1, "install", *request)
    assert "not compiled as its record would say" in error
    site.assert_absent("p")
    return error


def site_gcc(site, text='exec /usr/bin/gcc -DSITE "$@"'):
    write_program(site.path / "gcc99/bin/gcc",
                  f"case $1 in -dump*version) echo 99.1.0; exit;; esac\n{text}")
    site.env["PATH"] = f"{site.path}/gcc99/bin:{site.env['PATH']}"
    return site.path / "gcc99/bin/gcc"


@clang
@pytest.mark.parametrize("command, compiler", [
    ("cc m.c", "clang"), ("gcc m.c", "clang"), ("g++ m.cc", "clang"), ("c++ m.cc", "clang"),
    (f"{platform.machine()}-linux-gnu-gcc m.c", "clang"), ("clang m.c", "gcc"),
])
def test_a_usual_name_leads_to_the_recorded_compiler(site, command, compiler):
    if not shutil.which(command.split()[0]):
        pytest.skip("the host has no such program")
    package(site, f"{command} {OUT}")
    assert told(site, f"p%{compiler}") == {compiler} - {"gcc"}


@needs_x86
@pytest.mark.parametrize("command, flags", [
    ("$CC -O2 m.c", "cflags=-DASKED -O0"),
    ("$CC $CFLAGS -UASKED -O3 m.c", "cflags=-D ASKED -O0"),
    ("gcc -march=native m.c", "cppflags=-DASKED"),
    ("$CXX m.cc", "cxxflags=-DASKED"),
    ("gcc m.cc", "cxxflags=-DASKED"),
    ("$CC -pipe -xc - <m.c", "cflags=-DASKED"),
])
def test_flags_and_target_outlast_the_builds_own(site, command, flags):
    package(site, f"{command} {OUT}")
    assert told(site, "p", flags, "target=x86_64_v2") == {"asked", "sse4"}


def test_fortran_gets_its_flags(site):
    package(site, f"f95 m.F90 {OUT}" if shutil.which("f95") else f"gfortran m.F90 {OUT}",
            languages=["fortran"])
    assert told(site, "p", "fflags=-DASKED") == {"asked"}


def test_link_flags_reach_a_link_and_nothing_else(site):
    (site.path / "once.h").write_text("int defined_once = 1;\n")
    package(site, "$CC -v; $CC $CFLAGS -Werror -c m.c", f"$CC m.o {OUT}")
    site.run("install", "p", "ldflags=-Wl,-rpath,/asked", "ldlibs=-Wl,--no-as-needed -lm",
             f"cflags=-include {site.path}/once.h")
    program = (site.prefix("p") / "p").read_bytes()
    assert b"/asked\0" in program and b"libm.so" in program


@needs_x86
@clang
@pytest.mark.parametrize("line", ['set(CMAKE_C_FLAGS "-O2")', "set(CMAKE_C_COMPILER gcc)"])
def test_a_cmake_project_cannot_choose_otherwise(site, line):
    before, after = (line, "") if "COMPILER" in line else ("", line)
    lists = (f"cmake_minimum_required(VERSION 3.10)\n{before}\nproject(p C)\n{after}\n"
             "add_executable(p m.c)\ninstall(TARGETS p DESTINATION .)\n")
    site.package("p", {**FILES, "CMakeLists.txt": lists}, build={"system": "cmake"})
    assert told(site, "p%clang", "cflags=-DASKED -O0", "target=x86_64_v2") == {
        "clang", "asked", "sse4"}


@clang
@pytest.mark.parametrize("other, compiler", [("gcc", "clang"), ("clang", "gcc")])
@pytest.mark.parametrize("step, file", [
    (f"$CC m.c part.o {OUT}", "p"),
    (f"$CC -s m.c part.o {OUT}", "p"),
    ("ar rc $PREFIX/libp.a part.o", "libp.a"),
])
def test_one_object_by_another_compiler_is_named(site, other, compiler, step, file):
    package(site, f"/usr/bin/{other} -c part.c", step)
    error = refused(site, f"p%{compiler}")
    assert f"{file} holds part.c, compiled by " in error and f"record says {compiler}@" in error
    assert "$CC" in error
    package(site, f"/usr/bin/{other} -c part.c", step, audit={"unrecorded": [file]})
    site.run("install", f"p%{compiler}")


@clang
@pytest.mark.parametrize("other, compiler", [("gcc", "clang"), ("clang", "gcc")])
def test_tools_of_the_build_and_copied_binaries_are_not_its_code(site, other, compiler):
    (site.path / "m.c").write_text(FILES["m.c"])
    subprocess.run([other, "-xc", "-", "-o", site.path / "vendor"], input=FILES["m.c"].encode(),
                   check=True)
    package(site, f"/usr/bin/{other} part.c -Dpart=main -o tool", f"$CC m.c {OUT}",
            f"cp {site.path}/vendor $PREFIX")
    assert told(site, f"p%{compiler}") == {compiler} - {"gcc"}


@needs_x86
@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=clang)])
def test_the_compilers_own_path_has_to_come_with_the_flags(site, compiler):
    request = (f"p%{compiler}", "cflags=-DASKED -O0", "target=x86_64_v2")
    package(site, f"/usr/bin/{compiler} m.c {OUT}")
    error = refused(site, *request)
    assert "without the effect of" in error and "-DASKED" in error and "target=x86_64_v2" in error
    package(site, f"/usr/bin/{compiler} $CFLAGS -O2 m.c {OUT}")
    assert "without the effect of -O0" in refused(site, *request)
    package(site, f"/usr/bin/{compiler} -O2 $CFLAGS m.c {OUT}")
    assert told(site, *request) - {"clang"} == {"asked", "sse4"}


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=clang)])
def test_the_compilers_own_path_has_to_come_with_the_link_flags(site, compiler):
    package(site, f"/usr/bin/{compiler} m.c {OUT}")
    assert "p was linked without -Wl,-z,now" in refused(site, f"p%{compiler}", "ldflags=-Wl,-z,now")
    package(site, f"/usr/bin/{compiler} m.c $LDFLAGS {OUT}")
    site.run("install", f"p%{compiler}", "ldflags=-Wl,-z,now")


@needs_x86
@pytest.mark.parametrize("request_, flags", [
    ("p", "-march=haswell"), ("p", "-march=native -pipe"), ("p", "-march=haswell -flto"),
    ("p target=x86_64_v2", "-march=haswell"), ("p target=x86_64_v2", "-march=x86-64"),
    pytest.param("p%clang", "-march=haswell", marks=clang),
])
def test_a_builds_own_cpu_fails_unless_the_recipe_says_that_it_dispatches(site, request_, flags):
    step = f"$CC $CFLAGS {flags} -shared -fPIC part.c -o $PREFIX/libp.so"
    package(site, step)
    error = refused(site, *request_.split())
    assert "libp.so " in error and "with -march=" in error and "dispatch" in error
    package(site, step, audit={"dispatch": ["lib*.so"]})
    site.run("install", *request_.split())


@needs_x86
@pytest.mark.parametrize("request_", ["p", "p target=x86_64_v2"])
def test_an_extension_may_be_used_in_a_part_but_not_in_main(site, request_):
    package(site, f"$CC -mavx2 m.c {OUT}")
    assert "p holds m.c, compiled with -mavx2" in refused(site, *request_.split())
    package(site, "$CC -mavx2 -c part.c", "$CC -march=x86-64-v2 -c m.c -o unused.o",
            f"$CC -msse2 m.c part.o {OUT}")
    assert "avx2" not in told(site, *request_.split())


@needs_x86
def test_flags_that_say_what_the_target_says_are_no_fault(site):
    package(site, f"$CC -msse4.2 m.c {OUT}")
    assert told(site, "p", "target=x86_64_v2") == {"sse4"}


@pytest.mark.parametrize("compiler", ["cc", pytest.param("clang", marks=clang)])
def test_a_package_without_languages_must_install_nothing_that_it_compiled(site, compiler):
    package(site, f"{compiler} m.c {OUT}", languages=[])
    assert "under `languages`" in refused(site, "p")
    package(site, f"{compiler} m.c; ./a.out >$PREFIX/table", languages=[])
    site.run("install", "p")


def test_a_sites_wrapper_is_told_from_the_compiler_that_it_wraps(site):
    wrapper = site_gcc(site)
    package(site, f"/usr/bin/gcc m.c {OUT}")
    assert "record says gcc@99.1.0" in refused(site, "p%gcc@99")
    package(site, "cc -c part.c", f"{wrapper} m.c part.o {OUT}")
    assert told(site, "p%gcc@99") == {"site"}


def test_a_compiler_that_looks_for_another_on_path_does_not_find_itself(site):
    site_gcc(site, 'PATH=${PATH#*gcc99/bin:} exec cc -DSITE "$@"')
    package(site, f"cc m.c {OUT}")
    assert told(site, "p%gcc@99") == {"site"}


@clang
def test_a_dependencys_wrapper_is_steered_or_caught(site):
    def mpi(line):
        site.recipe("mpi", languages=[], build=script(
            f"mkdir $PREFIX/bin; cd $PREFIX/bin; echo '{line}' >mpicc; chmod +x mpicc",
        ), env={"dependents": [{"set": "MY_CC", "value": "${compiler.cc}"}]})

    package(site, f"mpicc m.c {OUT}", depends=["mpi"])
    mpi('exec /usr/bin/gcc "$@"')
    assert "compiled by /usr/bin/gcc" in refused(site, "p%clang")
    mpi('exec $MY_CC "$@"')
    assert told(site, "--fresh", "p%clang", "cflags=-DASKED") == {"clang", "asked"}


def test_a_compiler_may_build_its_libraries_with_itself(site):
    driver = shutil.which("gcc")
    parts = (subprocess.check_output([driver, option], text=True).rsplit("/", 1)[0]
             for option in ("-print-prog-name=cc1", "-print-libgcc-file-name"))
    folders = " ".join(f"-B{part}/" for part in parts)
    package(site, f"cp {driver} xgcc; ./xgcc {folders} -c part.c -o $PREFIX/runtime.o")
    site.run("install", "p", "cflags=-DASKED")


@pytest.mark.parametrize("flags", [[], ["cflags=-DASKED"]])
def test_an_install_names_the_real_compiler_and_is_the_same_each_time(site, flags):
    package(
        site, 'echo "$CC $(command -v c++) $($CC -print-prog-name=as)" >$PREFIX/mycc',
        'ln -s "$(command -v cc)" $PREFIX/link; echo "$PATH" >$PREFIX/path',
        "echo 'int puts(const char *); int main(void) { puts(CC); }' >n.c",
        f'/usr/bin/gcc $CFLAGS -c part.c; $CC -g n.c part.o "-DCC=\\"$(command -v gcc)\\"" {OUT}')
    (compiler,) = told(site, "p", *flags)
    prefix = site.prefix("p")
    cc, cxx, assembler = (prefix / "mycc").read_text().split()
    assert (cc, cxx) == ("/usr/bin/gcc", "/usr/bin/g++") and assembler in ("as", "/usr/bin/as")
    assert compiler.lstrip("/") == "usr/bin/gcc" and os.readlink(prefix / "link") == cc
    assert "stage" not in (prefix / "path").read_text()
    first = (prefix / "p").read_bytes()
    site.run("uninstall", "-y", "p")
    site.run("install", "p", *flags)
    assert (prefix / "p").read_bytes() == first


def test_cc_is_the_compilers_own_path_when_there_is_nothing_to_add(site):
    if "--with-as=" in subprocess.run(["gcc", "-v"], capture_output=True, text=True).stderr:
        pytest.skip("needs a gcc that takes another assembler")
    package(site, '[ "$CC" = /usr/bin/gcc ]', f"$CC m.c {OUT}")
    site.run("install", "p")
    assert b"hpcpkg:" not in (site.prefix("p") / "p").read_bytes()


def test_code_that_is_compiled_at_link_time_is_judged_too(site):
    package(site, "/usr/bin/gcc -flto -c m.c", f"$CC -flto m.o {OUT}")
    assert "p may hold m.c, compiled without" in refused(site, "p", "cflags=-DASKED")
    package(site, "/usr/bin/gcc $CFLAGS -flto -c m.c", f"/usr/bin/gcc -flto m.o {OUT}")
    assert "asked" in told(site, "p", "cflags=-DASKED")


def test_a_build_that_is_taken_up_again_is_still_judged(site):
    makefile = "part.o:\n\t/usr/bin/gcc -c part.c\ninstall:\n\tcp part.o $(PREFIX)\n"
    site.package("p", {**FILES, "Makefile": makefile}, build={"system": "make"})
    refused(site, "p", "cflags=-DASKED")
    assert "part.o holds part.c" in refused(site, "--resume", "p", "cflags=-DASKED")


@needs_x86
@pytest.mark.parametrize("flags", ["cflags=-mavx2", "cppflags=-msse4.2", 'cflags="-O1 -mfma"'])
def test_a_flag_of_the_spec_may_not_add_instructions_to_the_target(site, flags):
    package(site, f"$CC m.c {OUT}")
    assert "its target, x86_64, lacks" in site.fails(2, "install", "p", flags)
    site.run("install", "--dry-run", "p", flags, "target=x86_64_v3")
    site.run("install", "--dry-run", "p", 'cflags="-msse2 -mcmodel=medium -mno-red-zone"')
