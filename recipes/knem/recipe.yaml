name: knem
summary: Copies between processes, through a kernel module
homepage: https://knem.gitlabpages.inria.fr
license: BSD-3-Clause
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  prefixes: ["/opt/knem*", /usr]
  files: [include/knem_io.h]
  version: {file: lib/pkgconfig/knem.pc, match: '^Version: ([0-9.]+[0-9])'}
