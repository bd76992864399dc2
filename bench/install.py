"""What hpcpkg itself costs in an install, and what it adds to a configure run.

usage: install.py HPCPKG
"""

import hashlib
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from common import Program
from resolver import show

TINY = 20
ROUNDS = 9
PLAIN_ENV = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "CC": "/usr/bin/gcc"}
MAKEFILE = "all:\n\t$(CC) -o app app.c\ninstall:\n\tinstall -D app $(PREFIX)/bin/app\n"
HEADERS = "fcntl.h netdb.h poll.h pthread.h signal.h sys/epoll.h sys/mman.h sys/socket.h zlib.h"
FUNCTIONS = "accept4 epoll_create1 eventfd getifaddrs kqueue mmap pipe2 sendfile splice strlcpy"
CONFIGURE_AC = f"""AC_INIT([probe], [1.0])
AC_PROG_CC
AC_CHECK_HEADERS([{HEADERS}])
AC_CHECK_FUNCS([{FUNCTIONS}])
AC_CHECK_SIZEOF([long])
AC_OUTPUT
"""
TIMED = "bash -c 'TIMEFORMAT=\"%3U %3S\"; time ./configure >/dev/null' 2>"


def shell_cpu(text: str, folder: Path) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(["sh", "-ec", text], cwd=folder, env=PLAIN_ENV, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def add_package(repo: Path, source: Path, build: dict[str, Any]) -> None:
    archive = Path(shutil.make_archive(str(source), "gztar", source.parent, source.name))
    version = {"version": "1.0", "url": archive.as_uri(),
               "sha256": hashlib.sha256(archive.read_bytes()).hexdigest()}
    (repo / source.name).mkdir(parents=True)
    recipe = {"name": source.name, "versions": [version], "build": build}
    (repo / source.name / "recipe.yaml").write_text(json.dumps(recipe))


def install_afresh(program: Program, *names: str) -> float:
    shutil.rmtree(program.root, ignore_errors=True)
    run = program.run("install", *names)
    assert run.status == 0, run.err
    return run.cpu


def tiny_packages(program: Program, work: Path) -> None:
    names = [f"tiny{i}" for i in range(TINY + 3)]
    for name in names:
        (work / name).mkdir()
        (work / name / "Makefile").write_text(MAKEFILE)
        (work / name / "app.c").write_text("int main(void) { return 0; }\n")
        add_package(work / "repo", work / name, {"system": "make"})
    bare = "; ".join(f"tar xzf ../{name}.tar.gz; make -s -C {name}; "
                     f"make -s -C {name} install PREFIX=$PWD/opt/{name}" for name in names[:TINY])
    extra = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory(dir=work) as folder:
            extra.append(install_afresh(program, *names[:TINY]) - shell_cpu(bare, Path(folder)))
    show(f"Own cost a package, {TINY} tiny packages",
         f"{statistics.median(extra) / TINY * 1000:.1f} ms")
    show("The same install again", f"{program.median('install', *names[:TINY]).cpu * 1000:.0f} ms")
    program.run("install", *names)
    show(f"`find`, {len(names)} installs", f"{program.median('find').cpu * 1000:.0f} ms")


def configure_run(program: Program, work: Path) -> None:
    source = work / "probe"
    source.mkdir()
    (source / "configure.ac").write_text(CONFIGURE_AC)
    shell_cpu("autoreconf -i", source)
    add_package(work / "repo", source,
                {"system": "script", "steps": [{"run": f'unset CFLAGS; {TIMED} "$PREFIX/cpu"'}]})
    # Without flags, only `as` and `ld` are hpcpkg's. With any, $CC is a wrapper.
    for flags in ((), ("cppflags=-DASKED",)):
        ratios = []
        for _ in range(3 * ROUNDS):
            install_afresh(program, "probe", *flags)
            shell_cpu(f"{TIMED} cpu", source)
            inside, outside = (sum(map(float, (folder / "cpu").read_text().split()))
                               for folder in (next(program.root.glob("opt/probe-*")), source))
            ratios.append(100 * (inside / outside - 1))
        low, middle, high = statistics.quantiles(ratios)
        show(f"A configure run{' with flags' if flags else ''}, against the same outside hpcpkg",
             f"{middle:+.1f}% (quartiles {low:+.1f}%, {high:+.1f}%)")


def main(binary: Path, work: Path) -> None:
    program = Program(binary, work / "site", [work / "repo"])
    print(f"| Work, on {len(os.sched_getaffinity(0))} cores | CPU |\n|---|---|")
    tiny_packages(program, work)
    configure_run(program, work)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
