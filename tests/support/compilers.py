"""Stand-ins for compilers: one that is built in the store, and some on the host."""

import subprocess

import pytest

from support import SYSTEM_PATH, script, write_program

# A compiler that marks what it compiles, and links it with a runtime library of its own.
MAKE_COMPILER = r"""
mkdir "$PREFIX/bin" "$PREFIX/lib"
echo "const char *runtime(void) { return \"runtime $HPCPKG_VERSION\"; }" |
    $CC -xc -shared -fPIC -Wl,-soname,libtoy.so -o "$PREFIX/lib/libtoy.so" -
cat >"$PREFIX/bin/toycc" <<END
#!/bin/sh
[ "\$1" != --toy ] || exec echo $HPCPKG_VERSION
exec /usr/bin/gcc -DTOY='"$HPCPKG_VERSION"' "\$@" -L$PREFIX/lib -Wl,-rpath,$PREFIX/lib -ltoy
END
chmod +x "$PREFIX/bin/toycc"
"""
MAKE_APP = r"""
mkdir "$PREFIX/bin"
cat >m.c <<END
int printf(const char *, ...);
const char *runtime(void);
#ifdef TOY
int main(void) { printf("toy %s, %s", TOY, runtime()); }
#else
int main(void) { printf("host"); }
#endif
END
$CC m.c -o "$PREFIX/bin/app" $LDFLAGS
"""


@pytest.fixture
def toy(site):
    """The compiler and the app need different versions of `base`."""
    (site.repo / "repo.yaml").write_text("compilers: [gcc, toy]\n")
    site.recipe("base", versions=["1", "2"], languages=["c"])
    site.recipe("toy", versions=["7.1", "8.0"], languages=["c"], depends=["base@1"],
                variants={"fast": {"default": False}}, build=script(MAKE_COMPILER),
                detect={"programs": ["toycc"], "compilers": {"c": "toycc"},
                        "version": {"run": ["toycc", "--toy"], "match": "[0-9.]+"}})
    site.recipe("app", languages=["c"], depends=["base@2"], build=script(MAKE_APP))
    return site


def output(site, spec="app"):
    program = site.prefix(spec) / "bin/app"
    return subprocess.run([program], env={}, check=True, capture_output=True, text=True).stdout


def on_host(site, version):
    write_program(site.path / "host/bin/toycc",
                  f'[ "$1" != --toy ] || exec echo {version}\nexec /usr/bin/gcc "$@"')
    site.env["PATH"] += f":{site.path}/host/bin"


def site_gcc(site, version, name="gcc", flags="", folder=None):
    """The system's compiler under another version, which what it compiles knows as RELEASE."""
    program = site.path / (folder or version) / "bin" / name
    write_program(program, f"case $1 in -dump*version) echo {version}; exit;; esac\n"
                  f"exec /usr/bin/{name.split('-')[0]} -DRELEASE='\"{version}\"' {flags} \"$@\"")
    return program


def on_path(site, *folders):
    site.env["PATH"] = ":".join([*map(str, folders), SYSTEM_PATH])
