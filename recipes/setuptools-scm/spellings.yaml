spack: {name: py-setuptools-scm}
