name: hsa-rocr-dev
summary: The HSA run-time of AMD's ROCm
homepage: https://github.com/ROCm/ROCR-Runtime
license: NCSA
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  prefixes: [$ROCM_PATH, /opt/rocm]
  files: [include/hsa/hsa.h, lib/libhsa-runtime64.so]
  version: {file: .info/version, match: '^([0-9.]+)'}
