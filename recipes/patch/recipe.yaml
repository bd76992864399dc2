name: patch
summary: Applies patches to sources
homepage: https://www.gnu.org/software/patch
license: GPL-3.0-or-later
category: build tool
versions: []

detect:
  programs: [patch]
  version: {run: [patch, --version], match: 'patch ([0-9][0-9.]*[0-9])'}
system_packages: {debian: patch, rhel: patch}
