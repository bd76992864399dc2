name: flex
summary: Scanner generator
homepage: https://github.com/westes/flex
license: BSD-2-Clause
category: build tool
languages: [c]
url: "https://github.com/westes/flex/releases/download/v${version}/flex-${version}.tar.gz"

versions:
  - {version: "2.6.4", sha256: "e87aae032bf07c26f85ac0ed3250998c37621d95f8bd748b31f15b33c45ee995"}
  - {version: "2.6.3", sha256: "68b2742233e747c462f781462a2a1e299dc6207401dac8f0bbb316f48565c2aa"}
  - {version: "2.6.1", sha256: "3c43f9e658e45e8aae3cf69fa11803d60550865f023852830d557c5f0623c13b"}

depends:
  - {spec: m4, type: [build, run]}

detect:
  programs: [flex]
  companions: [lex]
  version: {run: [flex, --version], match: 'flex ([0-9][0-9.]*[0-9])'}
system_packages: {debian: flex, rhel: flex}

build:
  system: autotools
  args: [--disable-nls]
  env: [{append: CPPFLAGS, value: -D_GNU_SOURCE, separator: " "}]  # declares reallocarray

audit:
  plugins: ["lib/libfl.so*"]  # its main calls the scanner of the program that links it

checks:
  - {run: ["${prefix}/bin/flex", --version], expect: "${version}"}

tests:
  - name: makes a scanner
    run: |
      printf '%s\n' '%option main' %% '[0-9]+ printf("<%s>", yytext);' >demo.l
      flex demo.l && $CC lex.yy.c -o demo && echo a42b | ./demo
    expect: "^a<42>b$"
