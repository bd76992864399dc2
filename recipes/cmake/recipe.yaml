name: cmake
summary: Build system generator
homepage: https://cmake.org
license: BSD-3-Clause
category: build tool
languages: [c, cxx]
url: "https://github.com/Kitware/CMake/releases/download/v${version}/cmake-${version}.tar.gz"

versions:
  - {version: "4.3.4", sha256: "fdeff897b9eb49d764539f2b1edc6eb7e1440df325678a97c1978499e931adda"}
  - {version: "4.3.3", sha256: "cba4bb7a44edf2877bb6f059932896383babe435b3a8c3b5df48b4aa41c9bb85"}
  - {version: "4.2.3", sha256: "7efaccde8c5a6b2968bad6ce0fe60e19b6e10701a12fce948c2bf79bac8a11e9"}
  - {version: "4.1.5", sha256: "50ce77215cf266630fa5de97c360f4c313bb79f94b35236b63c1216de3196356"}

detect:
  programs: [cmake]
  companions: [ctest, cpack]
  version: {run: [cmake, --version], match: 'cmake version ([0-9][0-9.]*[0-9])'}
system_packages: {debian: cmake, rhel: cmake}

build:
  system: autotools
  args: [--no-qt-gui, --, -DCMAKE_USE_OPENSSL=OFF, -DBUILD_CursesDialog=OFF, -DBUILD_TESTING=OFF]

checks:
  - {run: ["${prefix}/bin/cmake", --version], expect: "${version}"}

tests:
  - name: builds a project
    run: |
      echo 'int main(void) { return 0; }' >demo.c
      printf '%s\n' 'cmake_minimum_required(VERSION 3.18)' 'project(demo C)' 'add_executable(demo demo.c)' >CMakeLists.txt
      cmake -B out && cmake --build out && out/demo
    expect: "Built target demo"
