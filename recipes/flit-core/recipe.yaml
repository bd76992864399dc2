name: flit-core
summary: Builds Python packages that have no compiled code
homepage: https://flit.pypa.io
license: BSD-3-Clause
languages: []

versions:
  - version: "3.12.0"
    git: "https://github.com/pypa/flit.git"
    tag: "${version}"
    alternates: [{sha256: "1c80f34dd96992e7758b40423d2809f48f640ca285d0b7821825e50745ec3740"}]  # as Debian has it

build: {system: python, dir: flit_core, imports: [flit_core.buildapi]}
