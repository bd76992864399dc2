"""Upstream's faults that the shipped recipes keep from users, other than advisories."""

import re

import pytest

from support.machine import Machine


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.has("rdma-core@56.0")
    return machine


def test_hdf5_keeps_away_from_mpich_4_0_over_libfabric(machine):
    assert "parallel tests fail" in machine.refusal("hdf5 ^mpich@4.0.2 netmod=ofi")
    assert machine.plan("hdf5 ^mpich@4.0.2").nodes["mpich"]["variants"]["netmod"] == "ucx"
    assert machine.plan("hdf5 ^mpich netmod=ofi").nodes["mpich"]["version"] != "4.0.2"


def test_numactl_2_0_14_needs_a_compiler_with_the_symver_attribute(machine):
    assert machine.plan("numactl@2.0.14").node["version"] == "2.0.14"
    for name in ("gcc", "g++", "gfortran"):
        machine.program(f"gcc/bin/{name}", "echo 8.5.0")
    machine.has("gcc@8.5.0")
    assert "symver" in machine.refusal("numactl@2.0.14 %gcc@8")


@pytest.mark.parametrize("version, edits", [("2025.10.0", 0), ("2023.9.0", 2), ("2021.3.0", 2)])
def test_the_probes_of_older_upcxx_are_given_ldflags(machine, version, edits):
    steps = [step for step in machine.plan(f"upcxx@{version}").steps if step["kind"] == "edit"]
    assert len(steps) == edits
    lines = {"configure": "c++ conftest.cpp -o conftest.exe -lcuda",
             "utils/system-checks.sh": "c++ -o conftest.o conftest-cc.o -lm"}
    for step in steps:
        line = lines[step["path"]]
        assert re.sub(step["match"], step["replace"], line) == line.replace("c++", "c++ $LDFLAGS")
