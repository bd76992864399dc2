name: openssl
summary: TLS and cryptography
homepage: https://www.openssl.org
license: Apache-2.0
found_as: [ssl, crypto]
cpe: "cpe:2.3:a:openssl:openssl"
# The host's copy has the site's certificates, and gets its security updates.
versions: []

detect:
  prefixes: [/usr]
  files: [include/openssl/ssl.h]
  libraries: [libssl.so, libcrypto.so]
  version: {file: lib/pkgconfig/openssl.pc, match: '^Version: ([0-9.]+[0-9])'}
system_packages: {debian: libssl-dev, rhel: openssl-devel}
