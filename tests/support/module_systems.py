"""Shells with the real Environment Modules or the real Lmod."""

import os
import subprocess

import pytest

from support import SYSTEM_PATH, TOP, script

FULL = script('cd "$PREFIX"; mkdir -p bin sbin include lib/pkgconfig share/man; '
              "touch file lib/libx.so")
MODULES = ["/usr/share/modules/init", "/usr/share/Modules/init"]
LMOD = ["/usr/share/lmod/lmod/init", f"{TOP}/build/lmod/usr/share/lmod/lmod/init"]
# scripts/test runs the tests that are marked `newest` again, with this naming other releases.
if os.environ.get("MODULE_SYSTEMS"):
    MODULES = [os.environ["MODULE_SYSTEMS"] + MODULES[0]]
    LMOD = [os.environ["MODULE_SYSTEMS"] + LMOD[0]]
SYSTEMS = {"modules": (MODULES, "tcl"), "lmod": (LMOD, "lua"), "lmod-tcl": (LMOD, "tcl")}
# What the shell and the module systems keep for themselves.
BOOKKEEPING = (
    "_ModuleTable", "__LMOD_REF_COUNT_", "__MODULES_SHARE_", "LOADEDMODULES", "_LMFILES_",
)
# Text that a shell, Tcl or Lua might take for code.
PIECES = ["[exit]", "$y", '"', "'", "\\", "{", "}", "]]", "\n", " ", ";", "#", "é", "`x`", ":~",
          "\t", "!", "*", "%s", "&", "???", "--", "~", "=", "😀", "\x01", "\\n"]

both = pytest.mark.parametrize("system", ["modules", "lmod"])
every = pytest.mark.parametrize("system", SYSTEMS)
newest = pytest.mark.newest


def parse_env(text):
    pairs = (item.split("=", 1) for item in text.split("\0")[:-1])
    return {k: v for k, v in pairs if k != "_" and not k.startswith(BOOKKEEPING)}


class User:
    def __init__(self, site, system, shell="bash", **env):
        places, tree = SYSTEMS[system]
        found = [place for place in places if os.path.isdir(place)]
        if not found:
            pytest.skip(f"{system} is not here; scripts/test sets it up")
        self.shell, self.tree = shell, site.root / "modules" / tree
        self.init = f"source {found[0]}/{shell}\n"
        self.script = site.path / "user-script"
        self.env = {"PATH": SYSTEM_PATH, "HOME": str(site.path), "LANG": "C.UTF-8", **env}

    def run(self, text, use=True):
        """Returns what the commands print. Under bash, each has to succeed."""
        setup = self.init + (f"module use {self.tree}\n" if use else "")
        self.script.write_text(setup + ("set -e\n" if self.shell == "bash" else "") + text + "\n")
        result = subprocess.run([self.shell, self.script], env=self.env, capture_output=True,
                                cwd=self.script.parent, stdin=subprocess.DEVNULL)
        assert result.returncode == 0, result.stderr.decode()
        return result.stdout.decode()

    def attempt(self, setup, command):
        """Runs a command that may fail. Gives whether it did, its messages and the environment."""
        text = self.run(f"{setup}\nfailed=\n{command} 2>said || failed=1\n"
                        'echo "$failed"; env -0')
        failed, env = text.split("\n", 1)
        return bool(failed), (self.script.parent / "said").read_text(), parse_env(env)

    def steps(self, *commands):
        """The environment after each command."""
        text = self.run("".join(f"{c}\nenv -0\necho @STEP@\n" for c in commands))
        return [parse_env(part) for part in text.split("@STEP@\n")[:-1]]

    def after(self, command):
        return self.steps(command)[0]

    def loaded(self, command):
        """The names of the packages whose modules are loaded."""
        names = self.run(command + '\necho "$LOADEDMODULES"').strip()
        return sorted(name.split("/")[0] for name in names.split(":") if name)

    def listed(self, command="true"):
        """What `module avail` has, with no marks."""
        lines = self.run(command + "\nmodule -t avail 2>&1").split()
        return sorted({line.split("(")[0] for line in lines
                       if "/" in line[1:-1] and line[0] != "/"})

    def avail(self, command="true"):
        return sorted({name.split("/")[0] for name in self.listed(command)})
