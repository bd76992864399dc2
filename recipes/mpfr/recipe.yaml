name: mpfr
summary: Correctly rounded floating-point arithmetic at any precision
homepage: https://www.mpfr.org
license: LGPL-3.0-or-later
cpe: "cpe:2.3:a:mpfr:gnu_mpfr"
category: runtime library
languages: [c]
url: "https://ftp.gnu.org/gnu/mpfr/mpfr-${version}.tar.xz"

versions:
  - {version: "4.2.2", sha256: "b67ba0383ef7e8a8563734e2e889ef5ec3c3b898a01d00fa0a6869ad81c6ce01"}
  - {version: "4.2.0", sha256: "06a378df13501248c1b2db5aa977a2c8126ae849a9d9b7be2546fb4a9c26d993"}

depends:
  - "gmp@5:"

build:
  system: autotools
  args: [--disable-static, "--with-gmp=${deps.gmp.prefix}"]
  after_install:
    - {remove: "lib/*.la"}

checks:
  - {file: "lib/libmpfr.so.*"}
  - {file: include/mpfr.h, expect: 'define MPFR_VERSION_STRING "${version}'}
