name: munge
summary: Tells the nodes of a cluster who a process is
homepage: https://dun.github.io/munge/
license: LGPL-3.0-or-later
cpe: "cpe:2.3:a:opensuse:munge"
versions: []  # it has to match the host's daemon, so it comes from the host

advisories:
  - id: CVE-2026-25506
    when: "@0.5:0.5.17"
    summary: A local user can get at the daemon's key, and then pass for anyone
    url: https://www.cve.org/CVERecord?id=CVE-2026-25506

detect:
  programs: [munge]
  files: [include/munge.h, lib/libmunge.so]
  version: {run: [munge, --version], match: '^munge-([0-9.]*[0-9])'}
system_packages: {debian: munge libmunge-dev, rhel: munge munge-devel}
