/* The command line at both ends of a Slurm job. */
#ifndef HPCPKG_CLI_SLURM_OPTIONS_H
#define HPCPKG_CLI_SLURM_OPTIONS_H

#include "cli/session.h"

/* Lays --account, --partition and --time over the configuration. */
bool slurm_options_read(struct session *s);
/* Under --slurm, gives the installer the command for its jobs, and the options' settings. */
bool slurm_options_set_up(struct session *s, struct installer *in);
/* In a job: the graph of its one package, once all that it needs is found in the store. */
bool slurm_options_read_job(struct session *s, struct installer *in, struct install_order *out);

#endif
