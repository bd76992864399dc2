name: mpc
summary: Correctly rounded complex arithmetic at any precision
homepage: https://www.multiprecision.org/mpc/
license: LGPL-3.0-or-later
category: runtime library
languages: [c]
url: "https://ftp.gnu.org/gnu/mpc/mpc-${version}.tar.gz"

versions:
  - {version: "1.3.1", sha256: "ab642492f5cf882b74aa0cb730cd410a81edcdbec895183ce930e706c1c759b8"}

depends:
  - "gmp@5:"
  - "mpfr@4.1:"

build:
  system: autotools
  args: [--disable-static, "--with-gmp=${deps.gmp.prefix}", "--with-mpfr=${deps.mpfr.prefix}"]
  after_install:
    - {remove: "lib/*.la"}

checks:
  - {file: "lib/libmpc.so.*"}
  - {file: include/mpc.h, expect: 'define MPC_VERSION_STRING "${version}'}
