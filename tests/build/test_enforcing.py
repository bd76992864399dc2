"""A build gets its dependencies' files, and not the host's, whatever it does with its flags."""

import io
import json
import shutil
import subprocess
import tarfile

import pytest

from support import script
from support.caches import Cache
from support.skips import NO_NAMESPACES, can_unshare

# glibc has an iconv.h and a libresolv too.
DEPENDENCY = [
    "cd $PREFIX; mkdir -p include/sub lib/own",
    "cd $PREFIX/include; echo '#define WHOSE \"dependency\"' | tee iconv.h sub/part.h",
    "echo 'unsigned ns_get16(const char *p) { return 42; }' | $CC -fPIC -xc -c - -o r.o",
    "ar rc $PREFIX/lib/libresolv.a r.o",
    "$CC -shared r.o -o $PREFIX/lib/libf.so; $CC -shared r.o -o $PREFIX/lib/own/libown.so",
]
MAIN = """#include <stdio.h>
#include HEADER
#ifndef WHOSE
#define WHOSE "host"
#endif
unsigned ns_get16(const char *);
int main(void) { printf("%s %u", WHOSE, ns_get16("\\0\\1")); }
"""
FILES = {
    "m.c": MAIN.replace("HEADER", "<iconv.h>"),
    "part.c": MAIN.replace("HEADER", "<part.h>"),
    "full.c": MAIN.replace("HEADER", '"full.h"'),
    "full.h": '#include "/usr/include/iconv.h"\n',
    "own/iconv.h": '#define WHOSE "project"\n',
    "own/f.c": "unsigned ns_get16(const char *p) { return 7; }\n",
}


@pytest.fixture
def host(site):
    """A folder of the host's with older copies of the dependency's files."""
    folder = site.path / "host"
    (folder / "include/sub").mkdir(parents=True)
    (folder / "include/iconv.h").write_text("")
    (folder / "include/sub/part.h").write_text("")
    subprocess.run("cc -fPIC -c -xc - -o f.o; ar rc libf.a f.o; "
                   "cc -shared f.o -Wl,-soname,libf.so -o libf.so", shell=True, check=True,
                   cwd=folder, input=b"unsigned ns_get16(const char *p) { return 1; }")
    site.recipe("dep", build=script(*DEPENDENCY))
    return folder


def outputs(site, commands):
    """Builds a program by each command, all in one package, and returns what each prints."""
    site.package("p", FILES, depends=["dep"], build=script(
        *(f"{command} -o $PREFIX/{i}" for i, command in enumerate(commands))))
    site.run("install", "p")
    prefix = site.prefix("p")
    return {command: subprocess.check_output([prefix / str(i)], text=True,
                                             env={"LD_LIBRARY_PATH": str(site.path / "host")})
            for i, command in enumerate(commands)}


def test_a_dependency_comes_before_the_host(site, host):
    commands = [
        "$CC m.c -lf", "$CC m.c -lresolv", "/usr/bin/gcc m.c -lf",
        "env -i PATH=/usr/bin TMPDIR=$TMPDIR $CC m.c -lf",
        "$CC -isystem /usr/include m.c -lf", "/usr/bin/gcc -I/usr/include m.c -lf",
        f"$CC -I {host}/include m.c -L{host} -Wl,-rpath,{host} -lf",
        f"$CC -I{host}/include/sub part.c -lf",
        f"/usr/bin/gcc m.c -L{host} -lf -Wl,--enable-new-dtags",
        f"echo '-I{host}/include m.c -L{host} -lf' >words; $CC @words",
        f"$CC m.c -lf -Wl,-R{host}", f"$CC m.c -lf -Wl,-R,{host}",
        "for i in $(seq 1200); do echo '!<arch>' >lib$i.a; done; $CC m.c lib*.a -lf",
        "$CC m.c -L$HPCPKG_DEP_DEP/lib/own -lown", "$CC -static-pie -fPIE m.c -lresolv",
    ]
    if shutil.which("clang"):
        commands.append(f"clang -I{host}/include m.c -lf")
    assert outputs(site, commands) == dict.fromkeys(commands, "dependency 42")


def test_the_project_comes_before_a_dependency(site, host):
    commands = [
        "$CC -c own/f.c; ar rc own/libf.a f.o; $CC $CPPFLAGS -isystem own m.c $LDFLAGS -Lown -lf",
        "/usr/bin/gcc $CPPFLAGS -Iown m.c $LDFLAGS -L$PWD/own -lf",
    ]
    assert outputs(site, commands) == dict.fromkeys(commands, "project 7")


@pytest.mark.parametrize("command, named", [
    ("$CC full.c -lf", "compiled with /usr/include/iconv.h"),
    ("/usr/bin/gcc -pipe -I{host}/include m.c -lf", "compiled with {host}/include/iconv.h"),
    ("$CC m.c {host}/libf.so", "was linked with {host}/libf.so"),
    ("$CC m.c -L{host} -Wl,-Bstatic -lf -Wl,-Bdynamic", "was linked with {host}/libf.a"),
    ("env -i PATH=/usr/bin TMPDIR=$TMPDIR gcc m.c -lresolv", "may have read /usr/include/iconv.h"),
])
def test_the_hosts_copy_fails_the_install_if_it_gets_in(site, host, command, named):
    command = command.format(host=host)
    site.package("p", FILES, depends=["dep"], build=script(f"{command} -o $PREFIX/p"))
    assert named.format(host=host) in site.fails(1, "install", "p")
    site.assert_absent("p")
    site.package("p", FILES, depends=["dep"], build=script(f"{command} -o tool", "touch $PREFIX/p"))
    site.run("install", "p")


def test_a_compiler_that_is_called_with_no_environment_is_found_out(site):
    site.package("p", {"m.c": "int main(void) { return 0; }\n"}, build=script(
        "env -i PATH=/usr/bin TMPDIR=$TMPDIR gcc m.c -o $PREFIX/p"))
    assert "p holds m.c, compiled out of sight" in site.fails(1, "install", "p", "cflags=-DX")
    site.run("install", "p")


@pytest.mark.parametrize("command", ["$CC m.c x.cpp", "$FC m.c x.f90"])
def test_one_call_for_two_languages_may_not_lose_the_flags_of_one(site, command):
    site.package("p", {"m.c": "int main(void) { return 0; }\n", "x.cpp": "", "x.f90": ""},
                 build=script(f"{command} -o $PREFIX/p"))
    assert "from one call, which lacked -O1" in site.fails(1, "install", "p", "cflags=-O1")
    site.run("install", "p", "cflags=-O1", "cxxflags=-O1", "fflags=-O1")


@pytest.mark.parametrize("folder", ["include", "lib", "include/dep", "lib64/gfortran/modules"])
def test_a_fortran_module_comes_from_the_project_and_then_from_a_dependency(site, folder):
    def module(name, value):
        return f"module {name}\ninteger, parameter :: {name}_value = {value}\nend\n"

    site.package("dep", {"m.f90": module("a", 1) + module("b", 1)}, build=script(
        f"mkdir -p $PREFIX/{folder}; $FC -c m.f90 -J$PREFIX/{folder}"))
    (site.path / "old.f90").write_text(module("a", 9))
    subprocess.run(["gfortran", "-c", "old.f90"], cwd=site.path, check=True)
    site.package("q", {"u.f90": "use a\nend\n"}, depends=["dep"],
                 build=script(f"/usr/bin/gfortran -I{site.path} u.f90 -o $PREFIX/q"))
    assert f"compiled with {site.path}/a.mod" in site.fails(1, "install", "q")
    site.package("p", {
        "b.f90": module("b", 2), "u.f90": 'use a\nuse b\nprint "(2i1)", a_value, b_value\nend\n',
        "configure": '#!/bin/sh\nmkdir mods; $FC -c b.f90 -Jmods\n'
                     f'$FC -I{site.path} -Jmods u.f90 -o $PREFIX/p\n',
        "Makefile": "install:\n",
    }, depends=["dep"], build={"system": "autotools"})
    site.run("install", "p")
    assert subprocess.check_output([site.prefix("p") / "p"]) == b"12\n"


def test_configure_keeps_the_compilers_own_path_and_pkg_configs_folders(site, host):
    site.recipe("dep", build=script(*DEPENDENCY, "mkdir $PREFIX/lib/pkgconfig", (
        "printf 'Name: f\\nDescription: f\\nVersion: 1\\nCflags: -I%s/include\\n' $PREFIX"
        " >$PREFIX/lib/pkgconfig/f.pc")))
    site.package("p", {**FILES, "Makefile": "install:\n", "configure": (
        '#!/bin/sh -e\n[ "$CC" = /usr/bin/gcc ]; $CC m.c -lf -o $PREFIX/p\n'
        'pkg-config --cflags f | grep -F -- "-I$HPCPKG_DEP_DEP/include"\n'
    )}, depends=["dep"], build={"system": "autotools"})
    site.run("install", "p")
    assert subprocess.check_output([site.prefix("p") / "p"]) == b"dependency 42"


def test_meson_leaves_the_rpath_to_a_dependencys_subfolder(site, host):
    site.configure(repos=["repo", "builtin"])
    site.recipe("dep", build=script(
        *DEPENDENCY, "$CC -shared r.o -Wl,-soname,libown.so -o $PREFIX/lib/own/libown.so",
        "mkdir $PREFIX/lib/pkgconfig",
        "printf 'Name: f\\nDescription: f\\nVersion: 1\\nLibs: -L%s/lib/own -lown\\n' $PREFIX"
        " >$PREFIX/lib/pkgconfig/f.pc"))
    site.package("p", {**FILES, "meson.build": (
        "project('p', 'c')\nexecutable('p', 'm.c', dependencies: dependency('f'), install: true)\n"
    )}, depends=["dep"], build={"system": "meson"})
    site.run("install", "p")
    assert subprocess.check_output([site.prefix("p") / "bin/p"]) == b"dependency 42"


def takes_from_the_host(site, host, **keys):
    site.package("p", FILES, build=script(
        f"$CC m.c -L{host} -Wl,-rpath,{host} -lf -Wl,--no-as-needed -lm -l:libz.so.1 -o $PREFIX/p",
    ), **keys)


def host_libraries(site):
    return next(n for n in site.json("find", "p")["nodes"] if n["name"] == "p")["host_libraries"]


def test_an_undeclared_library_of_the_host_is_told_everywhere(site, host):
    site.configure(repos=["repo", "builtin"])
    takes_from_the_host(site, host)
    said = site.run("install", "p").stderr
    assert "libz.so.1 from the host" in said and "`depends: [zlib]`" in said
    site.run("reindex")
    assert host_libraries(site) == ["libf.so", "libz.so.1"]
    assert "libz.so.1" in [p["name"] for p in json.loads(site.run("sbom", "p").stdout)["packages"]]
    assert "libz.so.1" in site.run("outdated", "--check").stdout
    (host / "libf.so").rename(host / "gone")
    told = site.run("outdated", "--check", status=1).stdout
    assert "libf.so from the host, which lacks it" in told
    assert "uninstall this and install it again" in site.run("install", "p").stderr
    (host / "gone").rename(host / "libf.so")

    assert f"libf: {{externals: [{{spec: libf@0, prefix: {host}}}]}}" in said
    site.run("uninstall", "-y", "p")
    site.configure(repos=["repo", "builtin"], packages={
        "libf": {"externals": [{"spec": "libf@0", "prefix": str(host)}]},
        "zlib": {"externals": [{"spec": "zlib@1.2.13", "prefix": "/usr"}]}})
    takes_from_the_host(site, host, depends=["libf", "zlib"])
    assert "nothing declares" not in site.run("install", "p").stderr
    assert host_libraries(site) == []


def test_a_static_library_of_the_host_is_told_everywhere_and_needed_nowhere(site, host):
    def package(**keys):
        site.package("p", FILES, build=script(
            f"$CC -s m.c -L{host} -Wl,-Bstatic -lf -Wl,-Bdynamic -lpthread -lm -o $PREFIX/p",
            "echo 'int main(void) {}' >t.c; $CC t.c -l:libz.a -o tool",
            "$CC -static t.c -lm -lgomp -o $PREFIX/t"), **keys)

    package()
    assert "takes libf.a from the host" in site.run("install", "p").stderr
    bill = json.loads(site.run("sbom", "p").stdout)
    assert "libf.a" in [p["name"] for p in bill["packages"]]
    assert "STATIC_LINK" in [r["relationshipType"] for r in bill["relationships"]]
    cache = Cache(site)
    cache.push("p")
    cache.deploy()
    (host / "libf.a").rename(host / "gone")
    site.run("install", "--cache-only", "p")
    assert host_libraries(site) == ["libf.a"]
    assert "libf.a" in site.run("outdated", "--check").stdout
    (host / "gone").rename(host / "libf.a")

    site.run("uninstall", "-y", "p")
    site.configure(packages={"sdk": {"externals": [{"spec": "sdk@1", "prefix": str(host)}]}})
    package(depends=["sdk"])
    site.run("install", "p")
    assert host_libraries(site) == []


def holding(text, flags=""):
    """A step that installs a program with that string, as a shell expands it."""
    return ('touch x; echo "int main() { __builtin_puts(S); __builtin_puts(__FILE__); }" >m.c;'
            f'$CC -g {flags} -DS="\\"{text}\\"" $PWD/m.c -o $PREFIX/f')


@pytest.mark.parametrize("step, fault", [
    ('mkdir $PREFIX/bin; echo "exec $(command -v tool)" > $PREFIX/bin/f', "bin/f names"),
    ('echo "TOOL=$(command -v tool)" > $PREFIX/env.sh', "env.sh names"),
    ('echo "\\${TOOL:-$(command -v tool)} x" > $PREFIX/f.sh', "f.sh names"),
    ("echo '#include <tool.h>' | $CC -E -; "
     'echo "echo $CPPFLAGS PKG_CONFIG_PATH=$PKG_CONFIG_PATH" > $PREFIX/f.sh', None),
    (holding("$PWD/x", "-O2 -s"), "src/x, which is in the build folder"),
    (holding("/etc/p:$PWD/%s", "-c"), "in the build folder"),
    (holding("$HPCPKG_DEP_TOOL/bin/tool"), "type: [build, run]"),
    (holding("-I$PWD --srcdir=$PWD M4=$HPCPKG_DEP_TOOL/bin/tool"), None),
    ('mkdir $PREFIX/etc; echo "data = $PWD" >$PREFIX/etc/f', "etc/f names"),
    ('printf "#!$HPCPKG_DEP_TOOL/bin/tool\\n" >$PREFIX/f', "type: [build, run]"),
    ('echo "#!/usr/bin/env tool" >$PREFIX/f; chmod +x $PREFIX/f', "f is run by"),
    ("ln -s $HPCPKG_DEP_TOOL/bin/tool $PREFIX/f", "f is a link to"),
    ('touch x; printf "#!/bin/sh\\nexec $PWD/x\\n" >$PREFIX/f', "in the build folder"),
    ('echo "Cflags: -I$PWD" >$PREFIX/f.pc', "f.pc names"),
    ('printf "#!/bin/sh\\n# made in $PWD\\n" >$PREFIX/f; echo $PWD >$PREFIX/log', None),
])
def test_no_file_leads_to_the_stage_or_to_a_build_tool(site, step, fault):
    site.recipe("tool", build=script("cd $PREFIX; mkdir -p bin include lib/pkgconfig",
                                     "cd $PREFIX; cp /bin/true bin/tool; touch include/tool.h"))
    site.recipe("p", depends=[{"spec": "tool", "type": "build"}], build=script(step))
    assert (fault or "") in site.fails(1 if fault else 0, "install", "p")
    if fault and "$PWD" in step:
        site.recipe("p", build=script(step), audit={"mentions": ["f*", "etc/*"]})
    else:
        site.recipe("p", depends=[{"spec": "tool", "type": ["build", "run"]}], build=script(step))
    site.run("install", "p")


def test_a_hosts_library_is_looked_for_before_a_restore(site, host):
    takes_from_the_host(site, host)
    cache = Cache(site)
    cache.push("p")
    cache.deploy()
    site.run("install", "--cache-only", "p")
    assert host_libraries(site) == ["libf.so", "libz.so.1"]
    cache.deploy()
    (host / "libf.so").unlink()
    error = site.fails(1, "install", "p")
    assert "needs libf.so from the host" in error and "--no-cache" in error


def test_a_library_that_ldconfig_has_not_seen_is_not_found(site, host):
    if not can_unshare("--mount"):
        pytest.skip(NO_NAMESPACES)
    (host / "conf").write_text(f"{host}\n")
    site.package("p", FILES, build=script(f"$CC m.c -L{host} -lf -o $PREFIX/p"))
    site.program = ["unshare", "-r", "--mount", "sh", "-ec",
                    f'mount --bind {host}/conf /etc/ld.so.conf; exec "$@"', "sh", *site.program]
    assert "p needs libf.so, which is not found" in site.fails(1, "install", "p")


def test_what_an_archive_keeps_private_is_installed_for_all_to_read(site):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        for name, kind, mode in (("s/d", tarfile.DIRTYPE, 0o700),
                                 ("s/d/f", tarfile.REGTYPE, 0o600)):
            info = tarfile.TarInfo(name)
            info.type, info.mode = kind, mode
            tar.addfile(info)
    site.package("p", packed.getvalue(), build=script("cp -a d $PREFIX"))
    site.run("install", "p", umask=0o022)
    assert [(site.prefix("p") / n).stat().st_mode & 0o777 for n in ("d", "d/f")] == [0o755, 0o644]
