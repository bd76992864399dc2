"""What the host's compilers say they are: behind wrappers, as declared, and for each target."""

import shutil
import subprocess

import pytest

from support import let_clock_tick, script, write_program
from support.compilers import on_path, site_gcc
from support.skips import needs_x86

SYSTEM = subprocess.check_output(["gcc", "-dumpfullversion"], text=True).strip()
WHO = ('#include <stdio.h>\nint main(void) {\n#ifdef RELEASE\nputs(RELEASE);\n'
       '#else\nputs("system");\n#endif\n}\n')


def binary(path, text, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["gcc", "-xc", "-", "-xnone", "-o", path, *flags], input=text, text=True,
                   check=True)


@pytest.fixture
def who(site):
    """Installs `a`, and returns the recorded compiler's version and what really compiled it."""
    site.package("a", {"a.c": WHO}, languages=["c"],
                 build=script('$CC $CFLAGS a.c $LDFLAGS -o "$PREFIX/a"'))

    def install(*spec):
        node = site.json("install", "--fresh", "a", *spec)["nodes"][-1]
        said = subprocess.check_output([f"{node['prefix']}/a"], text=True, env={})
        return node["compiler"]["version"], said.strip()

    return install


def chosen(site, *spec):
    return site.nodes("--fresh", "a", *spec)["a"]["compiler"]


def compilers(site):
    report = site.json("doctor")
    return {f"{c['name']}@{c['version']}": " ".join(c["languages"]) for c in report["compilers"]}


@pytest.mark.parametrize("front", ["ccache", "script"])
def test_the_compiler_behind_a_masquerade_is_the_one_that_builds(site, who, front):
    program = shutil.which("ccache") if front == "ccache" else site.path / "tools/front"
    if not program:
        pytest.skip("needs ccache")
    if front == "script":
        write_program(program, 'IFS=:; for d in $PATH; do c=$d/${0##*/}\n'
                      '[ -x "$c" ] && ! [ "$c" -ef "$0" ] && exec "$c" "$@"; done; exit 127')
    links = site.path / "links"
    links.mkdir()
    (links / "gcc").symlink_to(program)
    real = site_gcc(site, "98.1.0")
    on_path(site, real.parent)
    plain = site.nodes("a")["a"]["hash"]
    on_path(site, links, real.parent)
    let_clock_tick()
    assert site.nodes("a")["a"]["hash"] == plain and chosen(site)["c"] == str(real)
    assert who() == ("98.1.0", "98.1.0")
    on_path(site, links)
    assert chosen(site)["c"] == "/usr/bin/gcc" and who() == (SYSTEM, "system")


@pytest.mark.parametrize("how", ["variable", "PATH", "link", "folder", "sourced file", "update"])
def test_an_unchanged_wrapper_is_asked_again_when_what_it_runs_changes(site, who, how):
    current, settings = site.path / "current", site.path / "settings"
    write_program(site.path / "apps/bin/gcc", {
        "variable": 'exec "$SITE_GCC/bin/gcc" "$@"',
        "PATH": 'exec gcc-real "$@"',
        "link": f'exec {current}/bin/gcc "$@"',
        "folder": f'top={site.path}/fixed; exec $top/bin/gcc "$@"',
        "sourced file": f'. {settings}; exec $real "$@"',
        "update": f'exec {site.path}/fixed/bin/gcc "$@"',
    }[how])
    for version in ("98.1.0", "99.1.0"):
        real = site_gcc(site, version, "gcc-real" if how == "PATH" else "gcc")
        site_gcc(site, version, folder="fixed")
        current.unlink(missing_ok=True)
        current.symlink_to(version)
        settings.write_text(f"real={real}")
        on_path(site, site.path / "apps/bin", *([real.parent] if how == "PATH" else []))
        site.env["SITE_GCC"] = str(site.path / version)
        let_clock_tick()
        assert chosen(site)["version"] == version
        assert who() == (version, version)


def test_a_compiler_is_given_only_what_it_needs_of_the_users_environment(site, who):
    write_program(site.path / "apps/bin/gcc", ': $NOISE; exec gcc-$RELEASE_WANTED "$@"')
    real = site_gcc(site, "98.1.0", "gcc-real")
    on_path(site, site.path / "apps/bin", site.path / "other", real.parent)
    site.env.update(RELEASE_WANTED="real", NOISE="1")
    plan = site.json("install", "--dry-run", "a")
    env = site.json("build-env", "a")
    assert env["RELEASE_WANTED"] == "real" and "NOISE" not in env
    assert str(real.parent) in env["PATH"] and "other" not in env["PATH"]
    on_path(site, site.path / "apps/bin", real.parent, site.path / "another")
    site.env["NOISE"] = "2"
    assert site.nodes("a")["a"]["hash"] == plan["roots"][0]


def test_a_wrapper_is_not_run_again_while_nothing_changes(site, who):
    calls = site.path / "calls"
    write_program(site.path / "apps/bin/gcc", f'echo >> {calls}; exec /usr/bin/gcc "$@"')
    on_path(site, site.path / "apps/bin")
    let_clock_tick()
    site.run("spec", "a", "target=native")
    calls.write_text("")
    site.env.update(PWD="/elsewhere", SSH_TTY="/dev/pts/7")
    site.run("spec", "a", "target=native")
    assert calls.read_text() == ""


def test_a_tool_behind_a_shim_follows_the_loaded_module(site):
    write_program(site.path / "shims/tool", 'echo "tool $TOOL_RELEASE"')
    on_path(site, site.path / "shims")
    site.recipe("tool", detect={"programs": "tool", "version": {"run": "tool", "match": "[0-9]+"}})
    let_clock_tick()
    for version in "56":
        site.env["TOOL_RELEASE"] = version
        assert site.nodes("tool")["tool"]["version"] == version


@pytest.mark.parametrize("declared", [True, False])
def test_a_compiler_that_needs_its_library_path_is_asked_with_it(site, who, declared):
    top, real = site.path / "vendor", site_gcc(site, "98.1.0")
    binary(top / "lib/libdriver.so", f'const char *real = "{real}";', "-shared", "-fPIC")
    binary(top / "bin/gcc", "#include <unistd.h>\nextern char *real;\n"
           "int main(int n, char **v) { return execv(real, v); }", f"-L{top}/lib", "-ldriver")
    if declared:
        site.configure(packages={"gcc": {"externals": [{
            "spec": "gcc@98.1.0", "prefix": "vendor",
            "env": [{"prepend": "LD_LIBRARY_PATH", "value": f"{top}/lib"}]}]}})
    else:
        on_path(site, top / "bin")
        site.env["LD_LIBRARY_PATH"] = f"/nowhere:{top}/lib"
    assert who("%gcc@98", "target=native") == ("98.1.0", "98.1.0")


def test_a_stale_declaration_names_its_line_and_builds_nothing(site, who):
    site_gcc(site, "98.2.0", folder="gcc")
    config = site.path / "config.yaml"
    text = "repos: [repo]\npackages:\n  gcc:\n    externals:\n    - {{spec: gcc@{}, prefix: gcc}}\n"
    config.write_text(text.format("98.1.0"))
    for said in (site.fails(2, "install", "a"), site.run("spec", "a").stderr,
                 site.run("doctor").stdout):
        assert f"{config}:5:" in said and "gcc@98.1.0" in said and "it is 98.2.0" in said
    assert site.installed() == []
    assert who(f"%gcc@{SYSTEM}") == (SYSTEM, "system")
    for version in ("98", "98.2.0", "98.2.0-site"):
        config.write_text(text.format(version))
        assert who() == (version, "98.2.0")
    config.write_text(text.format("9"))
    assert "it is 98.2.0" in site.fails(2, "install", "--fresh", "a")


def test_a_change_that_no_file_shows_is_caught_before_the_build(site, who):
    real = site_gcc(site, "98.1.0", folder="hidden")
    binary(site.path / "apps/bin/gcc",
           f'#include <unistd.h>\nint main(int n, char **v) {{ return execv("{real}", v); }}')
    on_path(site, site.path / "apps/bin")
    let_clock_tick()
    assert chosen(site)["version"] == "98.1.0"
    site_gcc(site, "99.1.0", folder="hidden")
    assert "was gcc@98.1.0, and now says that it is 99.1.0" in site.fails(1, "install", "a")
    assert who() == ("99.1.0", "99.1.0")


def test_a_language_of_another_version_is_passed_over(site):
    site.recipe("a", languages=["c"])
    folder = site_gcc(site, "98.1.0").parent
    for name in ("g++", "gfortran"):
        site_gcc(site, "97.1.0", name, folder="98.1.0")
    fortran = site_gcc(site, "98.1.0", "gfortran-98")
    on_path(site, folder)
    compiler = chosen(site)
    assert (compiler.get("cxx"), compiler["fortran"]) == (None, str(fortran))
    assert f"{folder}/g++ is version 97.1.0" in site.run("doctor").stdout


@pytest.mark.parametrize("declared", [True, False])
def test_runtime_libraries_are_found_behind_a_wrapper(site, declared):
    runtime = site.path / "elsewhere/runtime"
    binary(runtime / "libgomp.so.1", "int newer(void) { return 7; }", "-shared", "-fPIC",
           "-Wl,-soname,libgomp.so.1")
    (runtime / "libgomp.so").symlink_to("libgomp.so.1")
    real = site_gcc(site, "98.1.0", flags=f"-B{runtime}/")
    write_program(site.path / "apps/bin/gcc", f'exec {real} "$@"')
    if declared:
        site.configure(packages={"gcc": {"externals": [{"spec": "gcc@98.1.0", "prefix": "apps"}]}})
    else:
        on_path(site, site.path / "apps/bin")
    site.package("a", {"a.c": "int newer(void); int main(void) { return newer(); }"},
                 languages=["c"], build=script('$CC a.c $LDFLAGS -lgomp -o "$PREFIX/a"'))
    flags = site.json("install", "--dry-run", "a")["plans"][0]["env"]["LDFLAGS"]
    assert str(runtime) in flags and "/usr/lib" not in flags
    site.run("install", "a")
    assert subprocess.run([site.prefix("a") / "a"], env={}).returncode == 7


@needs_x86
@pytest.mark.parametrize("names", [
    "znver1 zen", "znver2 zen2", "icelake_server icelake icelake-server", "bdver2 piledriver",
    "skylake_avx512 skylake-avx512", "x86_64_v3 x86-64-v3", "x86_64 x86-64", "amdfam10 k10",
    "armv8.2_a armv8.2a armv8.2-a", "armv9_a armv9.0a",
])
def test_a_cpu_has_one_name(site, names):
    write_program(site.path / "bin/gcc", "echo 98.1.0")
    on_path(site, site.path / "bin")
    names = names.split()
    site.recipe("a", languages=["c"], variants={
        "tuned": [{"default": False}, {"default": True, "when": f"target={names[-1]}"}]})
    nodes = [site.nodes("a", f"target={name}")["a"] for name in names]
    assert {(n["target"], n["variants"]["tuned"]) for n in nodes} == {(names[0], True)}
    assert len({n["hash"] for n in nodes}) == 1


VENDORS = {
    "oneapi@2025.3.2": {
        "icx icpx clang": "Intel(R) oneAPI DPC++/C++ Compiler 2025.3.2 (2025.3.2.20260112)",
        "ifx": "ifx (IFX) 2025.3.2 20260112"},
    "aocc@5.0.0": {
        "clang clang++ flang": "AMD clang version 17.0.6 (CLANG: AOCC_5.0.0-Build#1377)"},
    "aocc@3.1.0": {
        "clang clang++ flang": "AMD clang version 12.0.0 (CLANG: AOCC_3_1_0-Build#126)"},
    "nvhpc@24.11": {
        name: f"\n{name} 24.11-0 64-bit target on x86-64 Linux -tp znver3"
        for name in ("nvc", "nvc++", "nvfortran")},
    "cce@16.0.1": {
        "cc CC clang": "Cray clang version 16.0.1  (6d48243)\nThread model: posix",
        "ftn": "Cray Fortran : Version 16.0.1"},
    "cce@15.0.1": {
        "craycc crayCC": "Cray clang version 15.0.1  (66f7391)",
        "crayftn": "Cray Fortran : Version 15.0.1"},
}


def vendor(site, spec, guard=""):
    """Stand-ins that print the maker's banner, alone on PATH."""
    for names, banner in VENDORS[spec].items():
        for name in names.split():
            write_program(site.path / "vendor/bin" / name,
                          f'{guard}\ncase "$*" in *nonsense*) exit 1;; esac; echo "{banner}"')
    site.env["PATH"] = str(site.path / "vendor/bin")
    site.recipe("a", languages=["c", "fortran"])


@pytest.mark.parametrize("spec", VENDORS)
def test_each_makers_compiler_is_taken_for_itself_alone(site, spec):
    vendor(site, spec)
    assert compilers(site) == {spec: "c cxx fortran"}


def test_a_clang_under_gccs_name_is_no_gcc(site):
    write_program(site.path / "bin/gcc",
                  'case $1 in --version) echo clang version 14.0.6;; *) echo 14.0.6;; esac')
    site.env["PATH"] = str(site.path / "bin")
    assert compilers(site) == {}


def test_intels_fortran_is_found_without_its_c(site):
    write_program(site.path / "bin/ifx", "echo 'ifx (IFX) 2026.2.0 20261001'")
    site.env["PATH"] = str(site.path / "bin")
    assert compilers(site) == {"oneapi@2026.2.0": "fortran"}


@needs_x86
@pytest.mark.parametrize("spec, target, c, fortran", [
    ("oneapi@2025.3.2", "x86_64", "", ""),
    ("oneapi@2025.3.2", "icelake", "-march=icelake-server", "-march=icelake-server"),
    ("aocc@5.0.0", "zen4", "-march=znver4", "-march=znver4"),
    ("nvhpc@24.11", "x86_64", "-tp=px", "-tp=px"),
    ("nvhpc@24.11", "x86_64_v3", "-tp=x86-64-v3", "-tp=x86-64-v3"),
    ("nvhpc@24.11", "skylake", "-tp=haswell", "-tp=haswell"),
    ("nvhpc@24.11", "znver3", "-tp=zen3", "-tp=zen3"),
    ("cce@16.0.1", "x86_64", "-march=x86-64", "-hcpu=x86-64"),
    ("cce@16.0.1", "zen3", "-march=znver3", "-hcpu=x86-milan"),
])
def test_each_maker_has_its_own_flags_for_a_target(site, spec, target, c, fortran):
    vendor(site, spec)
    env = site.json("install", "--dry-run", "a", f"target={target}")["plans"][0]["env"]
    assert (env["CFLAGS"], env["FFLAGS"]) == (f"-O2 {c}".strip(), f"-O2 {fortran}".strip())
    assert "does not know the target `nonsense`" in site.fails(2, "spec", "a", "target=nonsense")


def test_crays_drivers_follow_the_loaded_environment(site):
    vendor(site, "cce@16.0.1", '[ "$PE_ENV" = CRAY ] || { echo "gcc (GCC) 13.3.1"; exit; }')
    (site.path / "vendor/bin/clang").unlink()
    site.env.update(PE_ENV="GNU", CRAYPE_LINK_TYPE="dynamic")
    let_clock_tick()
    assert compilers(site) == {}
    site.env["PE_ENV"] = "CRAY"
    env = site.json("build-env", "a")
    assert (env["PE_ENV"], env["CRAYPE_LINK_TYPE"]) == ("CRAY", "dynamic")


def test_a_targets_flag_takes_no_other_name(site):
    site.recipe("a", detect={"programs": ["a"], "version": {"run": "a"},
                             "targets": [{"flags": "-march=${target}"}]})
    assert "may hold `${cpu}` once" in site.fails(2, "spec", "a")


def test_a_built_compiler_has_to_be_the_version_of_its_record(site):
    (site.repo / "repo.yaml").write_text("compilers: [toy]")
    site.recipe("toy", versions=["7.1", "7.2"], languages=[], build=script(
        r'''cd "$PREFIX"; mkdir bin; printf '#!/bin/sh\necho %s' $HPCPKG_VERSION > bin/toycc
        printf '#!/bin/sh\necho 7.1' > bin/toyfc; chmod +x bin/*'''), detect={
        "programs": "toycc", "compilers": {"c": "toycc", "fortran": "toyfc"},
        "version": {"run": "toycc", "match": "[0-9.]+"}})
    assert "bin/toyfc says that it is version 7.1" in site.fails(1, "install", "toy@7.2")
    site.assert_absent("toy")
    assert site.built("toy@7.1") == ["toy"]
