name: autoconf
summary: Makes configure scripts
homepage: https://www.gnu.org/software/autoconf
license: GPL-3.0-or-later
category: build tool
languages: []
url: "https://ftp.gnu.org/gnu/autoconf/autoconf-${version}.tar.gz"

versions:
  - version: "2.72"
    sha256: "afb181a76e1ee72832f6581c0eddf8df032b83e2e0239ef79ebedc4467d92d6e"
    alternates:
      - sha256: "ba885c1319578d6c94d46e9b0dceb4014caafe2490e437a0dbca3f270a223f5a"
        url: "https://ftp.gnu.org/gnu/autoconf/autoconf-${version}.tar.xz"
  - {version: "2.71", sha256: "431075ad0bf529ef13cb41e9042c542381103e80015686222b8a9d4abef42a1c"}
  - {version: "2.70", sha256: "f05f410fda74323ada4bdc4610db37f8dbd556602ba65bc843edb4d4d4a1b2b7"}

depends:
  - {spec: [m4, perl], type: [build, run]}

detect:
  programs: [autoreconf]
  companions: [autoheader, autom4te, autoscan, autoupdate, ifnames]
  version: {run: [autoreconf, --version], match: 'GNU Autoconf\) ([0-9][0-9.]*[0-9])'}
system_packages: {debian: autoconf, rhel: autoconf}

build:
  system: autotools

checks:
  - {run: ["${prefix}/bin/autoconf", --version], expect: "${version}"}

tests:
  - name: makes a configure script
    run: |
      echo 'AC_INIT([demo], [1.2]) AC_OUTPUT' >configure.ac
      autoconf && ./configure --version
    expect: "^demo configure 1.2$"
