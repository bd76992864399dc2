"""Keeps a small site, as a release wrote it, in one text file, and brings it back for a test.

To freeze a release, build it and run:

    HPCPKG=RELEASE/build/hpcpkg PYTHONPATH=tests python3 -m support.freeze tests/frozen/VERSION.txt

An entry of the file is a line `=== KIND MODE PATH`, and then its contents. Text is followed
by one more line end than the file had.
"""

import base64
import contextlib
import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

from support import SYSTEM_PATH, TOP, Site, script, sha256, tarball, write_program

WORK = Path("/tmp/hpcpkg-frozen")
MADE_IN = WORK / "site"
REQUEST = "app+fast fabrics=ofi,ucx threads=multiple label=blue cflags=-g %standin target=znver2"
# The first releases hashed this name of the same CPU as it was spelt.
SYNONYM = "launcher target=zen2"
KEPT = ("answers.json", "config.yaml", "stack.yaml", "stack.lock", "key.pub", "standin", "repo",
        "mirror", "cache", "root", "synonym", "synonym.yaml", "synonym.lock", "lived")
SHORT_NAMES = ["lib", "lib/1", "lib/2", "app", "app/1", "mpi", "mpi/2", "solo", "solo/2", "extra",
               "late", "late/2"]


def fix_host(site):
    """Makes this host a Debian 12 on x86_64 to the site's hpcpkg, since hashes cover both."""
    library, release = site.path / "fixed_host.so", site.path / "os-release"
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                    TOP / "tests/support/tools/fixed_host.c", "-ldl"], check=True)
    release.write_text('ID=debian\nVERSION_ID="12"\n')
    site.env.update(LD_PRELOAD=str(library), FIXED_OS_RELEASE=str(release))
    site.env["ASAN_OPTIONS"] += ":verify_asan_link_order=0"


def write_compiler(site):
    """It compiles nothing. It says that the CPU is a Zen 2, so that every host runs the target."""
    write_program(site.path / "standin/bin/standin-cc",
                  'case "$*" in *--cpu*) echo "cpu znver2" ;; *) echo "standin 3.1.4" ;; esac')
    (site.repo / "repo.yaml").write_text("compilers: [standin]\n")
    site.write("standin", json.dumps({"name": "standin", "versions": [], "detect": {
        "programs": ["standin-cc"], "compilers": {"c": "standin-cc"},
        "version": {"run": ["standin-cc", "--version"], "match": "standin ([0-9.]+)"},
        "native": {"run": ["--cpu"], "match": "cpu ([a-z0-9]+)"}}}, indent=1) + "\n")


def write_upstreams():
    """Returns the version of a git repository and that of an archive."""
    clone, archive = WORK / "net.git", WORK / "app-2.0.tar.bz2"
    clone.mkdir()
    (clone / "origin").write_text("from git\n")
    env = {"PATH": SYSTEM_PATH, "HOME": str(WORK)}
    for role in ("AUTHOR", "COMMITTER"):
        env.update({f"GIT_{role}_NAME": "A", f"GIT_{role}_EMAIL": "a@example.org",
                    f"GIT_{role}_DATE": "1600000000 +0000"})
    for words in ("init -q", "add origin", "commit -qm First", "tag v1.5"):
        subprocess.run(["git", *words.split()], cwd=clone, env=env, check=True)
    archive.write_bytes(tarball({"origin": "unpatched\n"}, mode="w:bz2"))
    return ({"version": "1.5", "git": clone.as_uri(), "tag": "v1.5"},
            {"version": "2.0", "url": archive.as_uri(), "sha256": sha256(archive.read_bytes())})


def write_site(site):
    def recipe(name, **keys):
        site.write(name, json.dumps({"name": name, "versions": ["1.0"], **keys}) + "\n")

    def program(name):
        return script(f'mkdir "$PREFIX/bin"; cd "$PREFIX/bin"; '
                      f"printf '#!/bin/sh\\necho {name} ran\\n' > {name}; chmod 755 {name}")

    from_git, from_archive = write_upstreams()
    write_compiler(site)
    recipe("driver", versions=[], variants={"debug": {"default": False}})
    recipe("generator", languages=[], build=program("generator"))
    recipe("launcher", languages=[], build=program("launcher"))
    recipe("net", versions=[from_git], languages=["c"], provides=["mpi@:3.1"], depends=["driver"],
           env={"run": [{"set": "NET_MODE", "value": "quiet"}],
                "dependents": [{"set": "NET_CC", "value": "${compiler.name}"},
                               {"append": "NET_LIST", "value": "one", "separator": ","}]},
           build=script('cp origin "$PREFIX"'))
    site.write("app", "--- a/origin\n+++ b/origin\n@@ -1 +1 @@\n-unpatched\n+patched\n", "a.patch")
    recipe("app", summary="Has one of everything", versions=[from_archive], languages=["c"],
           patches=["a.patch"],
           variants={"fast": {"default": False}, "label": {"values": "any", "default": "none"},
                     "threads": {"values": ["single", "multiple"], "default": "single"},
                     "fabrics": {"values": ["ofi", "psm", "ucx"], "multi": True, "default": []}},
           depends=["mpi@3:", "driver", {"spec": "generator", "type": "build"},
                    {"spec": "launcher", "type": "run"}],
           env={"run": [{"prepend": "APP_PATH", "value": "${prefix}/share"}]},
           checks=[{"file": "origin", "expect": "^patched"}],
           build=script('cp origin "$PREFIX"; ln -s "$HPCPKG_DEP_NET/origin" "$PREFIX/net"',
                        'echo "$(generator); $STANDIN_MODE $DRIVER_MODE $NET_CC $NET_LIST; $*; '
                        '$HPCPKG_VARIANT_FABRICS" > "$PREFIX/seen"', args=["--own"]))
    config = {"repos": ["repo"], "packages": {
        "app": {"args": ["--site"]},
        "standin": {"externals": [{"spec": "standin@3.1.4", "prefix": "standin",
                                   "env": [{"set": "STANDIN_MODE", "value": "strict"}]}]},
        "driver": {"externals": [{"spec": "driver@7.0+debug", "prefix": "/usr",
                                  "env": [{"set": "DRIVER_MODE", "value": "fast"}]}]}}}
    (site.path / "config.yaml").write_text(json.dumps(config) + "\n")


def use_release(site):
    """Has the release write all that it can, and notes what it then says of the store."""
    request = REQUEST.split()
    site.run("mirror", "create", site.path / "mirror", *request)
    site.run("install", *request)
    names = site.installed()
    answers = {"find": site.json("find"), "spec": site.json("spec", *request),
               "modules": {name: site.run("module", "name", name).stdout for name in names}}
    (site.path / "answers.json").write_text(json.dumps(answers) + "\n")
    if "cache push" in site.run("--help").stdout:
        for name, spec in (("stack.yaml", REQUEST), ("synonym.yaml", SYNONYM)):
            (site.path / name).write_text(json.dumps({"specs": [spec]}) + "\n")
            site.run("lock", "-f", site.path / name)
        site.run("cache", "keygen", site.path / "key")
        site.run("cache", "push", "--key", site.path / "key", site.path / "cache", "app")
    site.root = site.path / "synonym"
    site.run("install", SYNONYM)
    if "rollback" in site.run("--help").stdout:
        live_a_year(site)


def lived_in(site):
    """The site whose root has a past."""
    site.root, site.repo = site.path / "lived/root", site.path / "lived/repo"
    (site.path / "config.yaml").write_text(json.dumps({"repos": ["lived/repo"]}) + "\n")


def short_names(site):
    """The prefix that each name leads to, or else an empty line."""
    return site.shell("".join(
        f'echo "$(module load {name} && echo ${name.split("/")[0].upper()}_DIR)"\n'
        for name in SHORT_NAMES)).replace(str(site.path), "").splitlines()


def live_a_year(site):
    """Stacks, a view, two upgrades, one that was rolled back, and one that is unfinished."""
    def recipe(name, versions, *needs, test="true"):
        site.recipe(name, versions=versions, languages=[], depends=needs, build=script(
            f'{test}; mkdir "$PREFIX/bin"; echo $HPCPKG_VERSION > "$PREFIX/bin/{name}"'))

    def deploy(name, *words, **keys):
        file = site.path / f"lived/{name}.yaml"
        file.write_text(json.dumps(keys) + "\n")
        site.run("lock", "-f", file, *words)
        site.run("install", "-f", file, "--locked")

    config = (site.path / "config.yaml").read_text()
    lived_in(site)
    for name in ("lib", "mpi", "solo", "extra", "late"):
        recipe(name, ["1"])
    recipe("app", ["1"], "lib")
    recipe("user", ["1"], "late", test='case $HPCPKG_DEP_LATE in */late-2-*) exit 1 ;; esac')
    site.run("install", "app", "solo", "user")
    deploy("tuned", specs=["app", "mpi", "extra"], packages={"mpi": {"args": ["--tuned"]}})
    deploy("plain", specs=["app"])
    site.run("view", site.path / "lived/view", "app")
    for name in ("lib", "mpi", "solo", "late"):
        recipe(name, ["1", "2"])
    deploy("tuned", "--update", "mpi", specs=["app", "mpi"],
           packages={"mpi": {"args": ["--tuned"]}})
    site.run("upgrade", "-y", "lib")
    site.run("upgrade", "-y", "solo")
    site.run("rollback", "-y")
    site.fails(1, "upgrade", "-y", "late")
    site.run("clean")
    states = {"find": site.json("find"), "names": short_names(site)}
    (site.path / "lived/answers.json").write_text(json.dumps(states) + "\n")
    (site.path / "config.yaml").write_text(config)


def entry(path):
    """The kind of a file, and its contents as text."""
    if path.is_symlink():
        return "link", os.readlink(path) + "\n"
    if path.is_dir():
        return "folder", ""
    # A lock's text only names the host and process that last held it.
    data = b"" if path.parent.name == "locks" else path.read_bytes()
    if data.startswith(b"SQLite format 3"):
        with contextlib.closing(sqlite3.connect(path)) as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            return "sqlite", "\n".join([*db.iterdump(), f"PRAGMA user_version = {version};\n"])
    if path.name.startswith("index-"):
        return "signed", data.decode()
    if re.fullmatch(rb"[ -~\t\n]*", data) and not re.search(rb"^=== ", data, re.M):
        return "text", data.decode() + "\n"
    return "base64", base64.encodebytes(data).decode()


def freeze(file):
    os.umask(0o022)
    WORK.mkdir()
    try:
        site = Site(MADE_IN)
        fix_host(site)
        write_site(site)
        use_release(site)
        with open(file, "w") as out:
            for path in sorted(site.path.rglob("*")):
                name = path.relative_to(site.path)
                if name.parts[0] in KEPT:
                    kind, text = entry(path)
                    out.write(f"=== {kind} {path.lstat().st_mode & 0o7777:o} {name}\n{text}")
    finally:
        shutil.rmtree(WORK)


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def fnv(text):
    value = 0xcbf29ce484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001b3 % 2 ** 64
    return f"{value ^ value >> 32:016x}"


def record_checksum(record):
    own, *others = record["nodes"]
    rest = {**record, "nodes": [{key: own[key] for key in own if key != "requested"}, *others]}
    del rest["checksum"]
    return fnv(compact(rest))


def manifest_checksum(manifest):
    return sha256(compact({key: manifest[key] for key in manifest if key != "sha256"}).encode())


CHECKSUMS = {"record.json": ("checksum", record_checksum),
             "manifest.json": ("sha256", manifest_checksum)}


def moved(name, frozen, to):
    """With `to` for the path that it was made in. Each checksum is worked out as the release
    did it, for the old text too, so that this cannot hide a change in the method."""
    def move(text):
        return text.replace(str(MADE_IN), str(to))

    def reseal(match):
        assert fnv(match[2]) == match[1]
        return f'{{"seal":"{fnv(move(match[2]))}",{match[2]}'

    key, checksum = CHECKSUMS.get(Path(name).name, (None, None))
    if key and key in (old := json.loads(frozen)):
        assert checksum(old) == old[key]
        frozen = frozen.replace(old[key], checksum(json.loads(move(frozen))))
    return move(re.sub(r'\{"seal":"(\w{16})",(.*\})', reseal, frozen))


def thaw(file, site):
    """Writes the files into the site, with its path in place of the one they were made in."""
    fix_host(site)
    for chunk in re.split(r"^=== ", file.read_text(), flags=re.M)[1:]:
        head, _, frozen = chunk.partition("\n")
        kind, mode, name = head.split(" ", 2)
        path, text = site.path / name, moved(name, frozen, site.path)
        if kind == "link":
            path.symlink_to(text.strip())
            continue
        if kind == "folder":
            path.mkdir(exist_ok=True)
        elif kind == "sqlite":
            with contextlib.closing(sqlite3.connect(path)) as db:
                db.executescript(text)
        elif kind == "base64":
            path.write_bytes(base64.b64decode(frozen))
        else:
            path.write_text(frozen if kind == "signed" else text[:-1])
        path.chmod(int(mode, 8))


if __name__ == "__main__":
    freeze(sys.argv[1])
