spack: {name: py-packaging}
