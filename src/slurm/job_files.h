/* The files by which a Slurm job and the command that submitted it speak, and the job's own end.
 * docs/contributing/formats.md describes them. */
#ifndef HPCPKG_SLURM_JOB_FILES_H
#define HPCPKG_SLURM_JOB_FILES_H

#include "install/tasks.h"
#include "request/request.h"

struct job_files {
    const char *order;  /* what to install: a lock of one package */
    const char *result; /* how long it took, and what became of its suite */
    const char *output; /* Slurm writes it */
};

struct job_files job_files_for(struct arena *a, const struct node *node, const char *root);
bool job_write_order(const char *path, const struct node *node, bool requested, struct diag *d);
/* Sets the task's start and suite, if its job got as far as telling them. */
void job_read_result(const char *path, struct task *t);

/* In a job: the graph of its one package, if this host can install that as it was resolved. From
 * then on, the installer's observer also writes the result. */
bool job_take_order(struct installer *in, const struct world *world, const char *path,
                    struct install_order *out, struct diag *d);

#endif
