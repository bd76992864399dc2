"""Using installs with no module system."""

import random
import subprocess

import pytest

from support import script
from support.module_systems import FULL, PIECES, User, parse_env

EVAL = {
    "sh": 'eval "$({})"', "bash": 'eval "$({})"', "zsh": 'eval "$({})"',
    "tcsh": 'eval "`{}`"', "fish": "{} | source",
}


@pytest.mark.parametrize("shell", EVAL)
def test_env_gives_any_text_to_the_shell_that_calls_it(site, shell):
    rng = random.Random(3)
    values = ["".join(rng.choices(PIECES, k=rng.randint(0, 8))) for _ in range(60)] + PIECES
    values = {f"V{i}": value for i, value in enumerate(values)}
    changes = [{"set": k, "value": v.replace("${", "$${")} for k, v in values.items()]
    site.recipe("a", build=FULL, env={"run": changes + [{"unset": "GONE"}, {"unset": "NEVER"}]})
    site.run("install", "a")
    line = EVAL[shell].format(" ".join(site.argv("env", "a")))
    env = parse_env(subprocess.check_output(
        [shell, "-c", f"{line}\n{line} && env -0"], text=True,
        env={**site.env, "GONE": "1", "SHELL": "/bin/false", "LANG": "C.UTF-8"},
    ))
    assert {name: env.get(name) for name in values} == values and "GONE" not in env
    assert env["PATH"] == "{0}/bin:{0}/sbin:{1}".format(site.prefix("a"), site.env["PATH"])


def test_env_does_what_the_modules_do(site):
    site.recipe("tool", build=FULL, env={"run": [{"append": "LIST", "value": "${prefix}"}]})
    site.recipe("a", build=FULL, depends=[{"spec": "tool", "type": "run"}])
    site.recipe("b", build=FULL)
    site.run("install", "a", "b")
    ours = site.json("env", "a", "b")
    theirs = User(site, "modules").after("unset MANPATH; module load a b")
    assert ours == {name: theirs[name] for name in ours} and {"LIST", "B_DIR"} < set(ours)
    site.env["SHELL"] = "/bin/tcsh"
    assert site.run("env", "a").stdout.startswith("setenv ")
    assert site.run("env", "--shell", "fish", "a").stdout.startswith("set -gx ")
    assert "sh, csh or fish" in site.fails(2, "env", "--shell", "rc", "a")


def test_only_the_items_of_a_search_path_are_moved(site):
    site.recipe("a", env={"run": [
        {"prepend": "FIRST", "value": "/b"}, {"append": "LAST", "value": "/a"},
        {"append": "WORDS", "value": "a", "separator": ","}]})
    site.run("install", "a")
    site.env.update(FIRST="/a::/b:/bb", LAST="/a:/aa:", WORDS="a,b")
    env = site.json("env", "a")
    assert (env["FIRST"], env["LAST"], env["WORDS"]) == ("/b:/a::/bb", "/aa::/a", "a,b,a")


def test_run_becomes_the_command(site):
    site.recipe("a", versions=["1", "2"], build=script(
        'mkdir "$PREFIX/bin"',
        """printf '#!/bin/sh\\necho "$A_DIR" "$@"; cat; exit 7' >"$PREFIX/bin/a" """,
        'chmod +x "$PREFIX/bin/a"'))
    hint = site.run("install", "a@1").stderr.splitlines()[-4]
    site.run("install", "a@2")
    result = site.run("run", "a@1", "--", "a", "-h", "--json", "x  y", stdin="in", status=7)
    assert result.stdout == f"{site.prefix('a@1')} -h --json x  y\nin"
    assert subprocess.check_output(
        ["sh", "-c", hint + "; echo $A_DIR"], env=site.env,
        text=True) == f"{site.prefix('a@1')}\n"
    assert "fits 2 installs" in site.fails(2, "run", "a", "--", "true")
    assert "only one a can be in use" in site.fails(2, "env", "a@1", "a@2")
    assert "-- COMMAND" in site.fails(2, "run", "a@1", "true")
    assert "cannot run nothing" in site.fails(1, "run", "a@1", "--", "nothing")
