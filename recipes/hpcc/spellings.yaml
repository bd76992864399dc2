aliases:
  - {spec: [fft=internal, build_system=makefile], means: ""}
