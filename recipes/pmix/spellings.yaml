easybuild: {name: PMIx}

aliases:
  - {spec: [~python, build_system=autotools], means: ""}
  - {spec: [~docs, ~pmi_backwards_compatibility, ~restful], means: "", export: false}  # few of Spack's builds have them
