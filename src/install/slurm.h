/* Installs through Slurm: a job for each package, which runs `install --job`. */
#ifndef HPCPKG_INSTALL_SLURM_H
#define HPCPKG_INSTALL_SLURM_H

#include "install/install.h"

/* The one spec of a job's file, which is a lock of its package. */
#define SLURM_REQUESTED "requested"
#define SLURM_DEPENDENCY "dependency"

/* As schedule_run. It returns when every job has ended or been cancelled. */
bool slurm_run(struct installer *in, nodes list, const struct graph *graph, struct diag *d);
/* Where Slurm writes a job's own output. */
const char *slurm_output_path(struct arena *a, const struct node *node, const char *root);

#endif
