name: swig
summary: Generates bindings of C and C++ code for scripting languages
homepage: https://www.swig.org
license: GPL-3.0-or-later
category: build tool
versions: []

detect:
  programs: [swig]
  version: {run: [swig, -version], match: 'SWIG Version ([0-9][0-9.]*[0-9])'}
system_packages: {debian: swig, rhel: swig}
