easybuild: {name: MPFR}

aliases:
  - {spec: libs=shared, means: ""}
