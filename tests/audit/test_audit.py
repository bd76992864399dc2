"""The audit of symbols and their versions. Each verdict is held against the real loader's."""

import json
import shutil
import subprocess

import pytest

from support import script
from support.caches import Cache

F = "int f(void) { return 0; }"
G = "int g(void) { return 0; }"
CALLS_F = "int f(void); int g(void) { return f(); }"
MAIN = "int f(void); int main(void) { return f(); }"
MAIN_G = "int g(void); int main(void) { return g(); }"
RPATH, RUNPATH = "-Wl,--disable-new-dtags,-rpath,", "-Wl,--enable-new-dtags,-rpath,"
BIN = '"$PREFIX/app"'


def cc(code, out, flags=""):
    """It links exactly as it is told, since hpcpkg's `ld` is kept out of it."""
    return (f"mkdir -p $(dirname {out}); echo '{code}' | "
            f"COMPILER_PATH=/usr/bin /usr/bin/gcc -xc -o {out} - -xnone {flags}")


def so(code, out, flags="", versions=None):
    name = out.strip('"').split("/")[-1]
    made = f"echo '{versions}' > map; " if versions else ""
    flags += " -Wl,--version-script=map" if versions else ""
    return made + cc(code, out, f"-shared -fPIC -Wl,-soname,{name} {flags}")


class Host:
    """A folder of libraries that are no package's, as a compiler's or the system's are."""

    def __init__(self, site):
        self.dir = site.path / "host"
        self.dir.mkdir()
        self.flags = f"-L{self.dir} {RPATH}{self.dir}"

    def sh(self, *lines):
        subprocess.run(["sh", "-ec", "\n".join(lines)], cwd=self.dir, check=True)


@pytest.fixture
def host(site):
    return Host(site)


def runs(program):
    return subprocess.run([program], env={"LD_BIND_NOW": "1"}, capture_output=True).returncode == 0


def verify(site, status):
    result = site.run("verify", status=status)
    return result.stdout + result.stderr


def versioned(*marks):
    """A library whose f has these versions; `@@` marks the default one."""
    code = "".join(f'int f{i}(void) {{ return 0; }} __asm__(".symver f{i}, f{mark}");'
                   for i, mark in enumerate(marks))
    return so(code, "libf.so", versions="V1 {}; V2 {}; V3 {};")


PLAIN = so(F, "libf.so")
WITH_LIBC = "-Wl,--no-as-needed -lc"
CHANGES = {
    "symbol gone": (PLAIN, so(G, "libf.so"), "app needs the symbol f, which is not in"),
    "symbol made local": (PLAIN, so(F, "libf.so", "-fvisibility=hidden"), "the symbol f,"),
    "symbol made weak": (PLAIN, so("__attribute__((weak)) " + F, "libf.so"), None),
    "symbol moved below": (PLAIN, so(F, "libh.so") + "; " + so(
        G, "libf.so", "-L. -Wl,--no-as-needed -lh"), None),
    "old hash table": (PLAIN, so(F, "libf.so", "-Wl,--hash-style=sysv"), None),
    "gone from old hash table": (PLAIN, so(G, "libf.so", "-Wl,--hash-style=sysv"), "the symbol f,"),
    "version gone": (versioned("@@V2"), so(F, "libf.so", versions="V1 { f; };"),
                     "app needs version V2 of libf.so, which"),
    "version left the symbol": (versioned("@@V2"), versioned("@@V3"), "the symbol f@V2,"),
    "version no longer default": (versioned("@@V2"), versioned("@V2", "@@V3"), None),
    "versions dropped": (versioned("@@V2"), so(
        "int getpid(void); int f(void) { return !getpid(); }", "libf.so", WITH_LIBC), None),
    "versions added": (PLAIN, versioned("@@V3"), None),
    "only a hidden version": (PLAIN, versioned("@V3"), "the symbol f,"),
    "only the oldest version": (PLAIN, versioned("@V1"), None),
    "library cut short": (PLAIN, "truncate -s 100 libf.so", "the symbol f,"),
    "needs what is gone": (PLAIN, "; ".join([so(G, "libh.so"), so(
        F, "libf.so", "-L. -Wl,--no-as-needed -lh"), "rm libh.so"]),
        "libf.so, which needs libh.so, which is not found"),
    "underlinked below": (PLAIN, so("int h(void); int f(void) { return h(); }", "libf.so"),
                          "libf.so, which needs the symbol h,"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_verify_agrees_with_the_loader_when_a_library_changes(site, host, change):
    before, after, fault = CHANGES[change]
    host.sh(before)
    site.recipe("a", build=script(cc(MAIN, BIN, f"{host.flags} -lf")))
    site.run("install", "a")
    host.sh(after)
    assert runs(site.prefix("a") / "app") == (fault is None)
    assert (fault or "") in verify(site, 1 if fault else 0)


@pytest.mark.parametrize("code, flags, fault", [
    ("extern int x; int main(void) { return x; }", "-fno-pie -no-pie", "the symbol x,"),
    ("extern __thread int t; int main(void) { return t; }", "", "the symbol t,"),
    ("__attribute__((weak)) int f(void); int main(void) { return f ? f() : 0; }", "", None),
    ("int main(void) {}", "-Wl,-u,f", None),
], ids=["copied data", "thread's data", "weak", "never used"])
def test_only_what_the_loader_looks_for_is_needed(site, host, code, flags, fault):
    host.sh(so(f"int x; __thread int t; {F}", "libf.so"))
    site.recipe("a", build=script(
        cc(code, BIN, f"{flags} {host.flags} -Wl,--no-as-needed -lf"),
        # The loader needs no section headers, so their place and their number are wiped out.
        f"for at in 40 41 42 43 60 61 62 63; do printf '\\0' | dd of={BIN} bs=1 seek=$at "
        "conv=notrunc; done"))
    site.run("install", "a")
    host.sh(so(G, "libf.so"))
    assert runs(site.prefix("a") / "app") == (fault is None)
    assert (fault or "") in verify(site, 1 if fault else 0)


@pytest.mark.parametrize("program, library, works", [
    (RPATH, "", True), (RUNPATH, "", False), (RPATH, RUNPATH + "/nowhere", False),
], ids=["inherited", "not inherited", "switched off"])
def test_an_rpath_reaches_down_and_a_runpath_does_not(site, host, program, library, works):
    host.sh(so(F, "libf.so"), so(CALLS_F, "libg.so", f"-L. -lf {library}"))
    flags = f"-L{host.dir} -Wl,-rpath-link,{host.dir} {program}{host.dir} -lg"
    host.sh(cc(MAIN_G, "app", flags))
    assert runs(host.dir / "app") == works
    site.recipe("a", build=script(cc(MAIN_G, BIN, flags)))
    error = site.fails(0 if works else 1, "install", "a")
    assert ("libg.so, which needs libf.so, which is not found" in error) != works


@pytest.mark.parametrize("folder, kind, status", [
    ("private", RPATH, 0), ("private", RUNPATH, 1), ("lib", RPATH, 1)])
def test_only_a_private_library_may_lean_on_its_programs_rpath(site, folder, kind, status):
    place = f'"$PREFIX/{folder}"'
    site.recipe("a", build=script(
        so(F, f"{place}/libf.so"), so(CALLS_F, f"{place}/libg.so", f"-L{place} -lf"),
        cc(MAIN_G, BIN, f"-L{place} -Wl,-rpath-link,{place} {kind}{place} -lg")))
    error = site.fails(status, "install", "a")
    assert "libg.so needs libf.so, which is not found" in error if status else runs(
        site.prefix("a") / "app")


def test_the_hosts_older_runtime_fails_the_build_and_the_restore(site, host):
    host.sh(so(F, "libm.so.6", versions="NEW_9 { f; };"))
    site.recipe("a", build=script(cc(MAIN, BIN, f"{host.dir}/libm.so.6")))
    error = site.fails(1, "install", "a")
    assert "app needs version NEW_9 of libm.so.6, which /" in error and "RPATH" in error
    site.recipe("a", build=script(cc(MAIN, BIN, f"{host.flags} {host.dir}/libm.so.6")))
    cache = Cache(site)
    cache.push("a")
    shutil.rmtree(host.dir)
    cache.deploy()
    assert "version NEW_9 of libm.so.6" in site.fails(1, "install", "--cache-only", "a")
    site.assert_absent("a")


def test_a_program_needs_its_interpreter(site):
    site.recipe("a", build=script(cc("int main(void) {}", BIN, "-Wl,-dynamic-linker,/no/ld.so")))
    assert "app needs /no/ld.so, which is not found" in site.fails(1, "install", "a")


def test_static_programs_and_files_of_debugging_information_pass(site):
    site.recipe("a", build=script(
        cc("int main(void) {}", BIN, "-g"), f"objcopy --only-keep-debug {BIN} {BIN}.debug",
        cc("void _start(void) {}", '"$PREFIX/static"', "-static -nostdlib")))
    assert site.built("a") == ["a"]


PLUGIN = so(CALLS_F, '"$PREFIX/lib/a/plugin.so"')
HOSTING = cc(F + " int main(void) {}", '"$PREFIX/bin/host"', "-rdynamic")


@pytest.mark.parametrize("plugins, status", [
    ([], 1), (["lib/b/*.so"], 1), (["lib/a/*.so"], 0), (["**/plugin.so"], 0), (["lib/a"], 0)])
def test_a_recipe_exempts_a_plugin(site, plugins, status):
    site.recipe("a", build=script(PLUGIN), audit={"plugins": plugins})
    error = site.fails(status, "install", "a")
    assert ("lib/a/plugin.so needs the symbol f," in error and "plugins" in error) == bool(status)
    verify(site, 0)


def test_a_plugin_still_needs_the_versions_that_it_was_linked_with(site, host):
    host.sh(versioned("@@V2"))
    site.recipe("a", build=script(f"{PLUGIN} {host.flags} -lf"), audit={"plugins": ["lib/a/*"]})
    site.run("install", "a")
    host.sh(versioned("@@V3"))
    assert "plugin.so needs the symbol f@V2," in verify(site, 1)


def test_a_library_needs_no_exemption_if_its_host_is_in_sight(site, host):
    site.recipe("own", build=script(PLUGIN, HOSTING))
    site.recipe("sibling", build=script(PLUGIN, so(F, '"$PREFIX/lib/libf.so"')))
    site.recipe("dep", build=script(HOSTING))
    site.recipe("guest", depends=[{"spec": "dep", "type": "run"}], build=script(PLUGIN))
    host.sh(HOSTING.replace("$PREFIX", "."))
    site.configure(packages={"ext": {"externals": [{"spec": "ext@1", "prefix": "host"}]}})
    site.recipe("ext")
    site.recipe("visitor", depends=["ext"], build=script(PLUGIN))
    site.run("install", "own", "sibling", "guest", "visitor")
    site.recipe("late", depends=[{"spec": "dep", "type": "build"}], build=script(PLUGIN))
    assert "the symbol f," in site.fails(1, "install", "late")


def test_a_plugin_may_get_its_runtime_from_the_program_that_loads_it(site, host):
    host.sh(so(F, "libm.so.6", versions="NEW_9 { f; };"))
    plugin = f"{PLUGIN} {host.dir}/libm.so.6"
    site.recipe("a", build=script(plugin))
    assert "version NEW_9" in site.fails(1, "install", "a")
    site.recipe("a", build=script(plugin, cc(MAIN, BIN, f"{host.flags} {host.dir}/libm.so.6")))
    assert site.built("a") == ["a"]


def test_a_drivers_library_may_be_absent_or_a_stub_for_dependents_too(site, host):
    site.recipe("dep", audit={"loaded_at_run_time": ["libdriver.so*"]}, build=script(
        so(F, "libdriver.so"),
        so(CALLS_F, '"$PREFIX/lib/libg.so"', f"-L. {RPATH}{host.dir} -ldriver")))
    site.recipe("a", depends=["dep"], build=script(
        cc(MAIN_G, BIN, "$LDFLAGS -lg -Wl,--allow-shlib-undefined")))
    site.run("install", "a")
    shutil.rmtree(site.repo / "dep")
    verify(site, 0)
    host.sh(so("int other;", "libdriver.so"))
    verify(site, 0)


def test_an_externals_libraries_may_rely_on_its_declared_library_path(site, host):
    host.sh(so(F, "more/libf.so"), so(CALLS_F, "lib/libg.so", "-Lmore -lf"))
    site.recipe("ext")
    site.recipe("a", depends=["ext"], build=script(
        cc(MAIN_G, BIN, f"$LDFLAGS -lg -Wl,-rpath-link,{host.dir}/more")))
    env = [{"prepend": "LD_LIBRARY_PATH", "value": str(host.dir / "more")}]
    for more, status in (({}, 1), ({"env": env}, 0)):
        site.configure(
            packages={"ext": {"externals": [{"spec": "ext@1", "prefix": "host", **more}]}})
        assert ("needs libf.so" in site.fails(status, "install", "a")) == bool(status)


def test_the_plugins_of_an_earlier_release_verify_and_restore(site, host):
    """Its manifest says that it is one, and its recipe could not name them."""
    host.sh(PLAIN)
    site.recipe("a", build=script(f"{PLUGIN} {host.flags} -lf"))
    cache = Cache(site)
    site.run("install", "a")
    host.sh(so(G, "libf.so"))
    assert "plugin.so needs the symbol f," in verify(site, 1)
    path = site.prefix("a") / ".hpcpkg/manifest.json"
    path.write_text(json.dumps({"format": 1, "files": json.loads(path.read_text())["files"]}))
    verify(site, 0)
    cache.push("a")
    cache.deploy()
    site.run("install", "--cache-only", "a")
    verify(site, 0)


@pytest.mark.parametrize("folder", ["bin", "lib64", "include", "lib/pkgconfig", "share/man/man1"])
def test_a_file_in_the_place_of_a_usual_folder_is_refused(site, folder):
    site.recipe("p", build=script(f"install -D /bin/sh $PREFIX/{folder}"))
    assert f'{{mkdir: "${{prefix}}/{folder}"}}' in site.fails(1, "install", "p")
    site.assert_absent("p")
