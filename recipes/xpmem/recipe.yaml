name: xpmem
summary: Maps another process's memory, through a kernel module
homepage: https://github.com/hpc/xpmem
license: LGPL-2.1-only
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  prefixes: [/opt/xpmem, /opt/cray/xpmem/default, /usr, /usr/local]
  files: [include/xpmem.h, lib/libxpmem.so]
  version: {file: lib/pkgconfig/cray-xpmem.pc, match: '^Version: ([0-9.]+[0-9])'}
