"""Ordinary calls of a compiler keep working behind the wrappers."""

import os

import pytest

from support import library, script
from support.skips import NOT_X86

FILES = {
    "m.c": "int main(void) { return 0; }\n",
    "h.h": "int f(void);\n",
    "k.c": "/* the main (inner) loop */\nint k(void) { return 1; }\n"
           "#ifdef SELFTEST\nint main(void) { return 0; }\n#endif\n",
    "Makefile": "CC = pgcc\nall:\n\t$(CC) m.c -o $(PREFIX)/p\n",
}
LINK = '$CC m.c $LDFLAGS -o "$PREFIX/p"'
CALLS = {
    "a tool without LDFLAGS": ("ldlibs=-lf", script("$CC m.c -o gen && ./gen", LINK)),
    "a precompiled header": ("ldflags=-Wl,-z,now", script("$CC h.h -o h.h.gch", LINK)),
    "a link under -Werror": ("cflags=-Wa,--noexecstack %clang", script(
        "$CC -c m.c", '$CC -Werror m.o -o "$PREFIX/p"')),
    "preprocessing": ("cflags=-g3", script("[ $($CC -E -P -xc h.h | wc -l) = 1 ]", LINK)),
    "clang as a tool": ("", script("clang -Xclang -ast-dump -fsyntax-only m.c", LINK)),
    "a kernel that mentions main": ("cflags=-O1", script(
        "$CC -mavx2 -c k.c", '$CC m.c k.o -o "$PREFIX/p"')),
    "a launcher": ("cflags=-O1", script(LINK, env=[{"set": "CC", "value": "env ${compiler.cc}"}])),
    "an edited Makefile": ("cflags=-O1", {"system": "script", "steps": [
        {"edit": "Makefile", "match": "^CC = .*", "replace": "CC = ${compiler.cc}"},
        {"run": "make"}]}),
}


@pytest.mark.parametrize("name", CALLS)
def test_an_ordinary_call_builds(site, name):
    request, build = CALLS[name]
    if "-mavx2" in str(build) and os.uname().machine != "x86_64":
        pytest.skip(NOT_X86)
    library(site)
    site.package("p", FILES, languages=["c"], depends=["dep"], build=build)
    assert site.built(f"p {request}") == ["dep", "p"]
    assert (site.prefix("p") / "p").read_bytes().startswith(b"\x7fELF")
