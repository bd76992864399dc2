spack: {known: false}
