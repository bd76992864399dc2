name: gdrcopy
summary: Low-latency copies between host and NVIDIA GPU memory
homepage: https://github.com/NVIDIA/gdrcopy
license: MIT
versions: []  # it has to match a kernel driver, so it comes from the host

detect:
  prefixes: [$GDRCOPY_HOME, /usr, /usr/local, /usr/local/gdrcopy]
  files: [include/gdrapi.h, lib/libgdrapi.so]
  version: {name: lib/libgdrapi.so, match: '\.so\.([0-9.]+)'}
