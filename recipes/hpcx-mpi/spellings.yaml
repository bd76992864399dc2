aliases:
  - {spec: build_system=generic, means: ""}
