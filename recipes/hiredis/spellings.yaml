aliases:
  - {spec: [~ssl, ~test, ~test_async, ~test_ssl, build_system=makefile], means: ""}
