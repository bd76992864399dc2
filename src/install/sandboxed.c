#include "install/sandboxed.h"

#include "audit/audit.h"
#include "audit/checks.h"
#include "audit/host_libraries.h"
#include "build/execute.h"
#include "build/shortcuts.h"
#include "fetch/source_tree.h"
#include "graph/match.h"
#include "host/compilers.h"
#include "install/worker.h"
#include "util/fs.h"
#include "util/pattern.h"

/* Whether its recipe, a tool or a dependency is in /tmp, which then has to stay in view. */
static bool reads_from_tmp(struct arena *a, const struct plan *plan)
{
    strs texts = {0};
    EACH (dir, plan->node->today.recipe->dirs)
        PUSH(a, texts, str_or(path_real(a, *dir), ""));
    strs_extend(a, &texts, plan->env);
    strs_extend(a, &texts, plan->node->today.site_args);
    return pattern_find(a, "(^|[=:, ]|-[IL])/tmp(/|$)", strs_join(a, texts, "\n"));
}

/* Old configure scripts write to /tmp whatever TMPDIR says, and go on wrongly if they cannot. */
static bool enter_sandbox(const struct installer *in, const struct plan *plan, struct diag *d)
{
    struct arena *a = d->arena;
    const struct sandbox_settings *settings = &in->host->config->store.sandbox;
    const char *tmp = reads_from_tmp(a, plan) ? NULL : path_join(a, plan->stage, "tmp");
    strs writable = STRS(a, plan->stage, plan->node->install.prefix, plan->log);
    strs_extend(a, &writable, settings->writable);
    if (plan->compile_cache)
        PUSH(a, writable, plan->compile_cache);
    return (!tmp || fs_make_dirs(tmp, d)) &&
           sandbox_enter(in->sandbox, writable, tmp,
                         settings->network || node_wants_network(plan->node), d);
}

static void report_phase(void *context, const char *name)
{
    observer_phase(*(struct observer *)context, name);
}

static bool prepare_stage(const struct sandboxed_work *work, struct diag *d)
{
    const struct installer *in = work->installer;
    const struct plan *plan = work->plan;
    if (plan->compile_cache && !fs_make_dirs(plan->compile_cache, d))
        return false;
    if (work->copy && !sandbox_redirect(plan->node->install.prefix, work->copy, d))
        return false;
    if (in->options.sandboxed && !enter_sandbox(in, plan, d))
        return false;
    return work->unpacks ? source_tree_unpack(in->sources, plan->node, plan->unpack_dir, d)
                         : fs_make_dirs(plan->unpack_dir, d);
}

static void work_inside(void *context, struct observer observer)
{
    const struct sandboxed_work *work = context;
    const struct installer *in = work->installer;
    const struct plan *plan = work->plan;
    struct diag d = {.arena = in->arena};
    struct execution e = {.plan = plan,
                          .root = in->store->root,
                          .make_flags = work->make_flags,
                          .jobs = in->options.jobs,
                          .phase = report_phase,
                          .context = &observer,
                          .resumes = work->resumes,
                          .first_action = work->first_action,
                          .sandboxed = in->options.sandboxed};
    bool ok = prepare_stage(work, &d);
    observer_warnings(observer, &d);
    struct run run;
    ok = ok && run_open(d.arena, &e, &run, &d) &&
         run_close(&run, run_plan(&run) && (plan->stops_early || audit_run(&run))) &&
         host_prove_compiler(in->host, plan->node, &d);
    strs urls = node_source(plan->node)->urls;
    if (!ok && plan->actions.n && urls.n && !node_source(plan->node)->file &&
        pattern_find(d.arena, "\\.(jar|war|ear|whl|egg)$", urls.at[0]))
        diag_hint(
            &d,
            "%s was unpacked, so the build sees its contents and not the file; `unpack: false` keeps it",
            path_base(urls.at[0]));
    observer_tell(observer, (struct event){.kind = ok ? EVENT_INSTALLED : EVENT_FAILED,
                                           .diag = ok ? NULL : &d});
}

bool sandboxed_run(struct sandboxed_work work, struct observer observer, struct diag *d)
{
    if (!worker_run(work_inside, &work, observer, d))
        return false;
    struct cache_use use = shortcuts_cache_use(d->arena, work.plan);
    if (use.compilations)
        observer_notice(observer,
                        str_fmt(d->arena, "the compile cache had %zu hit%s in %zu compilation%s",
                                use.hits, plural(use.hits), use.compilations,
                                plural(use.compilations)));
    const char *why;
    struct node *node = node_copy(d->arena, work.plan->node);
    strs owed = node->install.owed = checks_owed(d->arena, work.plan, &why);
    node->install.host_libraries = host_libraries_noted(d->arena, work.plan);
    work.plan->node = node;
    EACH (name, node->install.host_libraries.names)
        observer_notice(observer,
                        host_library_advice(d->arena, work.installer->host->repos, node, *name));
    if (owed.n)
        observer_notice(
            observer,
            str_fmt(d->arena, "%s, so %zu check%s owed; run `hpcpkg test %s` on a node that can",
                    why, owed.n, owed.n == 1 ? " is" : "s are", node_id(d->arena, node)));
    return true;
}
