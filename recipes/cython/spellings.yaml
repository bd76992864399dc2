spack: {name: py-cython}
