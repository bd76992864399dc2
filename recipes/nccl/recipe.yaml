name: nccl
summary: Collectives between NVIDIA GPUs
homepage: https://developer.nvidia.com/nccl
license: BSD-3-Clause
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  prefixes: [$NCCL_ROOT, $NCCL_HOME, $CUDA_HOME, /usr/local/cuda, /usr]
  files: [include/nccl.h, lib/libnccl.so]
  version:
    file: include/nccl.h
    match: 'NCCL_MAJOR ([0-9]+)[[:space:]]+#define NCCL_MINOR ([0-9]+)[[:space:]]+#define NCCL_PATCH ([0-9]+)'
system_packages: {debian: libnccl-dev, rhel: libnccl-devel}
