"""What the set-up scripts mirror, and what they ask of stand-ins for RHEL's dnf and rpm."""

import shlex
import shutil
import subprocess

import pytest

from support import TOP, write_program


def dnf_words(folder, provided="", repos=(), **env):
    """The words that dnf gets when the build tools are installed."""
    write_program(folder / "rpm", f'[ "$3" = "{provided}" ]')
    write_program(folder / "sudo", 'exec "$@"')
    listing = "".join(f"{repo} Its name\n" for repo in repos)
    write_program(folder / "dnf", f'[ "$1" != repolist ] || printf "{listing}"\n'
                                  '[ "$1" != install ] || echo "$@"')
    for name in ("awk", "dirname", "id"):
        (folder / name).symlink_to(shutil.which(name))
    script = f"set -euo pipefail; . {TOP}/scripts/common.sh; install_system_packages tools"
    return subprocess.run([shutil.which("bash"), "-c", script], check=True, text=True,
                          env={"PATH": str(folder), "HOME": str(folder), **env},
                          stdout=subprocess.PIPE).stdout.split()


@pytest.mark.parametrize("host, installed", [
    ({}, True), ({"provided": "environment(modules)"}, False), ({"MODULESHOME": "/sw/lmod"}, False),
])
def test_a_sites_module_system_is_left_alone(tmp_path, host, installed):
    words = dnf_words(tmp_path, **host)
    assert "cmake" in words and ("environment-modules" in words) == installed


def test_the_repository_of_development_packages_is_turned_on(tmp_path):
    wanted = ["crb", "PowerTools", "codeready-builder-for-rhel-9-x86_64-rpms",
              "codeready-builder-for-rhel-9-rhui-rpms", "ol9_codeready_builder"]
    others = ["crb-debug", "plus", "codeready-builder-for-rhel-9-x86_64-source-rpms",
              "codeready-builder-for-rhel-9-x86_64-eus-rpms"]
    words = dnf_words(tmp_path, repos=wanted + others)
    assert [w.split("=")[1] for w in words if w.startswith("--enablerepo")] == wanted
    assert "--setopt=strict=0" in words


def test_a_tag_that_upstream_cannot_resolve_gets_every_source_mirrored(site, tmp_path):
    site.recipe("app", depends=["lib"])
    site.recipe("lib")
    site.recipe("tagged", git=f"file://{tmp_path}/gone", versions=[{"version": "1", "tag": "v1"}])
    write_program(tmp_path / "hpcpkg", f'exec {shlex.join(site.argv())} "$@"')

    def mirrored(spec):
        script = (f"set -euo pipefail; . {TOP}/scripts/common.sh; hpcpkg={tmp_path}/hpcpkg; "
                  f"recipes_to_mirror {spec}")
        return subprocess.run(["bash", "-c", script], check=True, text=True, env=site.env,
                              stdout=subprocess.PIPE).stdout.split()

    assert mirrored("app") == ["app", "lib"]
    assert mirrored("misspelt") == []
    assert {"ucx", "perftest"} < set(mirrored("tagged"))
