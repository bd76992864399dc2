name: slurm
summary: Job scheduler
homepage: https://slurm.schedmd.com
license: GPL-2.0-or-later
cpe: "cpe:2.3:a:schedmd:slurm"
versions: []  # it has to match the cluster's daemons, so it comes from the host

variants:
  pmi: {default: true, description: Has the headers of its PMI libraries}

# A record names only the branches that were still supported. Older ones are taken to have the fault
# too, unless it lies in the message hashes.
advisories:
  - id: CVE-2023-41914
    when: ["@:22.05.9", "@23.02:23.02.5"]
    summary: Races let a user take over, overwrite or delete files
    url: https://www.cve.org/CVERecord?id=CVE-2023-41914
  - id: CVE-2023-49933
    when: ["@22.05:22.05.10", "@23.02:23.02.6", "@23.11.0"]
    summary: Messages between daemons can be altered without failing their hash check
    url: https://www.cve.org/CVERecord?id=CVE-2023-49933
  - id: CVE-2023-49935
    when: ["@23.02:23.02.6", "@23.11.0"]
    summary: Root's credentials can be replayed to slurmd
    url: https://www.cve.org/CVERecord?id=CVE-2023-49935
  - id: CVE-2023-49936
    when: &of_2023 ["@:22.05.10", "@23.02:23.02.6", "@23.11.0"]
    summary: A null pointer lets an attacker stop the service
    url: https://www.cve.org/CVERecord?id=CVE-2023-49936
  - id: CVE-2023-49937
    when: *of_2023
    summary: A double free lets an attacker stop the service, and perhaps run code
    url: https://www.cve.org/CVERecord?id=CVE-2023-49937
  - id: CVE-2023-49938
    when: ["@:22.05.10", "@23.02:23.02.6"]
    summary: A user can make sbcast open files with groups that are not theirs
    url: https://www.cve.org/CVERecord?id=CVE-2023-49938
  - id: CVE-2024-48936
    when: "@:24.05.3"
    summary: Where stepmgr is used, a user can run processes in another's job
    url: https://www.cve.org/CVERecord?id=CVE-2024-48936
  - id: CVE-2025-43904
    when: ["@:23.11.10", "@24.05:24.05.7", "@24.11:24.11.4"]
    summary: A coordinator of an account can make a user an administrator
    url: https://www.cve.org/CVERecord?id=CVE-2025-43904
  - id: CVE-2026-65107
    when: &of_2026 ["@:25.05.8", "@25.11:25.11.7", "@26.05:26.05.3"]
    summary: A user can make sbcast write files with groups that are not theirs
    url: https://www.cve.org/CVERecord?id=CVE-2026-65107
  - id: CVE-2026-65108
    when: *of_2026
    summary: A user can overflow the heap of slurmstepd while it runs as root
    url: https://www.cve.org/CVERecord?id=CVE-2026-65108
  - id: CVE-2026-65109
    when: *of_2026
    summary: A link makes the clean-up of a container remove other users' files
    url: https://www.cve.org/CVERecord?id=CVE-2026-65109
  - id: CVE-2026-65138
    when: *of_2026
    summary: A user can read the memory of slurmstepd, keys included
    url: https://www.cve.org/CVERecord?id=CVE-2026-65138
  - id: CVE-2026-65139
    when: *of_2026
    summary: Some requests to slurmdbd can inject SQL, and so run code
    url: https://www.cve.org/CVERecord?id=CVE-2026-65139
  - id: CVE-2026-65140
    when: *of_2026
    summary: An operator can become an administrator
    url: https://www.cve.org/CVERecord?id=CVE-2026-65140
  - id: CVE-2026-65165
    when: *of_2026
    summary: A list of nodes with --distribution=arbitrary reaches nodes outside the job
    url: https://www.cve.org/CVERecord?id=CVE-2026-65165
  - id: CVE-2026-65168
    when: *of_2026
    summary: A user can overflow the heap of slurmstepd through its socket
    url: https://www.cve.org/CVERecord?id=CVE-2026-65168

detect:
  programs: [srun]
  libraries: ["libpmi*.so"]
  prefixes: [$SLURM_ROOT, /opt/slurm]
  version: {run: [srun, --version], match: '^slurm[a-z-]* ([0-9][0-9.]*[0-9])'}
  variants:
    - {spec: "+pmi", file: include/slurm/pmi2.h}
system_packages: {debian: slurm-client libpmi2-0-dev, rhel: slurm slurm-devel}
