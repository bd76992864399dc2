name: packaging
summary: Python's versions, requirements and platform tags
homepage: https://packaging.pypa.io
license: Apache-2.0 OR BSD-2-Clause
languages: []

versions:
  - version: "25.0"
    git: "https://github.com/pypa/packaging.git"
    tag: "${version}"
    alternates: [{sha256: "d443872c98d677bf60f6a1f2f8c1cb748e8fe762d2bf9d3148b5599295b0fc4f"}]  # as Debian has it

depends:
  - {spec: "python@3.8:", type: [build, run]}
  - {spec: flit-core, type: build}

build: {system: python, imports: [packaging.requirements]}
