name: munge
summary: Tells the nodes of a cluster who a process is
homepage: https://dun.github.io/munge/
license: LGPL-3.0-or-later
versions: []  # it has to match the host's daemon, so it comes from the host

detect:
  programs: [munge]
  files: [include/munge.h, lib/libmunge.so]
  version: {run: [munge, --version], match: '^munge-([0-9.]*[0-9])'}
system_packages: {debian: munge libmunge-dev, rhel: munge munge-devel}
