/* This user's jobs in Slurm, through sbatch, squeue and scancel. Nothing here knows of packages. */
#ifndef HPCPKG_SLURM_QUEUE_H
#define HPCPKG_SLURM_QUEUE_H

#include "util/diag.h"
#include "util/map.h"

enum entry_state {
    ENTRY_PENDING,
    ENTRY_DOOMED, /* it pends for a dependency that can never be met */
    ENTRY_RUNNING,
    ENTRY_OTHERWISE_OPEN, /* suspended, completing, or at a sibling in the federation */
    ENTRY_COMPLETED,
    ENTRY_FAILED, /* it has ended in any other way */
};

/* A line of the queue. It lasts until the next look. */
struct queue_entry {
    const char *id, *name;
    enum entry_state state;
    const char *state_name;
    const char *trouble; /* why it pends, unless it only waits for its turn; else NULL */
    bool is_ours;        /* its name ends with the queue's `mark` */
};

static inline bool entry_is_open(const struct queue_entry *e)
{
    return e && e->state < ENTRY_COMPLETED;
}

struct queue_listing {
    struct arena arena;
    VEC(struct queue_entry *) entries;
    struct map by_id, by_name; /* of several with one name: an open one, else the latest */
    size_t open;               /* with those that were submitted since */
};

struct queue {
    struct arena *arena;
    strs site_args, env;
    const char *name_suffix;
    /* Where the jobs may be, if not in the local cluster. The first job settles it, since the
     * others name it by a number that means something else on any other cluster. */
    strs clusters;
    struct queue_listing seen; /* at the last look */
};

/* `site_args` go to each sbatch. */
struct queue queue_open(struct arena *a, strs site_args, const char *name_suffix);
void queue_close(struct queue *q);
/* After a failure, what was seen before stays. */
bool queue_look(struct queue *q, struct diag *d);

enum submission {
    SUBMITTED,
    SUBMISSION_OVER_LIMIT, /* on how many jobs may be in the queue */
    SUBMISSION_IN_DOUBT,   /* it was refused, or the answer was lost and the job is in */
};
/* The site's arguments rank above the `defaults`, and the `options` above both. */
enum submission queue_submit(struct queue *q, strs defaults, strs options, const char **id,
                             struct diag *d);
/* `which` holds numbers of jobs, or one `--name=NAME`. */
bool queue_cancel(const struct queue *q, strs which, struct diag *d);

#endif
