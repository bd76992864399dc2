name: python
summary: The Python interpreter
homepage: https://www.python.org
license: Python-2.0
cpe: "cpe:2.3:a:python:python"
category: build tool
versions: []

detect:
  programs: [python3]
  version: {run: [python3, --version], match: 'Python ([0-9][0-9.]*[0-9])'}
system_packages: {debian: python3, rhel: python3}
