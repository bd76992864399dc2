name: libevent
summary: Event loop library
homepage: https://libevent.org
license: BSD-3-Clause
cpe: "cpe:2.3:a:libevent_project:libevent"
category: runtime library
languages: [c]
url: "https://github.com/libevent/libevent/releases/download/release-${version}-stable/libevent-${version}-stable.tar.gz"

versions:
  - {version: "2.1.13", sha256: "f7e9383b8c0baa81b687e5b5eecc01beefaf1b19b64151d95ed61647fe7a315c"}
  - {version: "2.1.12", sha256: "92e6de1be9ec176428fd2367677e61ceffc2ee1cb119035037a27d346b0403bb"}
  - {version: "2.1.11", sha256: "a65bac6202ea8c5609fd5c7e480e6d25de467ea1917c08290c521752f147283d"}
  - {version: "2.1.10", sha256: "e864af41a336bb11dab1a23f32993afe963c1f69618bd9292b89ecf6904845b0"}
  - {version: "2.1.8", sha256: "965cc5a8bb46ce4199a47e9b2c9e1cae3b137e8356ffdad6d94d3b9069b71dc2"}

advisories:
  - id: CVE-2026-63379
    when: &old "@:2.1.12"
    summary: The HTTP server takes the trailers of a chunked request for headers
    url: https://www.cve.org/CVERecord?id=CVE-2026-63379
  - id: CVE-2026-63381
    when: *old
    summary: Adding a reference to an empty buffer uses freed memory
    url: https://www.cve.org/CVERecord?id=CVE-2026-63381
  - id: CVE-2026-63382
    when: *old
    summary: Loose parsing of chunked HTTP lets a request be smuggled past a proxy
    url: https://www.cve.org/CVERecord?id=CVE-2026-63382
  - id: CVE-2026-63383
    when: *old
    summary: A malformed RPC tag makes it read past a buffer
    url: https://www.cve.org/CVERecord?id=CVE-2026-63383
  - id: CVE-2026-63384
    when: *old
    summary: A huge length in an RPC tag turns negative, and can stop a program
    url: https://www.cve.org/CVERecord?id=CVE-2026-63384
  - id: CVE-2026-63385
    when: *old
    summary: Folded HTTP headers and an encoded NUL in a path can get round access checks
    url: https://www.cve.org/CVERecord?id=CVE-2026-63385
  - id: CVE-2026-63387
    when: *old
    summary: The DNS server code can write one byte past a buffer on the stack
    url: https://www.cve.org/CVERecord?id=CVE-2026-63387
  - id: CVE-2026-63388
    when: *old
    summary: A peer on a Unix socket can overwrite the heap with its address
    url: https://www.cve.org/CVERecord?id=CVE-2026-63388

build:
  system: autotools
  args: [--disable-static, --disable-openssl, --disable-samples, --disable-libevent-regress]
  after_install:
    - {remove: "lib/*.la"}

checks:
  - {file: lib/libevent_core.so}
  - {file: lib/libevent_pthreads.so}
  - {file: lib/pkgconfig/libevent.pc, expect: "^Version: ${version}"}
