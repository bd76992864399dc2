"""Every command, on a site's root of 20 installs and on one of 5,000.

usage: wide.py HPCPKG [INSTALLS...]

A time in bold is that of a query about one package which took over 50 ms.
"""

import shlex
import statistics
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from site_root import Site
from store import show_table

SIZES = (20, 5000)
LIMIT = 0.05

# A word that starts with ./ is a path in the site's folder.
ABOUT_ONE_PACKAGE = """
    find net
    find app@2
    find mpi
    location app@2
    location wide@2
    log app@2
    info net
    module name app@2
    env app@2
    env wide@2
    run deep@2 -- true
    spec app
    spec deep
    spec wide
    spec app+debug ^net~fast
    why net app
    graph app
    diff app@1 app@2
    sbom app@2
    outdated app@2
    advisories app@2
    advisories p1@2
    verify app@2
    export --spack app@2
    build-env app
    config packages.net
    lint net
    fetch app
    checksum net 2.0
    install app@2
    install --dry-run app+debug
    uninstall --dry-run own
    complete -- install ap
    complete -- uninstall ap
"""
OTHER_QUERIES = """
    help
    list
    lint
    doctor
    external find
    test app@2
    check --prefix ./view app@2.0
    import spack ./spack.yaml
    find
    find ^net@2
    find --stack 2027a
    stack list
    history
    history --stack 2027a
    spec -f ./2027a.yaml --locked
    diff ./2026a.lock ./2027a.lock
    sbom --stack 2027a
    export --easybuild --stack 2027a
    cache list ./binaries
    outdated
    outdated --stack 2027a
    advisories
    advisories --stack 2027a
    upgrade --dry-run --stack 2027a net
    gc --dry-run
    clean
    verify
"""
CHANGES = """
    advisories import ./feed.json
    lock -f ./2027a.yaml
    install -f ./2027a.yaml --locked
    install new
    mark --dependency new
    uninstall -y new
    view ./own-view app@2
    export --oci ./image.tar app@2
    cache keygen ./other-key
    cache push --key ./key ./binaries --stack 2026a
    cache prune --key ./key ./binaries ./2027a.lock
    mirror create ./mirror -f ./2027a.yaml --locked
    mirror add ./mirror ./net-2.0.tar.gz
    create ./hello-1.0.tar.gz
    stack default 2026a
    upgrade -y --stack 2027a net
    rollback -y --stack 2027a
    module refresh
    reindex
    gc -y --replaced
"""


class Cost(NamedTuple):
    cpu: float
    lines: int


def lines_of(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


def cost(site: Site, line: str, most_runs: int) -> Cost:
    """The median of the runs. A slow command is run once."""
    words = [str(site.work / word) if word.startswith("./") else word for word in shlex.split(line)]
    runs = [site.ok(*words)]
    while len(runs) < most_runs and runs[0].cpu < 4 * LIMIT:
        runs.append(site.ok(*words))
    return Cost(statistics.median(run.cpu for run in runs), (runs[0].out + runs[0].err).count("\n"))


def measure(binary: Path, work: Path, installs: int, most_runs: int = 5) -> dict[str, Cost]:
    site = Site(binary, work, installs)
    queries = lines_of(ABOUT_ONE_PACKAGE) + lines_of(OTHER_QUERIES)
    costs = {line: cost(site, line, most_runs) for line in queries}
    return {**costs, **{line: cost(site, line, 1) for line in lines_of(CHANGES)}}


def cells(line: str, each: Cost) -> list[str]:
    mark = "**" if each.cpu > LIMIT and line in lines_of(ABOUT_ONE_PACKAGE) else ""
    return [f"{mark}{each.cpu * 1000:,.0f} ms{mark}", f"{each.lines:,}"]


def main(binary: Path, sizes: list[int]) -> None:
    columns = []
    for size in sizes:
        with tempfile.TemporaryDirectory() as work:
            columns.append(measure(binary, Path(work), size))
    titles = [title for size in sizes for title in (f"CPU at {size:,} installs", "Lines printed")]
    show_table(["Command", *titles],
               {f"`{line}`": [cell for each in columns for cell in cells(line, each[line])]
                for line in columns[0]})


if __name__ == "__main__":
    main(Path(sys.argv[1]), [int(each) for each in sys.argv[2:]] or list(SIZES))
