name: m4
summary: Macro processor
homepage: https://www.gnu.org/software/m4
license: GPL-3.0-or-later
category: build tool
languages: [c]
url: "https://ftp.gnu.org/gnu/m4/m4-${version}.tar.gz"

versions:
  - {version: "1.4.21", sha256: "38ae59f7a30bf9c108193cc5c25fbb06014f21e230c7ede2eff614f7b7c37ed8"}
  - {version: "1.4.20", sha256: "6ac4fc31ce440debe63987c2ebbf9d7b6634e67a7c3279257dc7361de8bdb3ef"}
  - version: "1.4.19"
    sha256: "3be4a26d825ffdfda52a56fc43246456989a3630093cced3fbddf4771ee58a70"
    preferred: true
    alternates:
      - sha256: "63aede5c6d33b6d9b13511cd0be2cac046f2e70fd0a07aa9573a04a82783af96"
        url: "https://ftp.gnu.org/gnu/m4/m4-${version}.tar.xz"

detect:
  programs: [m4]
  version: {run: [m4, --version], match: 'GNU M4\) ([0-9][0-9.]*[0-9])'}
system_packages: {debian: m4, rhel: m4}

build:
  system: autotools

checks:
  - {run: ["${prefix}/bin/m4", --version], expect: "${version}"}

tests:
  - name: expands a macro
    run: |
      echo 'define(twice, `eval($1 * 2)'\'')twice(21)' | m4
    expect: "^42$"
