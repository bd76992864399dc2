aliases:
  - {spec: [+shared, build_system=makefile], means: ""}
  - {spec: "+lib", means: "", export: false}
  - {spec: [~lib, ~shared], message: "the shared library is always built, so leave this out"}
