"""A preference of the configuration that cannot be met gives way to the next."""

import pytest

from support import SYSTEM_PATH, write_program
from support.skips import needs_x86

pytestmark = needs_x86


def gcc(site, version, lacks="nothing"):
    """The system's compiler under another version. The one made last is the default."""
    program = site.path / version / "bin/gcc"
    write_program(program, f'case "$*" in -dump*version) echo {version}; exit;;\n'
                  f'*-march={lacks}*) exit 1;; esac\nexec /usr/bin/gcc "$@"')
    site.env["PATH"] = f"{program.parent}:{site.env.get('PATH', SYSTEM_PATH)}"


@pytest.fixture
def app(site):
    site.recipe("lib", languages=["c"])
    site.recipe("app", languages=["c"], depends=["lib"])
    gcc(site, "7.1.0", lacks="nehalem")
    return site


def built_as(site, *spec):
    return {name: (node["compiler"]["version"], node["target"])
            for name, node in site.nodes(*spec).items()}


@pytest.mark.parametrize("owner", ["all", "app"])
@pytest.mark.parametrize("unmet", [
    "target=nehalem", "target=bdver1", "target=aarch64", "target=neoverse_v1", "target=nosuch",
    "target=nehalem:", "%gcc@99", "%nosuch", "%fortran=nosuch", "os=nosuch", "@99", "^lib@99"])
def test_the_next_preference_is_taken(app, owner, unmet):
    """The default compiler lacks nehalem, though the system's knows it; no CPU of today has XOP."""
    app.configure(packages={owner: {"prefer": [unmet, "target=core2"]}})
    assert built_as(app, "app") == {"app": ("7.1.0", "core2"), "lib": ("7.1.0", "core2")}
    never_applies = unmet in ("target=nosuch", "%nosuch", "%fortran=nosuch", "^lib@99") or (
        (owner, unmet) == ("app", "@99"))
    assert ("config.yaml:1" in app.run("spec", "app").stderr) == never_applies


def test_a_compiler_that_knows_the_target_gets_it(app):
    gcc(app, "8.1.0")
    gcc(app, "9.1.0", lacks="nehalem")
    app.configure(packages={"all": {"prefer": ["target=nehalem", "%gcc@8"]}})
    assert built_as(app, "app")["lib"] == ("8.1.0", "nehalem")
    app.configure(packages={"app": {"prefer": "target=nehalem"}, "lib": {"require": "%gcc@7"}})
    assert built_as(app, "app%gcc@8") == {"app": ("8.1.0", "nehalem"), "lib": ("7.1.0", "x86_64")}


def test_what_is_insisted_on_still_fails_or_is_for_other_machines(app):
    error = "gcc@7.1.0 does not know the target `nehalem`"
    app.configure(packages={"all": {"prefer": "target=nehalem"}})
    assert error in app.fails(2, "spec", "app target=nehalem")
    app.configure(packages={"all": {"require": "target=nehalem", "prefer": "target=nehalem"}})
    assert error in app.fails(2, "spec", "app")
    app.configure(packages={"all": {"require": "target=bdver1"}})
    assert built_as(app, "app")["app"] == ("7.1.0", "bdver1")


def test_a_lock_keeps_a_preferred_target_that_this_cpu_lacks(app):
    stack = app.path / "stack.yaml"
    stack.write_text("specs: [app]")
    app.configure(packages={"all": {"require": "target=bdver1"}})
    app.run("lock", "-f", stack)
    app.configure(packages={"all": {"prefer": "target=bdver1"}})
    assert app.run("lock", "-f", stack).stdout == ""
    assert built_as(app, "-f", stack, "--locked")["app"] == ("7.1.0", "bdver1")
    assert built_as(app, "app")["app"] == ("7.1.0", "x86_64")
