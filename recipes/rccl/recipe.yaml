name: rccl
summary: Collectives between AMD GPUs
homepage: https://github.com/ROCm/rccl
license: BSD-3-Clause
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  prefixes: [$ROCM_PATH, /opt/rocm, /usr]
  files: [include/rccl/rccl.h, lib/librccl.so]
  version:
    file: include/rccl/rccl.h
    match: 'NCCL_MAJOR ([0-9]+)[[:space:]]+#define NCCL_MINOR ([0-9]+)[[:space:]]+#define NCCL_PATCH ([0-9]+)'
system_packages: {debian: librccl-dev, rhel: rccl-devel}
