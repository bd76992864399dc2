name: gmp
summary: Arithmetic on integers and fractions of any size
homepage: https://gmplib.org
license: LGPL-3.0-or-later OR GPL-2.0-or-later
cpe: "cpe:2.3:a:gmplib:gmp"
category: runtime library
languages: [c]
url: "https://ftp.gnu.org/gnu/gmp/gmp-${version}.tar.xz"

versions:
  - version: "6.3.0"
    sha256: "a3c2b80201b89e68616f4ad30bc66aee4927c3ce50e33929ca819d5c43538898"
    alternates:
      - sha256: "bd2966e6d277f79328e894a5a9f3ba3fbf2ed2be81def5f48623e30c23fb1572"  # Debian's repack, without the manual
        prepare: &no_manual
          - {edit: configure, match: " doc/Makefile ", replace: " "}
          - {edit: Makefile.in, match: "^(SUBDIRS = .*) doc$", replace: '\1'}
  - version: "6.2.1"
    sha256: "fd4829912cddd12f84181c3451cc752be224643e87fac497b69edddadc49b4f2"
    alternates:
      - sha256: "471b9e463e04362a0124f215afc5f0a4b99caedeeb62634c61bbc12988efa64c"  # Debian's, without the manual
        prepare: *no_manual

advisories:
  - id: CVE-2021-43618
    when: "@:6.2.1"
    summary: Crafted input to mpz_inp_raw overflows a buffer on 32-bit machines
    url: https://www.cve.org/CVERecord?id=CVE-2021-43618

depends:
  - {spec: m4, type: build}

build:
  system: autotools
  env:
    # One of configure's test programs is not valid C23.
    - {append: CPPFLAGS, value: -std=gnu17, separator: " ", when: "%gcc@15:"}
  args:
    - --disable-static
    # Left to guess, configure picks assembly code that only the build host's CPU may run.
    - "--build=${host.arch}-linux-gnu"
    - {arg: --enable-fat, when: "target=x86_64:"}
  after_install:
    - {remove: "lib/*.la"}

checks:
  - {file: "lib/libgmp.so.*"}
  - {file: lib/pkgconfig/gmp.pc, expect: "^Version: ${version}"}
