format: 1
# Recipes that describe a compiler, most wanted first.
compilers: [gcc, clang, oneapi, aocc, nvhpc, cce]
providers:
  # A vendor's MPI that is only loaded comes after those that can be built. Cray's is loaded by
  # default, so any other that is loaded beside it was chosen.
  mpi: [openmpi, mpich, hpcx-mpi, intel-oneapi-mpi, mvapich, cray-mpich]
  blas: [openblas, netlib-blas]

host:
  # What starts parallel jobs.
  launcher:
    - {program: srun, value: slurm}
    - {program: aprun, value: alps}
  # Whose PMI library the host has.
  pmi:
    - {file: /usr/include/slurm/pmi2.h, value: slurm}
    - {file: /usr/include/slurm/pmi.h, value: slurm}
    - {file: /opt/cray/pe/pmi/default, value: cray}
  # The compiler drivers of a Cray programming environment are in this folder's bin.
  craype_dir:
    - {env: CRAYPE_DIR}
  # aries on a Cray XC; ofi or ucx on a Cray EX. With no network module loaded, Slingshot's
  # provider in libfabric gives an EX away, and the value is cxi.
  cray_network:
    - {env: CRAYPE_NETWORK_TARGET}
    - {run: [fi_info, -l], match: '^cxi:', value: cxi}
  # The libfabric provider to use on a Cray EX.
  ofi_provider:
    - {run: [fi_info, -l], match: '^cxi:', value: cxi}
