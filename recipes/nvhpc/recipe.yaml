name: nvhpc
summary: The compilers of NVIDIA's HPC SDK, for C, C++ and Fortran
homepage: https://developer.nvidia.com/hpc-sdk
license: LicenseRef-NVIDIA-HPC-SDK-EULA
category: compiler
versions: []

detect:
  programs: [nvc]
  companions: [nvcc]
  prefixes: ["/opt/nvidia/hpc_sdk/Linux_*/*/compilers"]
  version: {run: [nvc, --version], match: '^nv[a-z+]+ ([0-9]+\.[0-9]+)-'}
  compilers: {c: nvc, cxx: nvc++, fortran: nvfortran}
  # With no -tp it builds for the CPU that it runs on. Its `skylake` has AVX-512.
  targets:
    - {target: [x86_64, nocona, core2, nehalem, westmere], flags: -tp=px}
    - {target: [aarch64, ppc64le], flags: []}
    - {target: [broadwell, skylake], flags: -tp=haswell}
    - {target: [skylake_avx512, cascadelake], flags: -tp=skylake}
    - {target: icelake_server, flags: -tp=icelake}
    - {target: znver1, flags: -tp=zen}
    - {target: znver2, flags: -tp=zen2}
    - {target: znver3, flags: -tp=zen3}
    - {target: znver4, flags: -tp=zen4}
    - {target: power8, flags: -tp=pwr8}
    - {target: power9, flags: -tp=pwr9}
    - {flags: "-tp=${cpu}"}
  target_test: [--version]
