aliases:
  - {spec: [+verbs, build_system=autotools], means: ""}
