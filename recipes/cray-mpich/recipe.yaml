name: cray-mpich
summary: The MPI library of the HPE Cray Programming Environment
homepage: https://cpe.ext.hpe.com/docs/latest/mpt/mpich/index.html
license: LicenseRef-HPE-Cray-Programming-Environment
category: runtime library
versions: []

provides:
  - "mpi@:3.1"
  - {spec: "mpi@:4.0", when: "@9:"}

detect:
  # Each release has a folder for each compiler. Where nothing says which, it is GCC's newest.
  prefixes: [$CRAY_MPICH_DIR, "/opt/cray/pe/mpich/${version}", "ofi/gnu/*"]
  files: [include/mpi.h, include/cray_version.h]
  version: {file: include/cray_version.h, match: 'define[[:space:]]+CRAY_MPICH_VERSION[[:space:]"]+([0-9]+\.[0-9]+\.[0-9]+)'}

include: [mpi]

env:
  run:
    - {set: MPICC, value: "${prefix}/bin/mpicc"}
    - {set: MPICXX, value: "${prefix}/bin/mpicxx"}
    - {set: MPIF77, value: "${prefix}/bin/mpif77"}
    - {set: MPIF90, value: "${prefix}/bin/mpif90"}
    - {set: CRAY_MPICH_DIR, value: "${prefix}"}
    - {set: CRAY_MPICH_VERSION, value: "${version}"}
  dependents:
    - {set: MPICH_CC, value: "${compiler.cc}"}
    - {set: MPICH_CXX, value: "${compiler.cxx}"}
    - {set: MPICH_FC, value: "${compiler.fc}"}
    - {set: MPICH_F77, value: "${compiler.fc}"}
