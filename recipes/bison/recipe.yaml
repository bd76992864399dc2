name: bison
summary: Parser generator
homepage: https://www.gnu.org/software/bison
license: GPL-3.0-or-later
category: build tool
languages: [c]
url: "https://ftp.gnu.org/gnu/bison/bison-${version}.tar.gz"

versions:
  - version: "3.8.2"
    sha256: "06c9e13bdf7eb24d4ceb6b59205a4f67c2c7e7213119644430fe82fbd14a0abb"
    alternates:
      # Debian's repack has no manual.
      - sha256: "dff8a3c96dd34121828f62a7fa49e1f7765815b89e59f564e8d2a9e71c177be5"
        prepare:
          - {edit: Makefile.in, match: '^(INFO_DEPS =|all-local:|examples/extracted.stamp:) .*$', replace: '\1'}
  - {version: "3.8.1", sha256: "ce318a47196155fb7c26912b513102f3d0e14757c2e495e34608757b61339c5c"}
  - {version: "3.8", sha256: "d5d184d421aee15603939973a6b0f372f908edfb24c5bc740697497021ad9458"}

depends:
  - {spec: m4, type: [build, run]}

detect:
  programs: [bison]
  companions: [yacc]
  version: {run: [bison, --version], match: 'GNU Bison\) ([0-9][0-9.]*[0-9])'}
system_packages: {debian: bison, rhel: bison}

build:
  system: autotools

checks:
  - {run: ["${prefix}/bin/bison", --version], expect: "${version}"}

tests:
  - name: makes a parser
    run: |
      echo "%% pair: 'a' 'b';" >demo.y
      bison demo.y && grep yyparse demo.tab.c
    expect: "^yyparse "
