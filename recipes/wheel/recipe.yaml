name: wheel
summary: Packs and unpacks Python's wheels
homepage: https://wheel.readthedocs.io
license: MIT
languages: []

versions:
  - version: "0.46.1"
    git: "https://github.com/pypa/wheel.git"
    tag: "${version}"
    alternates: [{sha256: "fd477efb5da0f7df1d3c76c73c14394002c844451bd63229d8570f376f5e6a38"}]  # as Debian has it

depends:
  - {spec: ["python@3.9:", "packaging@24:"], type: [build, run]}
  - {spec: flit-core, type: build}

build: {system: python}

checks:
  - {run: [wheel, version], expect: "^wheel ${version}$"}
