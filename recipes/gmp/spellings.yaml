easybuild: {name: GMP}

aliases:
  - {spec: libs=shared, means: ""}
