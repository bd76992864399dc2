name: python
summary: The Python interpreter
homepage: https://www.python.org
license: Python-2.0
found_as: [PythonInterp, PythonLibs]
cpe: "cpe:2.3:a:python:python"
category: build tool
languages: [c]
url: "https://www.python.org/ftp/python/${version}/Python-${version}.tar.xz"

versions:
  - {version: "3.13.5", sha256: "93e583f243454e6e9e4588ca2c2662206ad961659863277afcdb96801647d640"}

# Of the releases that can be built. An older copy of the host's has none.
variants:
  optimizations: {default: false, when: &built "@3.13:", description: "Profile-guided optimisation, for a much longer build"}
  ssl: {default: true, when: *built, description: The ssl module}
  sqlite3: {default: true, when: *built, description: The sqlite3 module}
  readline: {default: true, when: *built, description: The readline and curses modules}

detect:
  programs: [python3]
  version: {run: [python3, --version], match: 'Python ([0-9][0-9.]*[0-9])'}
  unless: {file: pyvenv.cfg, match: home}  # a virtual environment is somebody's own
  real_program: {run: [python3, -ISc, "import sys; print(sys.executable)"], match: '^(/.*)'}
  run_time_files: ["lib/python${version.major_minor}"]
system_packages: {debian: python3 python3-dev, rhel: python3 python3-devel}

depends:
  - {spec: [bzip2, libffi, xz, zlib]}
  - {spec: "openssl@1.1.1:", when: "+ssl"}
  - {spec: sqlite, when: "+sqlite3"}
  - {spec: [ncurses, readline], when: "+readline"}
  - {spec: pkgconf, type: build}

build:
  system: autotools
  minutes: 8
  args:
    - group: [--enable-shared, --without-static-libpython, --without-ensurepip, --without-system-libmpdec]
    - {enable: optimizations}
    - {arg: --disable-test-modules, when: "~optimizations"}  # the profile is taken of the tests
    - {arg: "--with-openssl=${deps.openssl.prefix}", when: "+ssl"}
    # configure builds each module whose library the host happens to have.
    - group: [py_cv_module__dbm=n/a, py_cv_module__gdbm=n/a, py_cv_module__tkinter=n/a, py_cv_module__uuid=n/a]
    - {group: [py_cv_module__ssl=n/a, py_cv_module__hashlib=n/a], when: "~ssl"}
    - {arg: py_cv_module__sqlite3=n/a, when: "~sqlite3"}
    - {group: [py_cv_module_readline=n/a, py_cv_module__curses=n/a, py_cv_module__curses_panel=n/a], when: "~readline"}
  # Otherwise it takes every core.
  make_args: [COMPILEALL_OPTS=-j1]
  before_configure:
    - {edit: configure, match: '--exists --print-errors "libb2"', replace: '--exists "no-libb2"'}
  after_install:
    - {run: [ln, -s, python3, "${prefix}/bin/python"]}

checks:
  - {run: ["${prefix}/bin/python3", --version], expect: "^Python ${version}$"}
  - {run: [python3, -c, "import bz2, ctypes, _decimal, lzma, pyexpat, sysconfig, zlib; sysconfig.get_config_vars()"]}
  - {run: [python3, -c, "import ssl, _hashlib"], when: "+ssl"}
  - {run: [python3, -c, "import sqlite3"], when: "+sqlite3"}
  - {run: [python3, -c, "import curses, readline"], when: "+readline"}

tests:
  - {name: packs data and calls C, run: [python3, -B, modules.py], expect: "^all work$"}
  - {name: makes an environment with pip, run: python3 -m venv env && env/bin/pip --version, expect: "^pip .*/env/"}
