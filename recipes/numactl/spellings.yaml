aliases:
  - {spec: build_system=autotools, means: ""}
