name: libffi
summary: Calls functions whose types are known only at run time
homepage: https://sourceware.org/libffi/
license: MIT
category: runtime library
languages: [c, cxx]
url: "https://github.com/libffi/libffi/releases/download/v${version}/libffi-${version}.tar.gz"

versions:
  - {version: "3.4.4", sha256: "d66c56ad259a82cf2a9dfc408b32bf5da52371500b84745f7fb8b645712df676"}

build:
  system: autotools
  args: [--disable-static, --disable-docs, --disable-multi-os-directory, --without-gcc-arch, --disable-builddir]
  # This release calls a function that it has not declared, which GCC 14 and clang 16 refuse.
  make_args: ["AM_CFLAGS=-fexceptions -Wno-implicit-function-declaration"]
  after_install:
    - {remove: "lib/*.la"}

checks:
  - {file: lib/libffi.so, expect: ffi_prep_cif}
