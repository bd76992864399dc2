"""The real stack over Soft-RoCE: the recipes' own tests, then what a user would type."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest

from guests import HPCPKG, NODE1, NODE2, TOP

ROOT = os.environ.get("HPCPKG_LAB_ROOT", "")
COMMAND = [HPCPKG, "--root", ROOT, "--offline"]
SHARED = "/nfs/v4"
UCX, OPENMPI4, OPENMPI5 = "ucx+thread_multiple+rc", "openmpi@4", "openmpi@5"
GLOO = "gloo~mpi~cuda"
BY_SSH, BY_SLURM = "--hosts node1,node2", "--slurm"


def on_host(*words: str) -> str:
    return subprocess.run([*COMMAND, *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def run_test(spec: str, nodes: str, match: str, env: str = "", status: int = 0) -> dict[str, Any]:
    job = NODE1.run(f"cd {SHARED}; {env} {shlex.join(COMMAND)} test --json {nodes} "
                    f"--match '{match}' {spec}", status=status)
    result: dict[str, Any]
    [result] = json.loads(job.output)["tests"]
    return result


@pytest.mark.parametrize("spec, nodes, match", [
    (UCX, BY_SSH, "two nodes"),
    ("libfabric", BY_SLURM, "two nodes"),
    (GLOO, BY_SSH, "two nodes"),
    (OPENMPI4, BY_SSH, "by mpirun"),
    (OPENMPI4, BY_SLURM, "by srun"),
    (OPENMPI5, BY_SLURM, "by mpirun"),
    (OPENMPI5, BY_SLURM, "by srun"),
    ("mpich", BY_SSH, "by mpiexec"),
    ("mpich", BY_SLURM, "by srun"),
])
def test_the_recipe_proves_rdma(spec: str, nodes: str, match: str) -> None:
    result = run_test(spec, nodes, match)
    assert result["outcome"] == "passed"
    [transport] = re.findall("^transport: .*", result["output"], re.M)
    print(transport, result["figures"])
    assert "rxe0" in transport
    assert result["figures"]["latency_us"] > 0 and result["figures"]["bandwidth_mb_s"] > 0


@pytest.mark.parametrize("spec", [OPENMPI4, OPENMPI5, "mpich"])
def test_an_mpi_gives_right_answers_over_rdma(spec: str) -> None:
    result = run_test(spec, BY_SSH, "right answers between")
    print(result["output"])
    assert result["outcome"] == "passed"


def test_traffic_over_tcp_fails_the_test() -> None:
    result = run_test(UCX, BY_SSH, "two nodes", "UCX_TLS=tcp", status=1)
    assert "transport: tcp/eth0" in result["output"]


def loaded(spec: str) -> str:
    return (f". /usr/share/modules/init/bash; module use {ROOT}/modules/tcl; "
            f"module load {on_host('module', 'name', spec).strip()}")


@contextmanager
def both_adapters_send(least: int) -> Iterator[None]:
    def sent() -> list[int]:
        counter = "/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts"
        return [int(node.run(f"cat {counter}").output) for node in (NODE1, NODE2)]

    before = sent()
    yield
    assert min(now - then for now, then in zip(sent(), before)) >= least


def test_ucx_runs_over_ud_through_its_module() -> None:
    perftest = f"{loaded(UCX)}; UCX_TLS=ud timeout 600 ucx_perftest"
    with both_adapters_send(50):
        server = NODE1.start(f"{perftest} -p 13337")
        NODE1.run("timeout 600 sh -c 'until ss -ltn | grep -q :13337; do sleep 1; done'")
        client = NODE2.run(f"{perftest} -p 13337 node1 -t tag_lat -n 50")
        server.finish()
    assert re.search("^Final: +50 ", client.output, re.M)


def test_open_mpi_runs_through_its_module_and_plain_ssh() -> None:
    NODE1.see_host(TOP / "recipes/_include")
    with both_adapters_send(50):
        job = NODE1.run(f"""{loaded(OPENMPI4)}; cd $(mktemp -d -p {SHARED})
            mpicc {shlex.quote(str(TOP))}/recipes/_include/two-nodes.c
            timeout 600 mpirun -H node1,node2 ./a.out 50""")
    assert "ranks on node1 and node2: sum=3" in job.output


LATE_RANK = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
static int rank, delayed;
void *ucp_disconnect_nb(void *endpoint)
{
    void *(*real)(void *) = dlsym(RTLD_NEXT, "ucp_disconnect_nb");
    if (rank == 0 && !delayed++)
        sleep(5);
    return real(endpoint);
}
int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int i = 0; i < 50; i++)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    printf("rank %d ended, delayed: %d\\n", rank, delayed > 0);
}
"""


@pytest.mark.parametrize("spec, launcher", [
    (OPENMPI4, "mpirun -H"), (OPENMPI5, "mpirun -H"), ("mpich", "mpiexec -n 2 -hosts")])
def test_a_rank_that_disconnects_late_still_ends(spec: str, launcher: str) -> None:
    job = NODE1.run(f"""{loaded(spec)}; cd $(mktemp -d -p {SHARED})
        echo {shlex.quote(LATE_RANK)} >late.c; mpicc -rdynamic late.c -ldl
        timeout 120 {launcher} node1,node2 ./a.out""")
    assert "rank 0 ended, delayed: 1" in job.output


@pytest.mark.parametrize("spec, command, transport", [
    (OPENMPI5, "salloc -N2 sh mpi.sh timed srun", "ucx rc_verbs"),
    ("mpich", "sh mpi.sh timed mpiexec", "rc_verbs"),
    ("libfabric", "sh pingpong.sh", "verbs"),
    (GLOO, 'module load rdma-core; export CXX=g++ CPPFLAGS="-I$GLOO_INC -I$RDMA_CORE_INC"; '
           'LDFLAGS="-L$GLOO_LIB" sh verbs.sh', "ibverbs"),
])
def test_the_module_alone_is_enough(spec: str, command: str, transport: str) -> None:
    """The recipe's script, in no environment but a login's and the module's."""
    own = TOP / "recipes" / re.split("[@~]", spec)[0]
    folders = [TOP / "recipes/_include", *own.glob("tests")]
    on_node = ('#!/bin/sh\nnode=$1; shift\n'
               f'exec ssh $node "cd $PWD;" {shlex.quote(loaded(spec))} "; $*"')
    NODE1.see_host(*folders)
    with both_adapters_send(50):
        job = NODE1.run(f"""{loaded(spec)}; cd $(mktemp -d -p {SHARED})
            cp -r {shlex.join(f"{folder}/." for folder in folders)} .
            echo {shlex.quote(on_node)} >on; chmod +x on
            export HPCPKG_HOSTS='node1 node2' HPCPKG_ON=$PWD/on; {command}""")
    assert re.search(f"^transport: {transport}.*rxe0", job.output, re.M)


def test_doctor_names_the_adapter() -> None:
    report = NODE2.run(f"{shlex.join(COMMAND)} doctor").output
    assert "rxe0" in report and "Soft-RoCE" in report
