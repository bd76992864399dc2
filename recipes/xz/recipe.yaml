name: xz
summary: LZMA compression, as liblzma and as programs
homepage: https://tukaani.org/xz/
license: [0BSD, GPL-2.0-or-later]
found_as: [lzma]
cpe: "cpe:2.3:a:tukaani:xz"
category: runtime library
languages: [c]
url: "https://github.com/tukaani-project/xz/releases/download/v${version}/xz-${version}.tar.xz"

versions:
  - {version: "5.8.4", sha256: "4ce24038fd4221e0d13bc1a2de7a4db56e90b92b3bf75321f6c14be73f65de4b"}

build:
  system: autotools
  args: [--disable-nls, --disable-static]
  after_install:
    - {remove: "lib/*.la"}

checks:
  - {file: "lib/liblzma.so.5*"}
  - {run: ["${prefix}/bin/xz", --version], expect: "^liblzma ${version}$"}

tests:
  - {name: packs and unpacks, run: 'seq 9999 | "$PREFIX/bin/xz" | "$PREFIX/bin/xzcat" | tail -n 1', expect: "^9999$"}
