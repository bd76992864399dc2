name: numactl
summary: NUMA policy library and tools
homepage: https://github.com/numactl/numactl
license: [LGPL-2.1-only, GPL-2.0-only]
found_as: [numa]
category: runtime library
languages: [c]
url: "https://github.com/numactl/numactl/archive/v${version}.tar.gz"

versions:
  - {version: "2.0.19", sha256: "8b84ffdebfa0d730fb2fc71bb7ec96bb2d38bf76fb67246fde416a68e04125e4"}
  - {version: "2.0.18", sha256: "8cd6c13f3096e9c2293c1d732f56e2aa37a7ada1a98deed3fac7bd6da1aaaaf6"}
  - {version: "2.0.17", sha256: "af22829cda8b5bdee3d280e61291697bbd3f9bd372afdf119c9348b88369d40b"}
  - {version: "2.0.16", sha256: "a35c3bdb3efab5c65927e0de5703227760b1101f5e27ab741d8f32b3d5f0a44c"}
  - {version: "2.0.14", sha256: "1ee27abd07ff6ba140aaf9bc6379b37825e54496e01d6f7343330cf1a4487035"}

depends:
  - {spec: [autoconf, automake, libtool], type: build}

conflicts:
  - {spec: "target=ppc64le:", when: "@2.0.18", message: it does not compile with the kernel headers of older systems}

requires:
  - {any_of: ["%gcc@10:"], when: "@2.0.14", message: its symbol versions are malformed unless the compiler has the symver attribute}

build:
  system: autotools
  bootstrap: true
  args: [--disable-static]
  after_install:
    - {remove: "lib/*.la"}

checks:
  - {file: include/numa.h}
  - {file: "lib/libnuma.so.1*"}
  - {file: bin/numactl}
