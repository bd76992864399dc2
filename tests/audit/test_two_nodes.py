"""`test --hosts` and `test --slurm`. Here both nodes are this host, and their adapters' counters
are files; scripts/lab runs the same over real ssh and RDMA."""

import json
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest

from support import wait_until, write_program
from support.cluster import Centre, Cluster, needs_slurm
from support.skips import needs_root

HOSTS = ("--hosts", "n1,n2")
COUNTERS = {"n1": "mlx5_0/ports/1/counters/port_xmit_packets",
            "n2": "rxe0/ports/1/hw_counters/sent_pkts"}
# As sshd does, it runs shell text in another folder, session and environment. It also leads `sys`
# to the host's own copy.
SSH = """while [ "$1" != -- ]; do shift; done
[ -d {path}/$2 ] || {{ echo "ssh: Could not resolve hostname $2" >&2; exit 255; }}
ln -sfn $2 {path}/sys; echo $2 >>{path}/visits
shift 2; cd / && setsid -w env -i /bin/sh -c "$*" """


class Fabric:
    def __init__(self, site):
        self.site, self.folder = site, site.path / "it's a $folder"
        self.folder.mkdir()
        for host in COUNTERS:
            self.counter(host).parent.mkdir(parents=True)
            self.counter(host).write_text("5000000000\n")
        write_program(site.path / "bin/ssh", SSH.format(path=site.path))
        site.env["PATH"] = f"{site.path}/bin:{site.env['PATH']}"

    def counter(self, host):
        return self.site.path / host / "class/infiniband" / COUNTERS[host]

    def send(self, **packets):
        return "".join(f"echo {5000000000 + count} >{self.counter(host)}; "
                       for host, count in packets.items())

    def install(self, run, **keys):
        self.site.recipe("a", tests=[{"name": "alone", "run": "true"},
                                     {"name": "across", "nodes": 2, "run": run, **keys}])
        self.site.run("install", "a")

    def test(self, *words, status=0):
        result = self.site.run("test", "--json", "--sysfs", self.site.path / "sys", *words, "a",
                               status=status, cwd=self.folder)
        assert list(self.folder.iterdir()) == []
        return json.loads(result.stdout)["tests"][-1]


@pytest.fixture
def fabric(site):
    return Fabric(site)


def test_without_nodes_it_is_skipped_and_says_why(fabric):
    fabric.install("false")
    result = fabric.test()
    assert result["outcome"] == "skipped" and "--hosts A,B or --slurm" in result["detail"]


def test_a_command_runs_on_a_node_as_it_would_here(site, fabric):
    site.env.update(NET_DEVICE="a 'b' $c", NET="no", SLURM_JOB_ID="7")
    show = 'echo "$PWD|$PREFIX|$NET_DEVICE|$NET|$SLURM_JOB_ID|$HPCPKG_HOSTS"'
    fabric.install(f"""{show}; "$HPCPKG_ON" n2 '{show}'; echo in | "$HPCPKG_ON" n1 cat
                       "$HPCPKG_ON" n1 exit 3 || echo $?""", packets=0, inherit=["NET_*"])
    here, there, *rest = fabric.test(*HOSTS)["output"].splitlines()
    assert here == there and here.startswith(f"{fabric.folder}/") and rest == ["in", "3"]
    assert here.endswith(f"|{site.prefix('a')}|a 'b' $c|||n1 n2")
    assert (site.path / "visits").read_text().split()[2:] == ["n2", "n1", "n1"]


def test_figures_reach_the_terminal_json_and_junit(site, fabric):
    fabric.install(fabric.send(n1=250, n2=120) + "echo 1.25 us, 11800.5 MB/s", packets=100,
                   measure={"latency_us": "([0-9.]+) us", "<bandwidth>": "([0-9.]+) MB/s"})
    result = site.run("test", *HOSTS, "--sysfs", "sys", "--json", "--junit", "out.xml", "a",
                      cwd=site.path)
    figures = {"latency_us": 1.25, "<bandwidth>": 11800.5, "rdma_packets": 120}
    assert [test["figures"] for test in json.loads(result.stdout)["tests"]] == [{}, figures]
    properties = ET.parse(site.path / "out.xml").findall(".//*[@name='across']/properties/*")
    assert {each.get("name"): float(each.get("value")) for each in properties} == figures
    assert "latency_us=1.25 <bandwidth>=11800.5 rdma_packets=120" in result.stderr


@pytest.mark.parametrize("sent, keys, detail", [
    ({}, {}, "did not go over RDMA: the adapters of n1 sent 0 packets"),
    ({"n1": 500, "n2": 99}, {"packets": 100}, "the adapters of n2 sent 99 packets"),
    ({"n1": -500, "n2": 500}, {}, "the adapters of n1 sent 0 packets"),
    ({"n1": 9, "n2": 9}, {"expect": "over verbs"}, "nothing matches `over verbs`"),
    ({"n1": 9, "n2": 9}, {"measure": {"rate": "over (.*)"}}, "finds no number for rate"),
])
def test_a_test_that_ends_well_fails_without_its_evidence(fabric, sent, keys, detail):
    fabric.install(fabric.send(**sent) + "echo over tcp", **keys)
    result = fabric.test(*HOSTS, status=1)
    assert detail in result["detail"] and result["output"] == "over tcp\n"


def test_a_node_that_is_absent_or_has_no_adapter_fails_the_test_before_it_runs(fabric):
    fabric.install("echo ran")
    result = fabric.test("--hosts", "n1,n3", status=1)
    assert "n3 cannot be reached" in result["detail"] and "Could not resolve" in result["detail"]
    fabric.counter("n2").unlink()
    result = fabric.test(*HOSTS, status=1)
    assert "n2 has no RDMA adapter" in result["detail"] and result["output"] == ""


def test_a_test_may_give_a_reason_to_skip_it(fabric):
    fabric.install("echo skipped: no plugin", skip="^skipped: (.*)", expect="never")
    result = fabric.test(*HOSTS, status=1)
    assert (result["outcome"], result["detail"]) == ("skipped", "no plugin")


def test_what_a_test_leaves_on_a_node_ends(site, fabric):
    note = site.path / "pid"
    # A node's processes are not ours, so this one is started from outside hpcpkg.
    fabric.install(f"""echo 'echo $$ >{note}; exec sleep 600' >../job.left
                       until [ -s {note} ]; do sleep 0.01; done""", packets=0)
    test = site.start("test", *HOSTS, "a", cwd=fabric.folder)
    wait_until(lambda: any(path.read_text() for path in fabric.folder.glob("*/job.left")))
    left = subprocess.Popen([*fabric.folder.glob("*/enter"), "job.left"], start_new_session=True)
    assert "2 passed" in test.communicate(timeout=60)[1]
    assert left.wait(60) != 0 and not Path("/proc", note.read_text().strip()).exists()


def test_it_fails_if_no_test_used_the_nodes(site, fabric):
    fabric.install("true", packets=0)
    for match, status in ("alone", 1), ("across", 0):
        run = site.run("test", *HOSTS, "--match", match, "a", cwd=fabric.folder, status=status)
        assert ("nothing is proved" in run.stderr) == bool(status)


def test_match_chooses_tests_by_name(site, fabric):
    fabric.install("true")
    assert [test["name"] for test in site.json("test", "--match", "^al", "a")["tests"]] == ["alone"]
    assert "no test's name matches `zz`" in site.fails(1, "test", "--match", "zz", "a")
    assert "--match `(`" in site.fails(2, "test", "--match", "(", "a")


def test_bad_nodes_and_keys_are_refused(site, fabric):
    fabric.install("true")
    for hosts in ("n1", "n1,n2,n3", "n1,", "-oX=y,n2", "n1,n2;id", "n1,n2\nn3"):
        assert "is not two hosts' names" in site.fails(2, "test", f"--hosts={hosts}", "a")
    assert "named twice" in site.fails(2, "test", "--hosts", "n1,n1", "a")
    assert "give one" in site.fails(2, "test", *HOSTS, "--slurm", "a")
    assert "go with --slurm" in site.fails(2, "test", "--partition", "p", "a")
    assert not (site.path / "visits").exists()
    for keys, message in (({"nodes": 3}, "3"), ({"packets": 5}, "goes with `nodes: 2`"),
                          ({"measure": {"x": "("}}, "("), ({"skip": "("}, "(")):
        site.recipe("b", tests=[{"name": "t", "run": "true", **keys}])
        error = site.fails(2, "spec", "b")
        assert "b/recipe.yaml:" in error and message in error


@needs_root
@needs_slurm
def test_slurm_gives_the_nodes_in_one_job(site, fabric):
    (site.path / "sys").symlink_to("n1")
    fabric.install(fabric.send(n1=7) + """srun --nodes=2 printenv SLURMD_NODENAME | sort
        "$HPCPKG_ON" n2 'echo $HPCPKG_HOSTS' """)
    with tempfile.TemporaryDirectory() as path, Centre(Path(path)) as centre:
        cluster = Cluster(centre).start()
        site.env.update(cluster.env)
        result = fabric.test("--slurm", "--partition", "build")
        assert result["output"] == "n1\nn2\nn1 n2\n" and result["figures"] == {"rdma_packets": 7}

        site.program = ["salloc", "--nodes=2", "-Jmine", *site.program]
        assert "did not go over RDMA" in fabric.test("--slurm", status=1)["detail"]
        site.program[1] = "--nodes=1"
        assert "has only n1" in site.fails(2, "test", "--slurm", "a")
        wait_until(lambda: cluster.ask("squeue", "-h") == "")
        jobs = cluster.ask("squeue", "-h", "-tall", "-Si", "-o%j %P %D").splitlines()
        assert jobs == ["hpcpkg-test build 2", "mine main 2", "mine main 1"]
