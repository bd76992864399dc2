# The whole fabric stack. `hpcpkg lock -f stacks/fabric.yaml` pins it for this site.
specs:
  - ucx+thread_multiple
  - ibsim
  - opensm
  - infiniband-diags
  - ibutils
  - gloo~cuda~mpi
  - openmpi@4
  - openmpi@5
  - libfabric
  - mpich
  - gloo~cuda+mpi ^mpich
