name: libnl
summary: Libraries for the kernel's netlink interfaces
homepage: https://github.com/thom311/libnl
license: LGPL-2.1-only
cpe: "cpe:2.3:a:libnl_project:libnl"
category: runtime library
languages: [c]
url: "https://github.com/thom311/libnl/releases/download/libnl${version.underscored}/libnl-${version}.tar.gz"

versions:
  - {version: "3.7.0", sha256: "9fe43ccbeeea72c653bdcf8c93332583135cda46a79507bfd0a483bb57f65939"}
  - {version: "3.3.0", sha256: "705468b5ae4cd1eb099d2d1c476d6a3abe519bc2810becf12fb1e32de1e074e4"}

depends:
  - {spec: [bison, flex, pkgconf], type: build}

build:
  system: autotools
  args: [--disable-static, --disable-cli]
  after_install:
    - {remove: "lib/**/*.la"}

checks:
  - {file: "lib/libnl-3.so.*"}
  - {file: "lib/libnl-route-3.so.*"}
  - {file: lib/pkgconfig/libnl-3.0.pc, expect: "^Version: ${version}"}
