name: intel-oneapi-mpi
summary: Intel's MPI library
homepage: https://www.intel.com/content/www/us/en/developer/tools/oneapi/mpi-library.html
license: LicenseRef-Intel-Simplified-Software-License
category: runtime library
versions: []

# Each names the releases in which it was seen.
advisories:
  - id: mpi-neighbor-order
    when: "@2021.17"
    summary: Neighbor all-to-alls mix their blocks if one rank is a neighbor more than once, as on a small periodic grid
  - id: intel-mpi-stale-request
    when: "@2021.17"
    summary: Waiting for MPI_Rput crashes once a persistent collective has been freed
  - id: intel-mpi-short-int
    when: "@2021.17"
    summary: Between nodes, MPI_Accumulate gives the wrong MPI_MAXLOC and MPI_MINLOC of MPI_SHORT_INT

variants:
  wrappers: {default: true, description: "Has mpicc and the headers, and is not only the run time"}

provides:
  - {spec: "mpi@:3.1", when: "+wrappers"}
  - {spec: "mpi@:4.1", when: "@2021.17:+wrappers"}

detect:
  programs: [mpiexec]
  # Spack's prefix is the top of oneAPI, or the folder above it.
  prefixes: [$I_MPI_ROOT, intel64, oneapi, "mpi/${version}", "mpi/${version.major_minor}",
             "mpi/${version.major_minor}.*", "impi/${version}", "compilers_and_libraries_${version}/linux/mpi"]
  files: ["lib/**/libmpi.so*"]
  version:
    run: [mpiexec, --version]
    match: '^Intel\(R\) MPI Library.* Version ([0-9]+) Update ([0-9]+)|^Intel\(R\) MPI Library.* Version ([0-9.]+)'
  run_time_files: [bin, "lib/*", etc, libfabric, opt]  # its tuning files are in etc or opt/mpi/etc
  variants:
    - {spec: "+wrappers", file: bin/mpicc}

include: [mpi]

env:
  run:
    - {set: MPICC, value: "${prefix}/bin/mpicc"}
    - {set: MPICXX, value: "${prefix}/bin/mpicxx"}
    - {set: MPIF77, value: "${prefix}/bin/mpif77"}
    - {set: MPIF90, value: "${prefix}/bin/mpif90"}
    - {set: I_MPI_ROOT, value: "${prefix}"}
    # Before oneAPI, the copy is the folder intel64 within the root.
    - {set: I_MPI_ROOT, value: "${prefix}/../intel64/.."}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/lib/release"}
    # Its own libfabric, where each layout has it: up to 2021.10, from 2021.11, and conda's.
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/libfabric/lib"}
    - {prepend: LD_LIBRARY_PATH, value: "${prefix}/opt/mpi/libfabric/lib"}
    - {prepend: FI_PROVIDER_PATH, value: "${prefix}/lib"}
    - {prepend: FI_PROVIDER_PATH, value: "${prefix}/libfabric/lib/prov"}
    - {prepend: FI_PROVIDER_PATH, value: "${prefix}/opt/mpi/libfabric/lib/prov"}
  dependents:
    - {set: I_MPI_CC, value: "${compiler.cc}"}
    - {set: I_MPI_CXX, value: "${compiler.cxx}"}
    - {set: I_MPI_FC, value: "${compiler.fc}"}
    - {set: I_MPI_F77, value: "${compiler.fc}"}
    - {set: I_MPI_F90, value: "${compiler.fc}"}
