aliases:
  - {spec: "~sigsegv", means: ""}
