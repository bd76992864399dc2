name: libpsm2
summary: Messaging library of Omni-Path adapters
homepage: https://github.com/cornelisnetworks/opa-psm2
license: BSD-3-Clause OR GPL-2.0-only
category: runtime library
languages: [c]
url: "https://github.com/cornelisnetworks/opa-psm2/archive/PSM2_${version}.tar.gz"

versions:
  - {version: "11.2.185", sha256: "8c0446e989feb4a3822791e4a3687060916f7c4612d1e8e493879be66f10db09"}

depends: [numactl]

requires:
  - {any_of: ["target=x86_64:"], message: PSM2 runs on no other architecture}

# The host's copy matches its driver, so it comes first. Its version is the library's, as no file names the release.
detect:
  prefixes: [/usr]
  files: [include/psm2.h, lib/libpsm2.so]
  version: {name: lib/libpsm2.so, match: '\.so\.([0-9.]+)'}
system_packages: {debian: libpsm2-dev, rhel: libpsm2-devel}

build:
  system: make
  before_build:
    - {edit: Makefile, match: ' -j \$\(nthreads\)', replace: ""}  # it would run twice as many jobs as there are cores
    - {edit: buildflags.mak, match: '^[[:blank:]]+\$\(warning .*$', replace: ""}  # make takes this line for a rule's command
  args:
    - WERROR=
    - "CFLAGS=$(CPPFLAGS)"
    - {arg: PSM_DISABLE_AVX2=1, unless: "target=x86_64_v3:"}  # AVX is the least that it can do with
    - group: ["DESTDIR=${prefix}", LIBDIR=/lib, UDEVDIR=/etc/udev]
  after_install:
    - {move: usr/include, to: include}
    - group: [{remove: usr}, {remove: etc}, {remove: lib/psm2-compat}, {remove: lib/libpsm2.a}]

checks:
  - {file: include/psm2_mq.h}
  - {file: lib/libpsm2.so.2, expect: /dev/hfi1}

tests:
  - name: states its interface
    run: $CC $CPPFLAGS $LDFLAGS -DMAJOR=99 message.c -o message -lpsm2 && ! ./message
    expect: 'This library does not implement version 99\.'
  - name: a message to itself
    run: |
      ls /dev/hfi1_* || { echo "skipped: PSM2 does not start without an Omni-Path adapter"; exit; }
      $CC $CPPFLAGS $LDFLAGS -DMAJOR=2 message.c -o message -lpsm2 && PSM2_DEVICES=self,shm ./message
    expect: "^received: hello$"
    skip: "^skipped: (.*)"
    timeout: 60
