name: meson
summary: Build system generator
homepage: https://mesonbuild.com
license: Apache-2.0
category: build tool
versions: []

detect:
  programs: [meson]
  version: {run: [meson, --version], match: '^([0-9][0-9.]*[0-9])'}
system_packages: {debian: meson, rhel: meson}
