aliases:
  - {spec: [~lex, ~nls], means: ""}
