name: gpfs
summary: Client library of GPFS (IBM Storage Scale)
homepage: https://www.ibm.com/products/storage-scale
versions: []  # it has to match a kernel driver, so it comes from the host

# The version is that of the library's interface, as only root may ask for the release.
detect:
  prefixes: [/usr/lpp/mmfs]
  files: [include/gpfs.h, lib/libgpfs.so]
  version: {file: include/gpfs_fcntl.h, match: '^#define GPFS_FCNTL_CURRENT_VERSION[[:space:]]+([0-9]+)'}
