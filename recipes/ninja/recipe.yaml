name: ninja
summary: Runs the builds that Meson plans
homepage: https://ninja-build.org
license: Apache-2.0
category: build tool
versions: []

detect:
  programs: [ninja]
  version: {run: [ninja, --version], match: '^([0-9][0-9.]*[0-9])'}
system_packages: {debian: ninja-build, rhel: ninja-build}
