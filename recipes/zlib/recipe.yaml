name: zlib
summary: Compression library
homepage: https://zlib.net
license: Zlib
found_as: [z]
cpe: "cpe:2.3:a:zlib:zlib"
category: runtime library
languages: [c]
url: "https://zlib.net/fossils/zlib-${version}.tar.gz"

versions:
  - version: "1.3.2"
    sha256: "bb329a0a2cd0274d05519d61c667c062e06990d72e125ee2dfa8de64f0119d16"
    alternates:
      - sha256: "7b6903eb019983987b7112eccf90f1703f1c6c0e0cede36564bf611d19ca579d"  # Debian's repack
  - {version: "1.3.1", sha256: "9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23"}
  - {version: "1.3", sha256: "ff0ba4c292013dbc27530b3a81e1f9a813cd39de01ca5e0f8bf355702efa593e"}
  - version: "1.2.13"
    sha256: "b3a24de97a8fdbc835b9833169501030b8977031bcb54b3b3ac13740f846ab30"
    alternates:
      - sha256: "71feb7947e3c00ef125f83b79a4e529bde31171e5babe48b391f06758d1ab0a1"  # Debian's repack

advisories:
  - id: CVE-2026-27171
    when: "@:1.3.1"
    summary: crc32_combine64 and crc32_combine_gen64 can loop for ever
    url: https://www.cve.org/CVERecord?id=CVE-2026-27171
  - id: CVE-2026-85091
    when: "@1.3.1.2:1.3.2"
    summary: gzprintf after a stalled non-blocking write overflows a heap buffer
    url: https://www.cve.org/CVERecord?id=CVE-2026-85091

build:
  system: autotools

checks:
  - {file: "lib/libz.so.1*"}
  - {file: include/zlib.h, expect: 'define ZLIB_VERSION "${version}"'}
