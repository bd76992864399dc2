name: mpt
summary: HPE's MPI library, the Message Passing Toolkit
license: LicenseRef-HPE-MPI
category: runtime library
versions: []  # and it is not looked for, so a site declares its copy

provides: ["mpi@:3.1"]

include: [mpi]

env:
  run:
    - {set: MPICC, value: "${prefix}/bin/mpicc"}
    - {set: MPICXX, value: "${prefix}/bin/mpicxx"}
    - {set: MPIF77, value: "${prefix}/bin/mpif77"}
    - {set: MPIF90, value: "${prefix}/bin/mpif90"}
    - {set: MPI_ROOT, value: "${prefix}"}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/lib"}
  dependents:
    - {set: MPICC_CC, value: "${compiler.cc}"}
    - {set: MPICXX_CXX, value: "${compiler.cxx}"}
    - {set: MPIF90_F90, value: "${compiler.fc}"}
