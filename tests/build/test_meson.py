"""Builds with Meson."""

import shutil
import subprocess

import pytest

from support import library

pytestmark = pytest.mark.skipif(not shutil.which("meson"), reason="meson is not installed")

FILES = {
    "meson.build": """project('p', 'c')
assert(get_option('fast') and get_option('gui').disabled() and get_option('mode') == 'b')
f = meson.get_compiler('c').find_library('f')
own = shared_library('own', 'own.c', dependencies: f, install: true)
test('runs', executable('p', 'p.c', link_with: own, install: true))
""",
    "meson_options.txt": """option('fast', type: 'boolean', value: false)
option('gui', type: 'feature', value: 'enabled')
option('mode', type: 'combo', choices: ['a', 'b'])
""",
    "own.c": "int f(void); int own(void) { return f(); }",
    "p.c": "#include <math.h>\nint own(void);\n"
           "int main(int n) { return own() + cbrt(n) != WANTED; }",
}


def test_options_flags_and_rpaths_reach_the_install(site):
    library(site)
    site.package(
        "p", FILES, languages=["c"], depends=["dep"],
        variants={"fast": {"default": True}, "gui": {},
                  "mode": {"values": ["a", "b"], "default": "b"}},
        build={"system": "meson",
               "args": [{"define": "fast"}, {"with": "gui"}, {"define": "mode"}]})
    site.run("install", "--test", "-j3", "p", "cppflags=-DWANTED=2", "cflags=-O1", "ldlibs=-lm")
    assert subprocess.run([site.prefix("p") / "bin/p"], env={}).returncode == 0
    assert "1/1 runs" in site.run("log", "p").stdout
