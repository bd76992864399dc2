"""A store on real NFS, used from two nodes."""

import json
import shlex
import uuid
from typing import Any

import pytest

from guests import HPCPKG, NODE1, NODE2, Guest, Job

# The folders under /nfs at which lab/boot.sh mounts the one export.
MOUNTS = ["v4", "v3", "nolock"]
DIAMOND = {"base": [], "left": ["base"], "right": ["base"], "top": ["left", "right"]}
LEASE = 20
THIS_NODE = "node$(sed 's/.*node=//' /proc/cmdline)"  # in the sandbox, every host is localhost


class Site:
    """A root with a diamond of tiny recipes. Each build leaves a note of where it ran.

    A build waits while its node has a file `hold`, which is local so that no cache hides it, and
    not in /tmp, which the sandbox does hide."""

    def __init__(self, mount: str) -> None:
        self.id = uuid.uuid4().hex[:8]
        self.path = f"/nfs/{mount}/{self.id}"
        self.root, self.hold = f"{self.path}/root", f"/var/tmp/{self.id}.hold"
        self.hpcpkg = f"{shlex.quote(HPCPKG)} --root {self.root} --config {self.path}/config.yaml"
        files: dict[str, Any] = {"config.yaml": {
            "repos": ["repo"], "sandbox": {"writable": ["notes"]}, "locks": {"lease": LEASE}}}
        for name, needs in DIAMOND.items():
            step = (f'mktemp {self.path}/notes/{name}.{THIS_NODE}.XXXXXX; mkdir "$PREFIX/bin"; '
                    f'echo "echo {name} works" >"$PREFIX/bin/{name}"; chmod +x "$PREFIX"/bin/*; '
                    f"while [ -e {self.hold} ]; do touch $PREFIX/held; sleep 1; done")
            files[f"repo/{name}/recipe.yaml"] = {
                "name": name, "versions": ["1.0"], "languages": [], "depends": needs,
                "build": {"system": "script", "steps": [{"run": step}]}}
        NODE1.run(f"mkdir -p {self.path}/{{notes,repo/{{{','.join(DIAMOND)}}}}}; cd {self.path}; "
                  + "; ".join(f"printf %s {shlex.quote(json.dumps(content))} >{name}"
                              for name, content in files.items()))

    def start(self, node: Guest, words: str, user: str = "alice") -> Job:
        return node.start(f"{self.hpcpkg} {words}", user)

    def run(self, node: Guest, words: str, user: str = "alice", status: int = 0) -> Job:
        return self.start(node, words, user).finish(status)

    def start_held(self, node: Guest, words: str) -> Job:
        """Returns once the first build is waiting, and so holds its lock."""
        job = node.start(f"touch {self.hold}; {self.hpcpkg} {words}").wait_to_say("Building")
        held = f"/disk/export/{self.id}/root/opt/*/held"
        NODE1.run(f"timeout 600 sh -c 'until [ -e {held} ]; do sleep 1; done'")
        return job

    def let_go(self, node: Guest) -> None:
        node.run(f"rm {self.hold}")

    def builds(self) -> list[tuple[str, str]]:
        """Package and node, as the server's own disk has them."""
        notes = NODE1.run(f"ls /disk/export/{self.id}/notes").output.split()
        return sorted((note.split(".")[0], note.split(".")[1]) for note in notes)

    def installed(self, node: Guest, user: str = "alice") -> list[str]:
        return names(self.run(node, "find --json", user).output)

    def assert_whole(self, *packages: str) -> None:
        for node in (NODE1, NODE2):
            assert self.installed(node) == sorted(packages)
        self.run(NODE2, "verify")

    def through_module(self, node: Guest, name: str, user: str) -> str:
        return node.run(f". /usr/share/modules/init/bash; module use {self.root}/modules/tcl; "
                        f"module load {name}; {name}", user).output


def names(found: str) -> list[str]:
    graph = json.loads(found)
    return sorted(node["name"] for node in graph["nodes"] if node["hash"] in graph["roots"])


@pytest.fixture(params=["v4", "nolock"])
def site(request: pytest.FixtureRequest) -> Site:
    return Site(getattr(request, "param"))


@pytest.mark.parametrize("mount", MOUNTS)
def test_installs_from_both_nodes_at_once_build_each_package_once(mount: str) -> None:
    site = Site(mount)
    first = site.start_held(NODE1, "install top")
    # By now node2 has looked for the record, and its client remembers that there was none.
    second = site.start(NODE2, "install top").wait_to_say("on node1")
    site.let_go(NODE1)
    first.finish()
    second.finish()
    assert [name for name, _ in site.builds()] == sorted(DIAMOND)
    site.assert_whole(*DIAMOND)


def test_slurm_jobs_find_what_the_other_node_has_just_built(site: Site) -> None:
    site.run(NODE1, "install --slurm -j 1 top")
    builds = site.builds()
    assert [name for name, _ in builds] == sorted(DIAMOND)
    assert {node for _, node in builds} == {"node1", "node2"}
    site.assert_whole(*DIAMOND)


def test_a_reader_gets_true_answers_while_the_other_node_runs_gc(site: Site) -> None:
    site.run(NODE1, "install top left")
    reader = NODE2.start(
        f"until [ -e {site.hold} ]; do {site.hpcpkg} find --json; printf '\\0'; echo read >&2; "
        f"done; {site.hpcpkg} find --json", "bob").wait_to_say("read")
    site.run(NODE1, "uninstall -y top")
    site.run(NODE1, "gc -y")
    NODE2.run(f"touch {site.hold}")
    answers = [names(answer) for answer in reader.finish().output.split("\0")]
    states = [sorted(DIAMOND), ["base", "left", "right"], ["base", "left"]]
    assert answers[0] == states[0] and answers[-1] == states[-1]
    assert [states.index(each) for each in answers] == sorted(map(states.index, answers))
    assert set(reader.messages.splitlines()) == {"read"}
    site.assert_whole("base", "left")


def test_gc_waits_for_an_install_on_the_other_node(site: Site) -> None:
    install = site.start_held(NODE1, "install left")
    gc = site.start(NODE2, "gc -y").wait_to_say("Waiting")
    site.let_go(NODE1)
    install.finish()
    gc.finish()
    site.assert_whole("base", "left")


def test_who_cannot_write_can_use_the_store_and_is_told_why_not_change_it(site: Site) -> None:
    site.run(NODE1, "install base")
    listing = f"cd /disk/export/{site.id}/root; find . -printf '%p %T@ %s\\n' | sort"
    before = NODE1.run(listing).output
    assert site.through_module(NODE2, "base", "bob") == "base works\n"
    for user, cause in (("bob", "Permission denied"), ("root", "squashes root")):
        assert site.installed(NODE2, user) == ["base"]
        site.run(NODE2, "verify", user)
        for words in ("install left", "uninstall -y base"):
            refusal = site.run(NODE2, words, user, status=1).messages
            assert site.root in refusal and cause in refusal
    assert NODE1.run(listing).output == before


def test_doctor_knows_how_the_store_locks(site: Site) -> None:
    site.run(NODE2, "install base")
    claims = NODE2.run(f"ls {site.root}/locks").output.split().count("claims.json")
    assert claims == ("nolock" in site.path)
    report = site.run(NODE2, "doctor").output
    assert "nfs" in report and "method: claims" not in report


def test_a_node_that_loses_power_with_a_lock_costs_only_its_build() -> None:
    sites = {mount: Site(mount) for mount in MOUNTS}
    for site in sites.values():
        site.start_held(NODE2, "install base")
    NODE2.cut_power()
    try:
        installs = {mount: site.start(NODE1, "install left") for mount, site in sites.items()}
        # The server's lease runs out on version 4, and the claim's without locks.
        installs["v4"].finish()
        assert "on node2" in installs["nolock"].finish().messages
        # Version 3 has no lease: a lock is held until its node is back and says so.
        assert installs["v3"].wait_to_say("on node2").running
    finally:
        NODE2.power_on()
    installs["v3"].finish()
    for site in sites.values():
        assert site.builds() == [("base", "node1"), ("base", "node2"), ("left", "node1")]
        site.assert_whole("base", "left")
