name: hpcx-mpi
summary: The Open MPI of NVIDIA's HPC-X toolkit
homepage: https://developer.nvidia.com/networking/hpc-x
license: LicenseRef-NVIDIA-HPC-X-EULA
category: runtime library
versions: []

provides: ["mpi@:3.1"]

detect:
  # The prefix is the toolkit's Open MPI, and the version is the toolkit's.
  programs: [ompi_info]
  prefixes: [$HPCX_MPI_DIR, $HPCX_HOME, ompi]
  files: [bin/mpicc]
  version: {file: ../VERSION, match: '^HPC-X v([0-9][0-9.]*[0-9])'}

include: [mpi]

env:
  run:
    - {set: MPICC, value: "${prefix}/bin/mpicc"}
    - {set: MPICXX, value: "${prefix}/bin/mpicxx"}
    - {set: MPIF77, value: "${prefix}/bin/mpif77"}
    - {set: MPIF90, value: "${prefix}/bin/mpif90"}
    # It was built for another folder.
    - {set: OPAL_PREFIX, value: "${prefix}"}
    - {set: PMIX_INSTALL_PREFIX, value: "${prefix}"}
    - {set: HPCX_MPI_DIR, value: "${prefix}"}
    - {set: HPCX_HOME, value: "${prefix}/../ompi/.."}
    # Its libraries have no RPATH to the rest of the toolkit.
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/../sharp/lib"}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/../hcoll/lib"}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/../ucc/lib"}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/../ucx/lib"}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/lib"}
    - {prepend: PATH, value: "${prefix}/../ucx/bin"}
  dependents:
    - {set: OMPI_CC, value: "${compiler.cc}"}
    - {set: OMPI_CXX, value: "${compiler.cxx}"}
    - {set: OMPI_FC, value: "${compiler.fc}"}
    - {set: OMPI_F77, value: "${compiler.fc}"}
