name: knem
summary: Copies between processes, through a kernel module
homepage: https://knem.gitlabpages.inria.fr
license: BSD-3-Clause
versions: []  # it has to match a kernel driver, so it comes from the host

# The OFED packages put the version in the folder's name, and knem.pc outside that folder.
detect:
  prefixes: [$KNEM_HOME, "/opt/knem-*"]
  files: [include/knem_io.h]
  version: {name: ., match: '^knem-([0-9.]*[0-9])'}
