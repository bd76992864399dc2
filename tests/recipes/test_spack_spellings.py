"""What Spack's spellings mean in the recipes that come with hpcpkg."""

import pytest

from support.machine import Machine

HOST = ("cuda@12.4", "libpsm2@12.0", "lsf@10.1", "pbs@23.6", "ucc@1.3", "slurm@24.05.4",
        "rdma-core@56.0")


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.has(*HOST)
    return machine


@pytest.mark.parametrize("typed, own", [
    ("openmpi~openshmem", "openmpi+ucx"),
    ("openmpi+openshmem fabrics=ofi", "openmpi+ucx+libfabric"),
    ("openmpi fabrics=auto schedulers=auto", "openmpi+ucx+slurm"),
    ("openmpi fabrics=ofi", "openmpi~ucx+libfabric"),
    ("openmpi fabrics=ofi,ucx", "openmpi+ucx+libfabric"),
    ("openmpi fabrics=psm2", "openmpi~ucx+psm2"),
    ("openmpi fabrics=ucc", "openmpi+ucx+ucc"),
    ("openmpi fabrics=cma", "openmpi~ucx"),
    ("openmpi fabrics=verbs", "openmpi@4~ucx+verbs"),
    ("openmpi@1.10 fabrics=verbs schedulers=none", "openmpi@1.10+verbs~tm"),
    ("openmpi fabrics:=none schedulers:=none", "openmpi~ucx~slurm"),
    ("openmpi schedulers=sge", "openmpi~slurm+sge"),
    ("openmpi schedulers=lsf,slurm", "openmpi+slurm+lsf"),
    ("openmpi cuda_arch=80", "openmpi+cuda"),
    ("prrte schedulers=tm", "prrte~slurm+tm"),
    ("ucx simd=none ~ib-hw-tm", "ucx~optimizations~ib_hw_tm"),
    ("ucx cuda_arch=90 libs=shared", "ucx+cuda"),
    ("mpich+pci pmi=pmi device=ch4", "mpich pmi=default"),
    ("libfabric fabrics:=sockets,tcp,udp ~kdreg~level_zero", "libfabric fabrics=sockets,tcp,udp"),
    ("gasnet pmi=2 segment=fast", "gasnet+pmi"),
    ("gasnet pmi=none", "gasnet~pmi"),
    ("ucx ^numactl build_system=autotools", "ucx"),
])
def test_it_gives_what_our_own_spelling_does(machine, typed, own):
    assert machine.plan(typed).node["hash"] == machine.plan(own).node["hash"]


@pytest.mark.parametrize("typed, words", [
    ("openmpi+openshmem fabrics=none", "contradicts"),
    ("openmpi@1.10~internal-hwloc", "contradicts"),
    ("openmpi romio-filesystem=lustre", "`+lustre`"),
    ("ucx libs=shared,static", "write `libs=shared`"),
    ("mpich pmi=pmi2", "`pmi=default`"),
    ("libfabric fabrics=cxi,tcp", "Cray's own"),
    ("hdf5 build_system=cmake", "no CMake package files"),
])
def test_what_our_build_lacks_is_refused(machine, typed, words):
    assert words in machine.refusal(typed)


@pytest.mark.parametrize("kept, dropped", [
    ("openmpi@5.0.5+atomics~cuda~debug~gpfs~internal-hwloc~internal-libevent~internal-pmix~java"
     "~lustre~memchecker~openshmem+rsh~static~two_level_namespace+vt+wrapper-rpath "
     "build_system=autotools fabrics=none romio-filesystem=none schedulers=none", "~romio"),
    ("openmpi@4.1.8+atomics~cuda~cxx~cxx_exceptions~debug+fortran~gpfs~internal-hwloc~ipv6~java"
     "~openshmem~pmi~rocm+romio+rsh~static+vt fabrics:=ucx schedulers:=slurm",
     "~legacylaunchers ~orterunprefix"),
    ("mpich@4.2.3~argobots~cuda+fortran+hwloc+hydra~level_zero+pci~rocm+romio~slurm~vci~verbs"
     "+wrapperrpath~xpmem datatype-engine=auto device=ch4 netmod=ofi pmi=default", "+libxml2"),
    ("hwloc~cairo~cuda~gl~level_zero~libudev~nvml~opencl+pci~rocm build_system=autotools",
     "+libxml2 libs:=static"),
    ("hdf5~cxx~fortran~ipo~java~map+mpi+shared~subfiling~szip~threadsafe+tools api=default "
     "build_type=Release", "~hl build_system=cmake generator=make"),
])
def test_one_error_names_all_that_a_pasted_spec_has_to_lose(machine, kept, dropped):
    message = machine.refusal(f"{kept} {dropped}")
    assert message.count("has no equal") == len(dropped.split())
    assert all(f"`{each.replace(':=', '=')}`" in message for each in dropped.split())
    assert machine.plan(kept).node["name"] in kept
