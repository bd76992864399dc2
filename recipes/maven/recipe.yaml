name: maven
summary: Build tool for Java
homepage: https://maven.apache.org
license: Apache-2.0
category: build tool
versions: []

detect:
  programs: [mvn]
  version: {run: [mvn, --version], match: 'Apache Maven ([0-9][0-9.]*[0-9])'}
system_packages: {debian: maven default-jdk, rhel: maven java-devel}
