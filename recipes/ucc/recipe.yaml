name: ucc
summary: Collective operations over UCX, with offload to adapters and switches
homepage: https://github.com/openucx/ucc
license: BSD-3-Clause
versions: []  # it comes from the host, with the vendor's offloads

detect:
  programs: [ucc_info]
  prefixes: [$HPCX_UCC_DIR]
  files: [include/ucc/api/ucc.h, lib/libucc.so]
  version: {file: include/ucc/api/ucc_version.h, match: 'UCC_VERSION_STRING +"([0-9.]*[0-9])'}
