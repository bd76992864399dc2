name: hiredis
summary: Client library for Redis
homepage: https://github.com/redis/hiredis
license: BSD-3-Clause
cpe: "cpe:2.3:a:redis:hiredis"
category: runtime library
languages: [c]
url: "https://github.com/redis/hiredis/archive/refs/tags/v${version}.tar.gz"

versions:
  - {version: "1.2.0", sha256: "82ad632d31ee05da13b537c124f819eb88e18851d9cb0c30ae0552084811588c"}
  - {version: "1.1.0", sha256: "fe6d21741ec7f3fc9df409d921f47dfc73a4d8ff64f4ac6f1d95f951bf7f53d6"}
  - {version: "1.0.2", sha256: "e0ab696e2f07deb4252dda45b703d09854e53b9703c7d52182ce5a22616c3819"}
  - {version: "0.14.1", sha256: "2663b2aed9fd430507e30fc5e63274ee40cdd1a296026e22eafd7d99b01c8913"}

advisories:
  - id: CVE-2021-32765
    when: "@:1.0.0"
    summary: A crafted multi-bulk reply overflows a size, and then a buffer
    url: https://www.cve.org/CVERecord?id=CVE-2021-32765

build:
  system: make
  args: [LIBRARY_PATH=lib]  # the Makefile's name for the library folder
  after_install:
    - {remove: "lib/*.a"}

checks:
  - {file: include/hiredis/hiredis.h}
  - {file: "lib/libhiredis.so.*"}
