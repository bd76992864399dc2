"""Roots and file names that strain kernels and tools."""

import shutil
import subprocess

import pytest

from support import USER, library, script
from support.skips import needs_namespaces

INTERPRETERS = {
    "sh": ("-u", 'printf "%s|" "$-" "${0##*/}" "$@"', "u|sh|a b||*|"),
    "perl": ("-w", 'print join("|", $^W, __LINE__, @ARGV)', "1|2|a b||*"),
    "python3": ("", "import sys; print(*sys.argv[1:], sys.stdin.read(), sep='|', end='')",
                "a b||*|input"),
}


@pytest.mark.parametrize("name", INTERPRETERS)
def test_scripts_run_under_a_root_of_300_characters(site, name):
    argument, body, expected = INTERPRETERS[name]
    site.root = site.path / ("r" * 150) / ("é" * 75)
    site.recipe("tool", build=script(f'ln -s "$(command -v {name})" "$PREFIX/{name}"'))
    site.package("a", {"body": body}, depends=["tool"], build=script(
        f'{{ echo "#! $HPCPKG_DEP_TOOL/{name}  {argument} "; cat body; }} > "$PREFIX/{name}"',
        f'cd "$PREFIX"; chmod 555 {name}; ln {name} again'))
    site.run("install", "a")
    program = site.prefix("a") / name
    result = subprocess.run([program, "a b", "", "*"], env={}, input=b"input", capture_output=True)
    assert (result.returncode, result.stdout.decode(), result.stderr) == (0, expected, b"")
    assert program.stat().st_mode & 0o777 == 0o555 and program.stat().st_nlink == 2
    site.run("verify")


def test_a_compiled_package_works_under_an_accented_root(site):
    site.root = site.path / "Grün-über-été"
    library(site)
    site.package("a", {"café.txt": "x"}, depends=["dep"], build=script(
        'cp caf* "$PREFIX"; mkdir "$PREFIX/bin"', USER.format('"$PREFIX/bin/app"', "$LDFLAGS -lf")))
    site.run("install", "a")
    assert (site.prefix("a") / "café.txt").exists()
    assert site.shell("module load a; app && echo ran") == "ran\n"
    site.run("verify")


@needs_namespaces("-m")
def test_cmake_keeps_etc_and_var_in_a_prefix_under_opt(site):
    site.package("a", {"file": "", "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.10)
        project(a NONE)
        include(GNUInstallDirs)
        foreach(kind SYSCONFDIR LOCALSTATEDIR RUNSTATEDIR)
            install(FILES file DESTINATION "${CMAKE_INSTALL_FULL_${kind}}")
            install(FILES file DESTINATION "${CMAKE_INSTALL_${kind}}/plain")
        endforeach()"""}, build={"system": "cmake"})
    opt = site.path / "opt"
    opt.mkdir()
    site.root = "/opt/hpcpkg"
    site.program = ["unshare", "-rm", "sh", "-ec", f'mount --bind {opt} /opt; exec "$@"', "sh",
                    shutil.copy(site.program[0], site.path)]
    site.run("install", "a")
    [prefix] = opt.glob("hpcpkg/opt/a-*")
    assert {str(path.parent.relative_to(prefix)) for path in prefix.glob("[ev]*/**/file")} == {
        "etc", "etc/plain", "var", "var/plain", "var/run", "var/run/plain"}
