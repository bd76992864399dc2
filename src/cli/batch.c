#include "cli/batch.h"

#include "install/slurm.h"
#include "stack/bind.h"
#include "util/fs.h"

static strs job_command(struct session *s)
{
    static const enum option_id passed[] = {OPT_CONFIG, OPT_FILE,   OPT_OFFLINE,
                                            OPT_TEST,   OPT_RESUME, OPT_NO_SANDBOX};
    struct arena *a = s->arena;
    strs argv =
        STRS(a, str_or(path_real(a, "/proc/self/exe"), "hpcpkg"), "install", "--root", s->root);
    for (size_t i = 0; i < COUNT(passed); i++) {
        const char *value = s->call.options[passed[i]];
        if (value)
            PUSH(a, argv, str_fmt(a, "--%s", OPTIONS[passed[i]].name));
        if (value && *value)
            PUSH(a, argv, path_absolute(a, NULL, value));
    }
    return argv;
}

bool batch_set_up(struct session *s, struct installer *in)
{
    struct slurm_settings *slurm = &s->config.slurm;
    const char *const *options = s->call.options;
    if (!given(s, OPT_SLURM))
        return !(options[OPT_ACCOUNT] || options[OPT_PARTITION] || options[OPT_TIME]) ||
               diag_input(s->diag, "--account, --partition and --time go with --slurm");
    slurm->account = str_or(options[OPT_ACCOUNT], slurm->account);
    slurm->partition = str_or(options[OPT_PARTITION], slurm->partition);
    slurm->time = str_or(options[OPT_TIME], slurm->time);
    slurm->cores = given(s, OPT_JOBS) ? in->jobs : slurm->cores;
    in->job_command = job_command(s);
    return true;
}

bool batch_read_job(struct session *s, struct installer *in, struct graph *out)
{
    struct arena *a = s->arena;
    struct world world;
    struct binding binding = {.arena = a, .world = &world};
    struct locked_stack job;
    strs faults = {0};
    if (!lock_file_read(a, s->call.options[OPT_JOB], &job, s->diag))
        return false;
    if (job.roots.n != 1)
        return diag_input(s->diag, "%s is not the file of a job", s->call.options[OPT_JOB]);
    if (!session_open_world(s, &world) || !bind_stack(&binding, &job, s->diag))
        return false;
    const struct node *node = job.roots.at[0];
    /* Slurm has been seen to start a job whose dependency had failed. */
    nodes needs = install_needs(a, node);
    EACH (need, needs)
        if ((1U << (*need)->here->state) & STATES_MISSING)
            return diag_fail(s->diag, "%s needs %s, which is not in the store", node_label(a, node),
                             node_id(a, *need));
    bind_blame(&binding, node, &faults);
    if (faults.n) {
        diag_input(s->diag, "%s cannot build %s as it was resolved", fs_host_name(),
                   node_id(a, node));
        strs_extend(a, &s->diag->notes, faults);
        return false;
    }
    in->as_dependency = !str_eq(job.specs.at[0], SLURM_REQUESTED);
    *out = job.graph;
    return true;
}
