name: setuptools-scm
summary: Gives a Python package the version of its git tag or archive
homepage: https://setuptools-scm.readthedocs.io
license: MIT
languages: []

versions:
  - version: "8.2.1"
    git: "https://github.com/pypa/setuptools-scm.git"
    tag: "v${version}"
    alternates: [{sha256: "f28ab4971fded60cbae1a9670a45f32b357dd0d9c0236a0f8a102fd6a9f93b42"}]  # as Debian has it

depends:
  # An older Python would need tomli.
  - {spec: ["python@3.11:", "packaging@20:", "setuptools@61:"], type: [build, run]}

build: {system: python}
