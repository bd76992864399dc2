easybuild: {name: MPC}

aliases:
  - {spec: libs=shared, means: ""}
