name: sqlite
summary: SQL database in a file
homepage: https://www.sqlite.org
license: blessing
cpe: "cpe:2.3:a:sqlite:sqlite"
versions: []

detect:
  prefixes: [/usr]
  files: [include/sqlite3.h]
  version: {file: lib/pkgconfig/sqlite3.pc, match: '^Version: ([0-9.]+[0-9])'}
system_packages: {debian: libsqlite3-dev, rhel: sqlite-devel}
