/* The command line at both ends of a Slurm job. */
#ifndef HPCPKG_CLI_BATCH_H
#define HPCPKG_CLI_BATCH_H

#include "cli/session.h"

/* Under --slurm, gives the installer the command for its jobs, and the options' settings. */
bool batch_set_up(struct session *s, struct installer *in);
/* In a job: the graph of its one package, once all that it needs is found in the store. */
bool batch_read_job(struct session *s, struct installer *in, struct graph *out);

#endif
