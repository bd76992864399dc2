name: gmake
summary: GNU make
homepage: https://www.gnu.org/software/make
license: GPL-3.0-or-later
category: build tool
languages: [c]
url: "https://ftp.gnu.org/gnu/make/make-${version}.tar.gz"

versions:
  - version: "4.4.1"
    sha256: "dd16fb1d67bfab79a72f5e8390735c49e3e8e70b4945a15ab1f81ddb78658fb3"
    alternates:
      # Debian's repack has no manual.
      - sha256: "3b16b00ea1079af9f8096bbc71ff7cc00c249fc6a862003da3c42308a0adb0fe"
        prepare:
          - {edit: configure, match: " doc/Makefile ", replace: " "}
          - {edit: Makefile.in, match: '^(SUBDIRS = lib po) doc$|^(man_MANS =).*$', replace: '\1\2'}
  - {version: "4.4", sha256: "581f4d4e872da74b3941c874215898a7d35802f03732bdccee1d4a7979105d18"}
  - {version: "4.3", sha256: "e05fdde47c5f7ca45cb697e973894ff4f5d79e13b750ed57d7b66d8defc78e19"}

detect:
  programs: [make]
  version: {run: [make, --version], match: 'GNU Make ([0-9][0-9.]*[0-9])'}
system_packages: {debian: make, rhel: make}

build:
  system: autotools
  args: [--without-guile, --disable-dependency-tracking]
  # These need no make.
  steps: [{run: [./build.sh]}]
  install_steps: [{run: [./make, install]}]

checks:
  - {run: ["${prefix}/bin/make", --version], expect: "${version}"}

tests:
  - name: follows a rule
    run: |
      echo 'all: ; @echo $(MAKE_VERSION) $(words a b c)' | make -f -
    expect: "^${version} 3$"
