"""The compile cache: when it hits, and that it never gives a wrong object."""

import re
import subprocess

import pytest

from support import output, script
from support.skips import needs_x86

ANY = {"v": {"values": "any", "default": "1"}}


def cached_package(site, **build):
    files = {
        "plain.c": "int plain(void) { return 1; }\n",
        "variant.c": '#include "variant.h"\nint variant(void) { return VALUE; }\n',
        "dep.c": "#include <dep.h>\nint dep(void) { return DEP; }\n",
        "main.c": "int plain(void), variant(void), dep(void);\nint main(void) {\n"
                  '__builtin_printf("%d %d %d %s", plain(), variant(), dep(), PREFIX); }\n',
    }
    site.recipe("dep", versions=["1", "2"], build=script(
        'mkdir "$PREFIX/include"; echo "#define DEP $HPCPKG_VERSION" > "$PREFIX/include/dep.h"'))
    site.package("p", files, depends=["dep"], variants={"value": {"values": "any", "default": "1"}},
                 build=script(
                     'echo "#define VALUE $HPCPKG_VARIANT_VALUE" > variant.h',
                     'for each in "$PWD"/*.c; do '
                     '$CC -g $CPPFLAGS "-DPREFIX=\\"$PREFIX\\"" -c "$each"; done',
                     '$CC ./*.o -o "$PREFIX/p"', **build))


def test_the_compile_cache_hits_across_stages_and_is_never_wrong(site):
    site.configure(compile_cache=True)
    cached_package(site)
    for spec, hits, right in (("p value=1 ^dep@1", 0, "1 1 1"), ("p value=5 ^dep@1", 2, "1 5 1"),
                              ("p value=5 ^dep@2", 2, "1 5 2"),
                              ("p value=6 cflags=-O1 ^dep@2", 0, "1 6 2")):
        assert f" {hits} hits in 4 compilations" in site.run("install", spec).stderr
        prefix = site.prefix(spec)
        assert subprocess.check_output([prefix / "p"], text=True) == f"{right} {prefix}"
        assert b"/stage/" not in (prefix / "p").read_bytes()


def test_the_compile_cache_is_off_unless_set_and_a_recipe_can_decline(site):
    cached_package(site)
    assert "compile cache" not in site.run("install", "p value=2").stderr
    site.configure(compile_cache="objects")
    cached_package(site, shortcuts={"compile_cache": False})
    assert "compile cache" not in site.run("install", "p value=1").stderr
    cached_package(site)
    assert "compile cache" in site.run("install", "p value=3").stderr
    assert any((site.path / "objects").iterdir())


def uses(site, spec):
    """The hits and the compilations of an install."""
    found = re.search(r"(\d+) hits? in (\d+) compilation", site.run("install", spec).stderr)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def moving_dependency(site):
    """Both versions have the same headers, in prefixes of different lengths."""
    site.configure(compile_cache=True)
    headers = {
        "dep.h": "static inline int twice(int x) { return 2 * x; }\n#warning old\n",
        "file.h": "inline const char *where() { return __FILE__; }\n",
        "builtin.h": "inline const char *where() { return __builtin_FILE(); }\n",
        "lambda.h": "template <class T> const char *name(T) { return __PRETTY_FUNCTION__; }\n"
                    "inline const char *where() { return name([] {}); }\n"}
    site.recipe("dep", versions=[site.source("dep", headers, version=v) for v in ("1", "2.0")],
                build=script('mkdir "$PREFIX/include"; cp ./*.h "$PREFIX/include"'))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("debug", ["-g", "-gdwarf-4"])
def test_a_dependency_that_has_only_moved_hits_and_is_named_where_it_is(site, compiler, debug):
    moving_dependency(site)
    files = {"sub/m.c": "#include <dep.h>\nint main(void) { return twice(0); }\n", "README": ""}
    site.package("p", files, depends=["dep"], languages=["c"], build=script(
        f'$CC $CPPFLAGS {debug} -MD -c "$PWD/sub/m.c" -o sub/m.o; cp sub/m.d "$PREFIX"',
        '$CC sub/m.o -o "$PREFIX/p"'))
    for hits, dep in enumerate(["dep@1", "dep@2"]):
        spec = f"p %{compiler} ^{dep}"
        assert uses(site, spec) == (hits, 1)
        header, program = site.prefix(dep) / "include/dep.h", site.prefix(spec) / "p"
        named = output("/usr/bin/readelf", "--debug-dump=line", program)
        assert f"/{header.parent}\n" in named and "hpcpkg-prefix" not in named
        rule = (site.prefix(spec) / "m.d").read_text()
        assert rule.startswith("sub/m.o:") and str(header) in rule


def test_a_hit_repeats_the_warnings_and_is_the_object_that_a_miss_gives(site):
    moving_dependency(site)
    site.package("p", {"m.c": "#include <dep.h>\nint f(void) { return twice(1); }\n"},
                 depends=["dep"], languages=["c"],
                 build=script('$CC -g -Wsystem-headers -c m.c -o "$PREFIX/m.o" 2>"$PREFIX/said"'))
    seen = []
    for folder, version, hits in ("a", 1, 0), ("a", 2, 1), ("b", 2, 0):
        site.configure(compile_cache=folder)
        assert uses(site, f"p ^dep@{version}") == (hits, 1)
        seen.append([(site.prefix("p") / name).read_bytes() for name in ("m.o", "said")])
        site.run("uninstall", "-y", "p")
    assert seen[0] != seen[1] == seen[2] and b"#warning old" in seen[1][1]


@pytest.mark.parametrize("compiler, header", [
    ("gcc", "file.h"), ("gcc", "builtin.h"), ("clang", "lambda.h")])
def test_code_that_holds_a_dependencys_path_gets_the_new_one(site, compiler, header):
    moving_dependency(site)
    site.package("p", {"m.cc": f"#include <{header}>\n"
                               'int main() { __builtin_printf("%s", where()); }\n'},
                 depends=["dep"], languages=["c", "cxx"],
                 build=script('$CXX -g -c m.cc; $CC m.o -o "$PREFIX/p"'))
    for dep in "dep@1", "dep@2":
        spec = f"p %{compiler} ^{dep}"
        assert uses(site, spec)[0] == 0
        assert f"{site.prefix(dep)}/include/" in output(site.prefix(spec) / "p")


SPELLINGS = [
    r'__asm__(".include \"v.inc\"");',
    r'__asm__(".incbin\t\"v.bin\"");',
    r'__asm__(".INCBIN \"v.bin\"");',
    '#define D(x) "." #x\n__asm__(D(inc)\n' + "\n" * 20 + r'"bin \"v.bin\"");',
    r'__asm__("\x2e\151n\x63" "bin \42v.bin\42");',
    r'__asm__(".macro m x\n.inc\\x \"v.bin\"\n.endm"); __asm__("m bin");',
    r'__asm__(".irp x,bin\n.inc\\x \"v.bin\"\n.endr");',
    r'void f(void) { __asm__(".inc{bin|bin} \"v.bin\"" :); }',
    r"""char q = '"'; int n = 1'0; asm(R"x(.inc)x" R"(bin "v.bin")");""",
]


def test_what_the_assembler_includes_is_never_cached(site):
    site.configure(compile_cache=True)
    files = {f"h{i}.h": text + "\n" for i, text in enumerate(SPELLINGS)}
    files.update({f"s{i}.cc": f'#include "h{i}.h"\n' for i in range(len(SPELLINGS))})
    files["plain.cc"] = '#include <stdio.h>\nvoid f(int x) { asm volatile("" :: "r"(x)); }\n'
    site.package("p", files, variants=ANY, languages=["c", "cxx"], build=script(
        'echo "word-$HPCPKG_VARIANT_V" > v.bin; echo ".ascii \\"$(cat v.bin)\\"" > v.inc',
        'for each in *.cc; do $CXX -c "$each"; done; cp s*.o "$PREFIX"'))
    for value in 1, 2:
        assert uses(site, f"p v={value}") == (value - 1, 1)
    objects = [path.read_bytes() for path in site.prefix("p v=2").glob("*.o")]
    assert [b"word-2" in each for each in objects] == [True] * len(SPELLINGS)


@pytest.mark.parametrize("steps", [
    'printf "*cc1:\\n+ -fmax-errors=$V\\n\\n" > s; $CC -specs=s -c m.c',
    'printf "*cc1:\\n+ -fmax-errors=$V\\n\\n" > specs; LIBRARY_PATH=$PWD $CC -c m.c',
    'echo "-O$V" > words; $CC @words -c m.c',
    'echo "int a = $V;" > h.h; $CC h.h; : > h.h; echo \'#include "h.h"\' > m.c; $CC -c m.c',
    'echo ".long $V" > more.s; $CC -Wa,more.s -c m.c',
    'echo $V > v; echo \'.incbin "v"\' > m.c; $CC -x assembler-with-cpp -c m.c',
    "$CC -fprofile-use -Wno-missing-profile -c m.c",
    "$CC --coverage -c m.c; test -f m.gcno",
    "$CC -fstack-usage -c m.c; test -f m.su",
    "$CC -flto -ffat-lto-objects -c m.c",
    'printf "module a\\nend\\n" > a.f90; $FC -c a.f90; test -f a.mod'])
def test_a_call_with_inputs_or_outputs_that_the_cache_cannot_see_never_hits(site, steps):
    site.configure(compile_cache=True)
    site.package("p", {"m.c": "int f(int x) { return x * 3; }\n"}, variants=ANY,
                 languages=["c", "fortran"] if "$FC" in steps else ["c"],
                 build=script(f'V=$HPCPKG_VARIANT_V; {steps}; touch "$PREFIX/done"'))
    assert [uses(site, f"p v={value}")[0] for value in (1, 2)] == [0, 0]


DEFAULTS = "#ifndef V\n#define V 0\n#endif\nint v = V;"


@pytest.mark.parametrize("compiler, source, steps", [
    ("gcc", "int v = V;", "$CC -DV=$V -xc -c /dev/stdin -o m.o <m.c"),
    ("gcc", DEFAULTS, 'echo "#define V $V" | $CC -include /dev/stdin -c m.c'),
    ("gcc", DEFAULTS, """V=$V bash -c '$CC -imacros <(echo "#define V $V") -c m.c'"""),
    ("gcc", '#include "/dev/stdin"\n' + DEFAULTS, 'echo "#define V $V" | $CC -c m.c'),
    ("gcc", '#pragma GCC optimize "O2"\n#ifdef __OPTIMIZE__\nint v = V;\n#endif',
     "$CC -O0 -DV=$V -c m.c"),
    pytest.param("gcc", '_Pragma("GCC target(\\"avx2\\")")\n#ifdef __AVX2__\nint v = V;\n#endif',
                 "$CC -mno-avx2 -DV=$V -c m.c", marks=needs_x86),
    ("clang", "#pragma pack(V)\nstruct s { char c; long l; }; int v = sizeof(struct s) - 8;",
     "$CC -DV=$V -c m.c")])
def test_what_preprocessing_alone_does_not_show_still_counts(site, compiler, source, steps):
    site.configure(compile_cache=True)
    files = {"m.c": source + "\n",
             "main.c": 'extern int v; int main(void) { __builtin_printf("%d", v); }\n'}
    site.package("p", files, variants=ANY, languages=["c"],
                 build=script(f'V=$HPCPKG_VARIANT_V; {steps}; $CC main.c m.o -o "$PREFIX/p"'))
    for value in "12":
        site.run("install", f"p v={value} %{compiler}")
        assert output(site.prefix(f"p v={value}") / "p") == value


@needs_x86
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_the_pragmas_of_the_compilers_own_headers_cost_no_hit(site, compiler):
    site.configure(compile_cache=True)
    site.package("p", {"m.cc": "#include <immintrin.h>\n#include <cstdio>\nint v;\n"}, variants=ANY,
                 languages=["c", "cxx"], build=script('$CXX -c m.cc; touch "$PREFIX/done"'))
    assert [uses(site, f"p v={value} %{compiler}") for value in (1, 2)] == [(0, 1), (1, 1)]


@pytest.mark.parametrize("options", ["-MMD -MP", "-MD -MF m.d", "-MD -MFm.d -MP"])
def test_a_rule_with_absolute_paths_can_be_read_from_another_folder(site, options):
    site.configure(compile_cache=True)
    files = {"sub/m.c": '#include "a b.h"\nint main(void) {}\n', "inc/a b.h": "",
             "Makefile": f"T = $(CURDIR)\n$T/sub/m.o:\n\tcd sub && $(CC) {options} -I$T/inc "
                         "-c $T/sub/m.c -o $@\n-include sub/m.d\n"}
    site.package("p", files, variants=ANY, languages=["c"], build=script(
        'make; make -q; touch -d tomorrow inc/*; make -q || test $? = 1; touch "$PREFIX/done"'))
    assert [uses(site, f"p v={value}") for value in (1, 2)] == [(0, 1), (1, 1)]


def test_a_compiler_that_is_a_script_is_never_cached(site):
    folder = site.path / "wrapped/bin"
    folder.mkdir(parents=True)
    (folder / "gcc").write_text(f'#!/bin/sh\nexec /usr/bin/gcc $(cat {folder}/flags) "$@"\n')
    (folder / "gcc").chmod(0o755)
    version = output("/usr/bin/gcc", "-dumpfullversion").strip()
    site.configure(compile_cache=True, packages={"gcc": {
        "externals": [{"spec": f"gcc@{version}", "prefix": str(folder.parent)}]}})
    site.package("p", {"m.c": 'int main(void) { __builtin_printf("%d", (char)255 < 0); }\n'},
                 variants=ANY, languages=["c"], build=script('$CC -c m.c; $CC m.o -o "$PREFIX/p"'))
    for value, flags in enumerate(["-funsigned-char", "-fsigned-char"]):
        (folder / "flags").write_text(flags)
        site.run("install", f"p v={value}")
        assert output(site.prefix(f"p v={value}") / "p") == str(value)


def test_a_source_that_does_not_compile_fails_and_says_why_once(site):
    site.configure(compile_cache=True)
    site.package("p", {"m.c": "int f(void) { return missing; }\n"}, build=script("$CC -c m.c"))
    site.fails(1, "install", "p")
    assert len(re.findall(r"^m.c:.*error", site.run("log", "p").stdout, re.M)) == 1
