name: lustre
summary: Client library of the Lustre file system
homepage: https://www.lustre.org
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  programs: [lfs]
  files: [include/lustre/lustreapi.h, lib/liblustreapi.so]
  version: {run: [lfs, --version], match: '^lfs ([0-9.]*[0-9])'}
system_packages: {debian: lustre-client-utils lustre-dev, rhel: lustre-client lustre-client-devel}
