name: libuv
summary: Asynchronous input and output library
homepage: https://libuv.org
license: MIT
cpe: "cpe:2.3:a:libuv:libuv"
category: runtime library
languages: [c]
url: "https://dist.libuv.org/dist/v${version}/libuv-v${version}.tar.gz"

versions:
  - version: "1.50.0"
    sha256: "6dc2b39aa7fa66c04e2e015bf47738b84e1c6b86b8987d57dd432d149d77ee25"
    alternates:
      - sha256: "ec9de6ecf2a780fd2afb3b007947d2cd57c3bb17f3b9e721a66774980d35cd4d"  # Debian's archive
  - {version: "1.48.0", sha256: "7f1db8ac368d89d1baf163bac1ea5fe5120697a73910c8ae6b2fffb3551d59fb"}
  - {version: "1.47.0", sha256: "20c37a4ca77a2107879473c6c8fa0dc1350e80045df98bfbe78f7cd6d7dd2965"}
  - {version: "1.46.0", sha256: "111f83958b9fdc65f1489195d25f342b9f7a3e683140c60e62c00fbaccddddce"}
  - {version: "1.45.0", sha256: "f5b07f65a1e8166e47983a7ed1f42fae0bee08f7458142170c37332fc676a748"}
  - version: "1.44.2"
    sha256: "ccfcdc968c55673c6526d8270a9c8655a806ea92468afcbcabc2b16040f03cb4"
    alternates:
      - sha256: "d79b4b06ef04be85fb890bf39d55942cc64c2e15fd14eaa32dae5dce94485484"  # Debian's archive

advisories:
  - id: CVE-2024-24806
    when: "@1.44:1.47"
    summary: uv_getaddrinfo cuts a long host name short, and so can be led to another host
    url: https://www.cve.org/CVERecord?id=CVE-2024-24806

depends:
  - {spec: cmake, type: build}

build:
  system: cmake
  args:
    - -DBUILD_TESTING=OFF
    - -DCMAKE_POSITION_INDEPENDENT_CODE=ON  # Gloo links the static library into a shared one
    - {arg: -DCMAKE_POLICY_VERSION_MINIMUM=3.5, when: "^cmake@4:"}

checks:
  - {file: "lib/libuv.so.1*"}
  - {file: "lib/libuv*.a"}
  - {file: lib/pkgconfig/libuv.pc, expect: "^Version: ${version}"}
