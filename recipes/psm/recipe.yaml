name: psm
summary: Messaging library of Intel True Scale adapters
homepage: https://github.com/intel/psm
license: BSD-2-Clause OR GPL-2.0-only
versions: []  # it has to match a kernel driver, so it comes from the host

# The version is the library's, as no program or file names the release.
detect:
  prefixes: [/usr]
  files: [include/psm.h, lib/libpsm_infinipath.so]
  version: {name: lib/libpsm_infinipath.so, match: '\.so\.([0-9.]+)'}
system_packages: {debian: libpsm-infinipath1-dev, rhel: infinipath-psm-devel}
