name: spectrum-mpi
summary: IBM's MPI library
homepage: https://www.ibm.com/products/spectrum-mpi
license: LicenseRef-IBM-Spectrum-MPI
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
    - {set: OPAL_PREFIX, value: "${prefix}"}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/lib"}
  dependents:
    - {set: OMPI_CC, value: "${compiler.cc}"}
    - {set: OMPI_CXX, value: "${compiler.cxx}"}
    - {set: OMPI_FC, value: "${compiler.fc}"}
    - {set: OMPI_F77, value: "${compiler.fc}"}
