aliases:
  - {spec: build_system=cmake, means: ""}
