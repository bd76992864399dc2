spack: {name: py-wheel}
