#include "slurm/queue.h"

#include "util/pattern.h"
#include "util/proc.h"

#include <stdlib.h>
#include <unistd.h>

/* sbatch itself goes on trying for two minutes while the controller is full. */
enum { COMMAND_SECONDS = 300 };
enum { FIRST_FEDERATED_ID = 1 << 26 };
#define DIGITS "0123456789"

static bool is_one_of(const char *word, const char *const *words)
{
    for (; *words; words++)
        if (str_eq(word, *words))
            return true;
    return false;
}
#define IS_ONE_OF(word, ...) is_one_of((word), (const char *const[]){__VA_ARGS__, NULL})

/* The user's defaults for a job's account, place and size count. Those that change what the
 * commands print or do would mislead us, and an outer job's variables or make's pool would mislead
 * the job. */
static bool is_passed_on(const char *name)
{
    if (str_starts(name, "SLURM_"))
        return IS_ONE_OF(name, "SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT",
                         "SLURM_SACK_SOCKET", "SLURM_ACCOUNT", "SLURM_HINT");
    return !str_starts(name, "SQUEUE_") && !str_starts(name, "SCANCEL_") &&
           !IS_ONE_OF(name, "MAKEFLAGS", "SBATCH_ARRAY_INX", "SBATCH_ERROR", "SBATCH_EXPORT",
                      "SBATCH_GET_USER_ENV", "SBATCH_INPUT", "SBATCH_WAIT");
}

/* As sbatch reads them: the last option counts, and else the environment. */
static strs named_clusters(struct arena *a, strs args)
{
    const char *list = str_or(getenv("SLURM_CLUSTERS"), str_or(getenv("SBATCH_CLUSTERS"), ""));
    for (size_t i = 0; i < args.n; i++) {
        const char *arg = args.at[i];
        if (IS_ONE_OF(arg, "-M", "--clusters", "--cluster") && i + 1 < args.n)
            list = args.at[++i];
        else
            list = str_or(str_after(arg, "--clusters="),
                          str_or(str_after(arg, "--cluster="), str_or(str_after(arg, "-M"), list)));
    }
    return str_split(a, str_eq(list, "all") ? "" : list, ",");
}

struct queue queue_open(struct arena *a, strs site_args, const char *name_suffix)
{
    struct queue q = {.arena = a,
                      .site_args = site_args,
                      .name_suffix = name_suffix,
                      .clusters = named_clusters(a, site_args)};
    strs all = env_current(a);
    EACH (line, all)
        if (is_passed_on(str_ndup(a, *line, strcspn(*line, "="))))
            PUSH(a, q.env, *line);
    return q;
}

void queue_close(struct queue *q)
{
    arena_free(&q->seen.arena);
}

static bool ask(const struct queue *q, strs argv, const char **output, struct diag *d)
{
    struct proc p = {.argv = argv, .env = &q->env, .timeout = COMMAND_SECONDS};
    bool ok = proc_run(d->arena, &p, d);
    if (!ok)
        strs_extend(d->arena, &d->notes, str_split(d->arena, p.output, "\n"));
    *output = p.output;
    return ok;
}

static void name_cluster(struct arena *a, strs *argv, const char *cluster)
{
    if (cluster)
        PUSH(a, *argv, str_fmt(a, "--clusters=%s", cluster));
}

static const char *only_cluster(const struct queue *q)
{
    return q->clusters.n == 1 ? q->clusters.at[0] : NULL;
}

/* The clusters of a federation share their numbers and their jobs, and so count as one. */
static void settle_cluster(struct queue *q, const char *cluster, const char *id)
{
    bool is_federated = strtoul(id, NULL, 10) >= FIRST_FEDERATED_ID && q->clusters.n;
    q->clusters = STRS(q->arena, is_federated ? strs_join(q->arena, q->clusters, ",")
                                              : str_dup(q->arena, cluster));
}

static enum entry_state state_of(const char *name, const char *reason)
{
    if (str_eq(name, "PENDING"))
        return str_eq(reason, "DependencyNeverSatisfied") ? ENTRY_DOOMED : ENTRY_PENDING;
    if (IS_ONE_OF(name, "FAILED", "CANCELLED", "TIMEOUT", "NODE_FAIL", "BOOT_FAIL", "OUT_OF_MEMORY",
                  "DEADLINE", "PREEMPTED"))
        return ENTRY_FAILED;
    return str_eq(name, "COMPLETED") ? ENTRY_COMPLETED
           : str_eq(name, "RUNNING") ? ENTRY_RUNNING
                                     : ENTRY_OTHERWISE_OPEN;
}

/* `ID STATE REASON|NAME`. NULL for any other line, such as a site's banner. */
static struct queue_entry *parse_entry(struct arena *a, const char *line, const char *name_suffix)
{
    const char *state = strchr(line, ' '), *reason = state ? strchr(state + 1, ' ') : NULL,
               *name = reason ? strchr(reason, '|') : NULL;
    if (!name || !strspn(line, DIGITS))
        return NULL;
    struct queue_entry *e = NEW(a, struct queue_entry);
    *e = (struct queue_entry){.id = str_ndup(a, line, (size_t)(state - line)),
                              .name = name + 1,
                              .state_name = str_ndup(a, state + 1, (size_t)(reason - state - 1)),
                              .is_ours = str_ends(name + 1, name_suffix)};
    reason = str_ndup(a, reason + 1, (size_t)(name - reason - 1));
    e->state = state_of(e->state_name, reason);
    bool is_held = IS_ONE_OF(e->state_name, "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT");
    if (is_held)
        e->state = ENTRY_PENDING;
    if (is_held ||
        (e->state == ENTRY_PENDING && !IS_ONE_OF(reason, "None", "Dependency", "Priority",
                                                 "Resources", "Cleaning", "WaitingForScheduling")))
        e->trouble = str_eq(reason, "None") ? e->state_name : reason;
    return e;
}

static bool outranks(const struct queue_entry *e, const struct queue_entry *other)
{
    if (!other || entry_is_open(e) != entry_is_open(other))
        return !other || entry_is_open(e);
    return strtoul(e->id, NULL, 10) > strtoul(other->id, NULL, 10);
}

/* A federation lists a job for each cluster that was offered it, and revokes it on all but one. */
static int weight_among_siblings(const struct queue_entry *e)
{
    return str_eq(e->state_name, "REVOKED") ? 0 : entry_is_open(e) ? 2 : 1;
}

/* Gives one of our jobs that is open, or NULL. */
static const struct queue_entry *take_listing(struct queue *q, const char *listing)
{
    struct arena *a = &q->seen.arena;
    const struct queue_entry *ours = NULL;
    arena_free(a);
    q->seen = (struct queue_listing){0};
    strs lines = str_split(a, listing, "\n");
    EACH (line, lines) {
        struct queue_entry *e = parse_entry(a, *line, q->name_suffix),
                           *same = e ? map_get(&q->seen.by_id, e->id) : NULL;
        if (same && weight_among_siblings(e) > weight_among_siblings(same)) {
            *same = *e;
        } else if (e && !same) {
            map_put(a, &q->seen.by_id, e->id, e);
            PUSH(a, q->seen.entries, e);
        }
    }
    EACH (e, q->seen.entries) {
        if (outranks(*e, map_get(&q->seen.by_name, (*e)->name)))
            map_put(a, &q->seen.by_name, (*e)->name, *e);
        q->seen.open += entry_is_open(*e);
        ours = entry_is_open(*e) && (*e)->is_ours ? *e : ours;
    }
    return ours;
}

bool queue_look(struct queue *q, struct diag *d)
{
    struct arena *a = d->arena;
    bool answered = false;
    for (size_t i = 0; i < q->clusters.n || i == 0; i++) {
        const char *cluster = q->clusters.n ? q->clusters.at[i] : NULL, *listing;
        strs argv = STRS(a, "squeue", "--noheader", "--all", "--states=all", "--federation",
                         "--sibling", "--format=%i %T %r|%j", str_fmt(a, "--user=%u", getuid()));
        name_cluster(a, &argv, cluster);
        if (!ask(q, argv, &listing, d))
            continue;
        answered = true;
        const struct queue_entry *ours = take_listing(q, listing);
        if (ours && q->clusters.n > 1)
            settle_cluster(q, cluster, ours->id);
    }
    return answered;
}

/* `ID` or `ID;CLUSTER`, if just one line is that. A site's wrapper may print any others. */
static strs find_reply(struct arena *a, const char *output)
{
    strs lines = str_split(a, output, "\r\n"), found = {0};
    EACH (line, lines)
        if (pattern_find(a, "^[0-9]+(;[^ ;]+)?$", *line) ||
            pattern_find(a, "^Submitted batch job [0-9]+$", *line))
            PUSH(a, found, *line + strcspn(*line, DIGITS));
    return str_split(a, found.n == 1 ? found.at[0] : "", ";");
}

enum submission queue_submit(struct queue *q, strs defaults, strs options, const char **id,
                             struct diag *d)
{
    struct arena *a = d->arena;
    strs argv = STRS(a, "sbatch", "--parsable", "--export=ALL");
    const char *output;
    strs_extend(a, &argv, defaults);
    strs_extend(a, &argv, q->site_args);
    name_cluster(a, &argv, only_cluster(q));
    strs_extend(a, &argv, options);
    /* Slurm's names for these limits, such as QOSMaxSubmitJobPerUserLimit, share a part. */
    if (!ask(q, argv, &output, d))
        return strstr(output, "SubmitJob") ? SUBMISSION_OVER_LIMIT : SUBMISSION_IN_DOUBT;
    strs reply = find_reply(a, output);
    if (reply.n == 2)
        settle_cluster(q, reply.at[1], reply.at[0]);
    if (!reply.n || q->clusters.n > 1) {
        diag_set(d, DIAG_FAILED, NO_LOC, "sbatch did not say which job it made");
        strs_extend(a, &d->notes, str_split(a, output, "\n"));
        return SUBMISSION_IN_DOUBT;
    }
    *id = str_dup(q->arena, reply.at[0]);
    q->seen.open++;
    return SUBMITTED;
}

bool queue_cancel(const struct queue *q, strs which, struct diag *d)
{
    struct arena *a = d->arena;
    strs argv = STRS(a, "scancel", "--quiet");
    const char *output;
    name_cluster(a, &argv, q->clusters.n ? strs_join(a, q->clusters, ",") : NULL);
    strs_extend(a, &argv, which);
    if (!which.n || ask(q, argv, &output, d))
        return true;
    d->message = str_fmt(a, "run `%s`, which failed: %s", strs_shell_line(a, argv), d->message);
    return false;
}
