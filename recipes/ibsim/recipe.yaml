name: ibsim
summary: Simulates the management traffic of an InfiniBand fabric
homepage: https://github.com/linux-rdma/ibsim
license: GPL-2.0-only OR Linux-OpenIB
category: fabric management
languages: [c]

versions:
  - version: "0.12"
    git: https://github.com/linux-rdma/ibsim.git
    commit: "db9c0e46bf23802e92cea5c72b5eea6d9075169a"
    alternates:
      - sha256: "b0d44e3706b60b4a6996ac20d68dbd6dd59d9302664cef7cee47facf044147fc"  # Debian's export

depends:
  - rdma-core

conflicts:
  - {spec: "^rdma-core~mad", message: this rdma-core has no headers of the management libraries}

build:
  system: make
  before_build:
    # A missing `$` loses the simulator when something else is preloaded.
    - {edit: ibsim/ibsim-run.in, match: ':sim_so"', replace: ':$sim_so"'}
    # A packet for a class that no client has open makes it lock through a null pointer.
    - edit: umad2sim/umad2sim.c
      match: "^(\t\t)(pthread_mutex_lock.*\n\t\t/\\* find appropriate)"
      replace: "\\1if (!fd_data) { free_umad_buf(buf); continue; }\n\\1\\2"
  args: ["libpath=${prefix}/lib"]

checks:
  - {file: bin/ibsim}
  - {file: lib/umad2sim/libumad2sim.so}
  - {file: bin/ibsim-run, expect: "^sim_so=${prefix}/lib/umad2sim/"}
