spack: {name: py-setuptools}
