"""`--help` and the man pages. Every example in them is run."""

import gzip
import json
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from support import HPCPKG, Site, script, tarball, write_program
from support.machine import Machine, request_in

REFERENCE = subprocess.check_output([HPCPKG, "help", "--markdown"], text=True)
EXAMPLES = re.findall(r"^    hpcpkg (.+)", REFERENCE, re.M)


def test_every_command_has_help_and_a_man_page(site):
    overview = site.run("--help").stdout
    site.run("help", "--man", site.path / "man1")

    def man(page):
        result = subprocess.run(["man", "--warnings", "-M", site.path, page], capture_output=True,
                                env={**site.env, "MANWIDTH": "80", "LANG": "C.UTF-8"}, text=True)
        assert result.returncode == 0 and result.stderr == ""
        return result.stdout

    main = man("hpcpkg")
    assert "~cuda" in main and "^rdma-core" in main and "--root DIR" in main
    assert "install -j 16 ucx@1.18 cflags='-O2 -g'" in man("hpcpkg-install")
    assert re.search(r"COMMANDS\n +Daily use\n +install\n", main)
    names = re.findall(r"^### (.+)", REFERENCE, re.M)
    assert "cache push" in names
    for name in names:
        text, page = site.run(*name.split(), "--help").stdout, "hpcpkg-" + name.replace(" ", "-")
        assert f"  {name} " in overview and f"\n  hpcpkg {name}" in text
        assert max(map(len, (text + overview).splitlines())) < 80
        assert f"{page}(1)" in main and (site.path / f"man1/{page}.1").exists()


def test_the_commands_are_in_groups_with_the_daily_ones_first(site):
    groups = re.findall(r"^(\w.*):\n  (\w+)", site.run("--help").stdout, re.M)
    assert groups[0] == ("Daily use", "install") and ("Stacks", "lock") in groups
    assert groups == re.findall(r"^## (.+)\n\n### (\w+)", REFERENCE, re.M)


@pytest.mark.parametrize("example", filter(request_in, EXAMPLES))
def test_an_examples_request_resolves_on_the_shipped_recipes(tmp_path, example):
    """The host has no GPU, as most have none."""
    machine, words = Machine(tmp_path), shlex.split(example)
    machine.has("rdma-core@56.0")
    if words[0] not in ("spec", "why", "graph", "diff", "info", "lint", "external", "complete"):
        words = ["spec", *request_in(example)]
    done = machine.run(*words)
    assert done.returncode == 0, done.stderr


def write_recipes(site, *pmix):
    """Stand-ins for the packages that the examples name."""
    def recipe(name, *versions, **keys):
        sources = [site.source(name, tarball({name: v}, mode="w"), version=v) for v in versions]
        site.recipe(name, versions=sources,
                    checks=[{"file": "bin"}], tests=[{"name": "runs", "run": "true"}], **keys,
                    build=script('mkdir "$PREFIX/bin"', f'echo "#!/bin/sh" >"$PREFIX/bin/{name}"',
                                 'chmod +x "$PREFIX"/bin/*'))

    switches = {name: {"default": name == "verbs"}
                for name in ("verbs", "cuda", "thread_multiple", "static")}
    for name in ("numactl", "hwloc", "rdma-core", "cuda"):
        recipe(name, "2.0.16")
    recipe("pmix", *pmix)
    recipe("ucx", "1.18.0", "1.19", "1.20.1", variants=switches, depends=["numactl"])
    recipe("openmpi", "4.1", "5.0.10", variants=switches, depends=["ucx", "hwloc", "pmix"],
           provides=["mpi"])


def write_files(site):
    """What the examples read."""
    home = site.path
    for folder in ("ucx", "opt/ucx/bin", "opt/openmpi/bin", "compute-node-sys/class", "sw"):
        (home / folder).mkdir(parents=True)
    for name in ("ucx_info", "mpicc"):
        write_program(home / "bin" / name, "true")
    for name, text in {
        "Makefile": "all:",
        "spack.yaml": "spack: {specs: [ucx]}",
        "packages.yaml": "packages: {ucx: {variants: +verbs}}",
        "compilers.yaml": "compilers: []",
    }.items():
        (home / name).write_text(text)
    (home / "nvdcve-2.0-2026.json.gz").write_bytes(
        gzip.compress(b'{"format": "NVD_CVE", "vulnerabilities": []}'))
    (home / "hello-1.0.tar.gz").write_bytes(tarball({"Makefile": "install:"}))
    shutil.copy(home / "ucx-1.18.0.archive", home / "ucx-1.18.0.tar.gz")
    shutil.copy("/bin/true", home / "hello")
    shutil.copy(home / "stack.lock", home / "old.lock")
    shutil.copy(home / "stack.lock", home / "last-year.lock")


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """A site with three stacks, a cache, a view and one upgrade behind it, and a copy of it."""
    site = Site(tmp_path_factory.mktemp("examples") / "site")
    site.env.update(PATH=f"{site.path}/bin:{Path(HPCPKG).parent}:{site.env['PATH']}",
                    HPCPKG_ROOT=str(site.root))
    site.root.mkdir()
    (site.root / "config.yaml").write_text(
        json.dumps({"repos": [str(site.repo)], "packages": {"ucx": {"require": "+verbs"}}}))
    write_recipes(site, "1")
    for name in ("stack", "2026a", "2027a"):
        file = site.path / f"{name}.yaml"
        file.write_text(json.dumps({"specs": ["openmpi@4 ^ucx@1.19"],
                                    **({} if name == "stack" else {"name": name})}))
        site.run("lock", "-f", file)
        site.run("install", "-f", file, "--locked")
    write_files(site)
    write_recipes(site, "1", "2")
    for words in ("upgrade -y pmix", "upgrade -y --stack 2026a pmix",
                  "lock -f stack.yaml --update pmix", "install -f stack.yaml --locked",
                  "view fabric hwloc", "export --oci debian.tar hwloc", "cache keygen ci",
                  "cache push --key ci cache openmpi"):
        site.run(*words.split(), cwd=site.path)
    subprocess.run(["cp", "-a", site.path, site.path.with_name("copy")], check=True)
    return site


# What stands in an example, and what takes its place in that site.
LOCAL = {r"(oci|s3)://\S+": "./cache", r"https://example.org": "file://$HOME",
         r" /(opt|sw)/": r" $HOME/\1/", r"keygen ci": "keygen new",
         r"^uninstall (ucx\S+)": r"install \1 && hpcpkg \g<0>"}
NEEDS_NODES = re.compile("--slurm|--hosts")


@pytest.mark.parametrize("example", [each for each in EXAMPLES if not NEEDS_NODES.search(each)])
def test_an_example_runs(past, example):
    shutil.rmtree(past.path)
    subprocess.run(["cp", "-a", past.path.with_name("copy"), past.path], check=True)
    for pattern, local in LOCAL.items():
        example = re.sub(pattern, local, example)
    master, slave = pty.openpty()
    with open(master, "wb", buffering=0) as keyboard, open(slave) as terminal:
        keyboard.write(b"y\n")
        done = subprocess.run(["bash", "-c", f"hpcpkg {example}"], env=past.env, cwd=past.path,
                              stdin=terminal, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("example", filter(NEEDS_NODES.search, EXAMPLES))
def test_an_example_that_needs_nodes_is_understood(site, example):
    """The command line is checked before the configuration is read."""
    (site.path / "config.yaml").write_text("misspelt: 1")
    assert "misspelt" in site.fails(2, *shlex.split(example))
