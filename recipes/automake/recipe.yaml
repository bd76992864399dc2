name: automake
summary: Makes Makefile templates
homepage: https://www.gnu.org/software/automake
license: GPL-2.0-or-later
category: build tool
languages: [c]
url: "https://ftp.gnu.org/gnu/automake/automake-${version}.tar.gz"

versions:
  - {version: "1.18.1", sha256: "63e585246d0fc8772dffdee0724f2f988146d1a3f1c756a3dc5cfbefa3c01915"}
  - version: "1.17"
    sha256: "8920c1fc411e13b90bf704ef9db6f29d540e76d232cb3b2c9f4dc4cc599bd990"
    preferred: true
    url: "https://ftp.gnu.org/gnu/automake/automake-${version}.tar.xz"
  - {version: "1.16.5", sha256: "07bd24ad08a64bc17250ce09ec56e921d6343903943e99ccf63bbf0705e34605"}
  - {version: "1.16.3", sha256: "ce010788b51f64511a1e9bb2a1ec626037c6d0e7ede32c1c103611b9d3cba65f"}

depends:
  - {spec: [autoconf, perl], type: [build, run]}

detect:
  programs: [automake]
  companions: ["aclocal*"]
  version: {run: [automake, --version], match: 'GNU automake\) ([0-9][0-9.]*[0-9])'}
system_packages: {debian: automake, rhel: automake}

build:
  system: autotools

checks:
  - {run: ["${prefix}/bin/automake", --version], expect: "${version}"}

tests:
  - name: makes a Makefile
    run: |
      printf '%s\n' 'AC_INIT([demo], [1.2])' 'AM_INIT_AUTOMAKE([foreign])' 'AC_CONFIG_FILES([Makefile])' AC_OUTPUT >configure.ac
      : >Makefile.am
      autoreconf -i && ./configure && make dist && ls
    expect: "^demo-1.2.tar.gz$"
