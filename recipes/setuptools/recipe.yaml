name: setuptools
summary: Builds Python packages, from setup.py or pyproject.toml
homepage: https://setuptools.pypa.io
license: MIT
languages: []

versions:
  - version: "78.1.1"
    git: "https://github.com/pypa/setuptools.git"
    tag: "v${version}"
    alternates: [{sha256: "fcc17fd9cd898242f6b4adfaca46137a9edef687f43e6f78469692a5e70d851d"}]  # as Debian has it

depends:
  - {spec: "python@3.9:", type: [build, run]}

build: {system: python}
