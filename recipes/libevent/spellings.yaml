aliases:
  - {spec: [~openssl, build_system=autotools], means: ""}
  - {spec: "+openssl", message: "libevent_openssl is not built, so leave this out"}
