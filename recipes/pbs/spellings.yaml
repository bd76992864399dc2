spack: {name: openpbs}
