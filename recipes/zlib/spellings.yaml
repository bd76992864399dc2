spack: {provides: zlib-api}

aliases:
  - {spec: [+optimize, +pic, +shared, build_system=makefile], means: ""}
