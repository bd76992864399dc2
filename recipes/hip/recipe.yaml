name: hip
summary: The GPU compiler and run-time of AMD's ROCm
homepage: https://github.com/ROCm/HIP
license: MIT
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  programs: [hipcc]
  prefixes: [$HIP_PATH, $ROCM_PATH, /opt/rocm]
  files: [include/hip/hip_runtime.h, lib/libamdhip64.so]
  version:
    file: include/hip/hip_version.h
    match: 'HIP_VERSION_MAJOR ([0-9]+)[[:space:]]+#define HIP_VERSION_MINOR ([0-9]+)'
system_packages: {debian: hipcc, rhel: hip-devel}
