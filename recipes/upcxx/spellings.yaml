spack: {lacks: [network, pmi]}

aliases:
  - {spec: build_system=generic, means: ""}
