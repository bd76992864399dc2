name: mvapich
summary: MPI library for InfiniBand and other fabrics, from Ohio State University
homepage: https://mvapich.cse.ohio-state.edu
license: BSD-3-Clause
category: runtime library
versions: []

# Each names the releases in which it was seen.
advisories:
  - id: mpi-neighbor-order
    when: "@4.1"
    summary: Neighbor all-to-alls mix their blocks if one rank is a neighbor more than once, as on a small periodic grid
    url: https://github.com/pmodels/mpich/issues/7945
  - id: mpi-strided-requests
    when: "@4.1"
    summary: Between nodes, MPI_Rget mishandles data that is not contiguous

variants:
  cuda: {default: false, description: Takes buffers on NVIDIA GPUs}

provides:
  - "mpi@:3.1"
  - {spec: "mpi@:4.1", when: "@4:"}

detect:
  # mpiexec gives the version of MPICH's launcher.
  programs: [mpichversion]
  version: {run: [mpichversion], match: '^MVAPICH[-A-Za-z0-9]* Version:[[:space:]]+([0-9][0-9.]*[0-9])'}
  variants:
    - {spec: "+cuda", run: [mpichversion], match: ' --(enable|with)-cuda( |=[^n]|$)'}

include: [mpi]

env:
  run:
    - {set: MPICC, value: "${prefix}/bin/mpicc"}
    - {set: MPICXX, value: "${prefix}/bin/mpicxx"}
    - {set: MPIF77, value: "${prefix}/bin/mpif77"}
    - {set: MPIF90, value: "${prefix}/bin/mpif90"}
  dependents:
    - {set: MPICH_CC, value: "${compiler.cc}"}
    - {set: MPICH_CXX, value: "${compiler.cxx}"}
    - {set: MPICH_FC, value: "${compiler.fc}"}
    - {set: MPICH_F77, value: "${compiler.fc}"}
