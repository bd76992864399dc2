name: oneapi-level-zero
summary: The Level Zero interface to Intel GPUs
homepage: https://github.com/oneapi-src/level-zero
license: MIT
versions: []  # it has to match a kernel driver, so it comes from the host

# The version is the loader library's, which may lack the release's patch number.
detect:
  prefixes: [$LEVEL_ZERO_ROOT, /usr, /usr/local]
  files: [include/level_zero/ze_api.h, lib/libze_loader.so]
  version: {name: lib/libze_loader.so, match: '\.so\.([0-9]+\.[0-9.]+)'}
system_packages: {debian: libze-dev, rhel: oneapi-level-zero-devel}
