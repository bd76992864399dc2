# What every MPI has to prove. The tests choose no transport, and so get what a user gets.
test_files: [answers, mpi.sh, ranks.sh, two-nodes.c, two-nodes.sh]

checks:
  - {run: sh mpi.sh alone, expect: "^ranks: 1, .* wrong: 0$", skip: &skipped "^skipped: (.*)"}

tests:
  - name: right answers on one node
    run: sh mpi.sh here
    expect: "^ranks: 4, .* wrong: 0$"
    skip: *skipped
    timeout: 1200
    inherit: &settings ["UCX_*", FI_PROVIDER, "FI_VERBS_*", "FI_CXI_*", "OMPI_MCA_*", "PRTE_MCA_*", "PMIX_MCA_*",
                        "MPIR_CVAR_*", "HYDRA_*", I_MPI_FABRICS, I_MPI_OFI_PROVIDER, "MVP_*"]
  - name: right answers between two nodes
    nodes: 2
    packets: 100
    run: sh mpi.sh across
    expect: "^ranks: 2, .* wrong: 0$"
    skip: *skipped
    timeout: 1800
    inherit: *settings
