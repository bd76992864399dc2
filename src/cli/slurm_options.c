#include "cli/slurm_options.h"

#include "slurm/job_files.h"
#include "slurm/slurm.h"
#include "util/fs.h"

static strs job_command(struct session *s)
{
    static const enum option_id passed[] = {OPT_CONFIG, OPT_FILE,       OPT_OFFLINE,   OPT_TEST,
                                            OPT_RESUME, OPT_NO_SANDBOX, OPT_KEEP_STAGE};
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

bool slurm_options_read(struct session *s)
{
    struct slurm_settings *slurm = &s->config.slurm;
    const char *const *options = s->call.options;
    if (!given(s, OPT_SLURM) &&
        (options[OPT_ACCOUNT] || options[OPT_PARTITION] || options[OPT_TIME]))
        return diag_input(s->diag, "--account, --partition and --time go with --slurm");
    slurm->account = str_or(options[OPT_ACCOUNT], slurm->account);
    slurm->partition = str_or(options[OPT_PARTITION], slurm->partition);
    slurm->time = str_or(options[OPT_TIME], slurm->time);
    return true;
}

bool slurm_options_set_up(struct session *s, struct installer *in)
{
    if (!slurm_options_read(s))
        return false;
    if (!given(s, OPT_SLURM))
        return true;
    if (given(s, OPT_JOBS))
        s->config.slurm.cores = in->options.jobs;
    in->options.batch = &SLURM;
    in->options.job_command = job_command(s);
    return true;
}

bool slurm_options_read_job(struct session *s, struct installer *in, struct install_order *out)
{
    struct world world;
    return session_open_world(s, &world) &&
           job_take_order(in, &world, s->call.options[OPT_JOB], out, s->diag);
}
