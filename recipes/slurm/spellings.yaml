spack: {lacks: [pmi]}
