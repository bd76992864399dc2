name: libtool
summary: Builds shared libraries portably
homepage: https://www.gnu.org/software/libtool
license: GPL-2.0-or-later
category: build tool
languages: [c]
url: "https://ftp.gnu.org/gnu/libtool/libtool-${version}.tar.gz"

versions:
  - version: "2.6.2"
    sha256: "24adb3aa9ae035c70faba344af57d73215eb89281045af6c7ccd307751f8b0bf"
    alternates:
      - sha256: "24298b805b633bb8c5f25d0b6f7078c85039e690fc1990a273604e5136cf67b3"  # Debian's repack
  - version: "2.5.4"
    sha256: "da8ebb2ce4dcf46b90098daf962cffa68f4b4f62ea60f798d0ef12929ede6adf"
    alternates:
      - sha256: "d9189031edeaa6aa74695b2aeb80a8c26df50b29d8b72c991667e01adecea42c"  # Debian's repack
  - {version: "2.4.7", sha256: "04e96c2404ea70c590c546eba4202a4e12722c640016c12b9b2f1ce3d481e9a8"}
  - {version: "2.4.6", sha256: "e3bd4d5d3d025a36c21dd6af7ea818a2afcd4dfc1ea5a17b39d7854bcd0c06e3"}

depends:
  - {spec: m4, type: [build, run]}

detect:
  programs: [libtoolize]
  version: {run: [libtoolize, --version], match: 'GNU libtool\) ([0-9][0-9.]*[0-9])'}
system_packages: {debian: libtool, rhel: libtool}

build:
  system: autotools

checks:
  - {run: ["${prefix}/bin/libtoolize", --version], expect: "${version}"}

tests:
  - name: makes a shared library
    run: |
      echo 'int answer = 42;' >demo.c
      libtool --tag=CC --mode=compile $CC -c demo.c
      libtool --tag=CC --mode=link $CC -o libdemo.la demo.lo -rpath /lib && ls .libs
    expect: "^libdemo.so.0$"
