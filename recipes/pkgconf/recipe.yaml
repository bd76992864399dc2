name: pkgconf
summary: Compiler and linker flags of libraries, as pkg-config
homepage: http://pkgconf.org
license: ISC
cpe: "cpe:2.3:a:pkgconf:pkgconf"
category: build tool
languages: [c]
url: "https://distfiles.ariadne.space/pkgconf/pkgconf-${version}.tar.xz"

versions:
  - {version: "2.5.1", sha256: "cd05c9589b9f86ecf044c10a2269822bc9eb001eced2582cfffd658b0a50c243"}
  - {version: "2.3.0", sha256: "3a9080ac51d03615e7c1910a0a2a8df08424892b5f13b0628a204d3fcce0ea8b"}
  - {version: "2.2.0", sha256: "b06ff63a83536aa8c2f6422fa80ad45e4833f590266feb14eaddfe1d4c853c69"}
  - {version: "1.8.1", sha256: "644361ada2942be05655d4452eb018791647c31bba429b287f1f68deb2dc6840", preferred: true}

detect:
  programs: [pkg-config]
  version: {run: [pkg-config, --version], match: '^([0-9][0-9.]*[0-9])'}
system_packages: {debian: pkg-config, rhel: pkgconf-pkg-config}

build:
  system: autotools
  after_install:
    - {run: [ln, -s, pkgconf, "${prefix}/bin/pkg-config"]}

checks:
  - {run: ["${prefix}/bin/pkg-config", --version], expect: "${version}"}

tests:
  - name: finds a library's flags
    run: |
      printf '%s\n' 'Name: demo' 'Description: demo' 'Version: 1' 'Libs: -ldemo' >demo.pc
      PKG_CONFIG_PATH=. pkg-config --libs demo
    expect: "^-ldemo"
