name: bzip2
summary: Block-sorting compression, as libbz2 and as programs
homepage: https://sourceware.org/bzip2/
license: bzip2-1.0.6
found_as: [bz2]
cpe: "cpe:2.3:a:bzip:bzip2"
category: runtime library
languages: [c]
url: "https://sourceware.org/pub/bzip2/bzip2-${version}.tar.gz"

versions:
  - {version: "1.0.8", sha256: "ab5a03176ee106d3f0fa90e381da478ddae405918153cca248e682cd0c4a2269"}

build:
  system: make
  # Only this Makefile compiles the objects for a shared library, and it installs nothing.
  before_build:
    - {run: [make, -f, Makefile-libbz2_so]}
  after_install:
    - {copy: "libbz2.so.*", to: lib/}
    - {run: [ln, -s, libbz2.so.1.0, "${prefix}/lib/libbz2.so"]}

checks:
  - {file: lib/libbz2.so, expect: BZ2_bzCompress}

tests:
  - {name: packs and unpacks, run: 'seq 9999 | "$PREFIX/bin/bzip2" | "$PREFIX/bin/bzcat" | tail -n 1', expect: "^9999$"}
