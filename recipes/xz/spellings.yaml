easybuild: {name: XZ}

aliases:
  - {spec: libs=shared, means: ""}
