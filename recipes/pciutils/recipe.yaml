name: pciutils
summary: Library and tools that read the configuration of PCI devices
homepage: https://mj.ucw.cz/sw/pciutils/
license: GPL-2.0-or-later
category: runtime library
languages: [c]
url: "https://mj.ucw.cz/download/linux/pci/pciutils-${version}.tar.gz"

versions:
  - {version: "3.13.0", sha256: "a03c88a0aab709b1697ca1753766f443e78297f84c7bcd80a82c1422edd7cb42"}
  - {version: "3.9.0", sha256: "8953a785b2e3af414434b8fdcbfb75c90758819631001e60dd3afb89b22b2331"}

build:
  system: make
  args:
    - group: [SHARED=yes, STRIP=, "SBINDIR=${prefix}/bin", "MANDIR=${prefix}/share/man"]
    # The Makefile would turn these on if the host had them.
    - group: [DNS=no, HWDB=no, LIBKMOD=no, ZLIB=no]
    - install-lib

checks:
  - {file: include/pci/pci.h}
  - {file: lib/libpci.so}
  - {run: [lspci, --version], expect: "lspci version ${version}"}

tests:
  - name: names an adapter
    run: "printf '00:01.0 x\\n00: b3 15 17 10 00 00 00 00 00 00 07 02 00 00 00 00\\n' >dump && lspci -F dump"
    expect: "Infiniband controller: Mellanox .*ConnectX-5"
