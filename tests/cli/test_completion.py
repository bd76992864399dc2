"""Completion, with a tab typed into the real bash and zsh."""

import os
import pty
import re
import select
import subprocess
from pathlib import Path

import pytest

from support import HPCPKG, TOP

SHELLS = {
    "bash": (["bash", "--norc"], f". {TOP}/completions/hpcpkg.bash"),
    "zsh": (["zsh", "-f"],
            f"bindkey -e; fpath=({TOP}/completions $fpath); autoload compinit; compinit -uD"),
}
TYPED = {
    "unins": "uninstall",
    "mirror cr": "mirror create",
    "install --dry": "install --dry-run",
    "install netw": "install network",
    "install network@1.": "install network@1.5",
    "install network@2+ve": "install network@2+verbs",
    "install network~ve": "install network~verbs",
    "install network fab\tucx,o": "install network fabrics=ucx,ofi",
    "install network ^de": "install network ^dep",
    "uninstall ne": "uninstall network",
    "location network@": "location network@2",
    "env --shell f": "env --shell fish",
    "--config config.y": "--config config.yaml",
    "run network -- unam": "run network -- uname",
}


@pytest.fixture
def net(site):
    site.recipe("dep")
    site.recipe("nearby")
    site.recipe("network", versions=["1.5", "2"], variants={
        "verbs": {"default": True},
        "fabrics": {"values": ["ucx", "ofi"], "multi": True, "default": []},
    })
    site.run("install", "network")
    return site


@pytest.mark.parametrize("shell", SHELLS)
def test_a_tab_finishes_the_word(net, shell):
    argv, setup = SHELLS[shell]
    (net.root / "config.yaml").write_text(f"repos: [{net.repo}]")
    env = {**net.env, "TERM": "xterm", "HPCPKG_ROOT": str(net.root),
           "PATH": f"{Path(HPCPKG).parent}:{net.env['PATH']}"}
    master, slave = pty.openpty()
    process = subprocess.Popen(argv, env=env, cwd=net.path, stdin=slave, stdout=slave, stderr=slave,
                               start_new_session=True)

    def answer(keys):
        """Types, then has the shell print the line in place of running it."""
        os.write(master, f"{keys}\x01printf '<%s>\\n' '\x05'\n".encode())
        screen = ""
        while not (found := re.search(r"<(hpcpkg.*)>\r\n", screen)):
            assert select.select([master], [], [], 60)[0], screen
            screen += os.read(master, 4096).decode()
        return found[1].strip().removeprefix("hpcpkg ")

    try:
        os.write(master, f"{setup}; printf '<%s>\\n' hpcpkg\n".encode())
        screen = b""
        while b"<hpcpkg>" not in screen:
            screen += os.read(master, 4096)
        assert {typed: answer(f"hpcpkg {typed}\t") for typed in TYPED} == TYPED
    finally:
        process.kill()
        process.wait()
        os.close(master)
        os.close(slave)


def test_what_is_offered(net):
    def offered(*words):
        return net.run("complete", "--", *words).stdout.split()

    node = net.json("find", "network")["roots"][0]
    assert offered("install", "ne") == ["nearby", "network"]
    assert offered("test", "network/") == [f"network/{node[:7]}"]
    assert offered("install", "network", "-v") == ["-verbs"]
    assert offered("install", "network", "%g") == ["%gcc"]
    assert offered("help", "module", "") == ["name", "refresh"]
    assert offered("mirror", "create", "") == [":files"] and offered("gc", "") == []
    assert "--fresh" in offered("spec", "--") and "--fresh" not in offered("find", "--")
    assert offered("--config", "missing", "install", "") == []
