#include "cli/lookup.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/session.h"
#include "graph/private.h"
#include "store/logs.h"
#include "store/paths.h"
#include "store/record.h"
#include "util/fs.h"

#include <unistd.h>

enum { LARGEST_LOG = 1 << 30 };

static bool decline_to_wait(void *context, const char *holder)
{
    (void)holder;
    *(bool *)context = true;
    return false;
}

/* A build holds the lock that has its prefix's name. */
static bool build_runs(struct session *s, const char *log)
{
    struct arena scratch = {0};
    const char *name = path_base(log);
    bool held = false;
    struct lock lock = {.root = s->root,
                        .name = str_ndup(&scratch, name, strlen(name) - strlen(".log")),
                        .mode = LOCK_EXCLUSIVE,
                        .waiting = decline_to_wait,
                        .context = &held};
    lock_take(&lock, &(struct diag){.arena = &scratch});
    lock_release(&lock);
    arena_free(&scratch);
    return held;
}

static bool follow(struct session *s, const char *path)
{
    enum { PAUSE = 200000 };
    struct follower follower = {0};
    for (bool runs = true; runs;) {
        runs = build_runs(s, path);
        follow_open(&follower, path);
        follow_print(&follower, stdout);
        if (runs)
            usleep(PAUSE);
    }
    follow_close(&follower);
    return true;
}

/* Earlier releases wrote private values to the log. They wrote them to the record too, so that says
 * what to hide. */
static void hide_old_values(struct arena *a, const char *prefix, struct buf *log)
{
    struct record record;
    private_texts values = record_read(a, prefix, &record, &(struct diag){.arena = a})
                               ? private_values(a, record.node)
                               : (private_texts){0};
    if (!values.n)
        return;
    const char *shown = private_hide(a, values, buf_lines(log));
    *log = (struct buf){.arena = a};
    buf_add(log, shown);
}

static bool log_of(struct session *s)
{
    struct arena *a = s->arena;
    struct spec query;
    struct buf text = {.arena = a};
    if (!session_spec(s, &query))
        return false;
    nodes matches = lookup_in_force(s, &query);
    const char *unfinished =
        query.terms.n ? logs_latest(a, s->root, &s->repos, &query.terms.at[0]) : NULL;
    if (given(s, OPT_FOLLOW) && given(s, OPT_JSON))
        return diag_input(s->diag, "--follow prints text, so it does not go with --json");
    if (given(s, OPT_FOLLOW) && unfinished && build_runs(s, unfinished))
        return follow(s, unfinished);
    struct node build = {0};
    const char *path = unfinished;
    if (unfinished && !matches.n) {
        const char *hash = strrchr(unfinished, '-') + 1;
        build.name = query.terms.at[0].name;
        build.hash = str_ndup(a, hash, strcspn(hash, "."));
        diag_warn(s->diag,
                  "no install fits, so this was the log of a build that has not succeeded: %s",
                  unfinished);
    } else if (lookup_need_one(s, &query, matches) && matches.n) {
        build = *matches.at[0];
        path = meta_path(a, build.install.prefix, META_BUILD_LOG);
        if (unfinished)
            diag_warn(s->diag, "a build that has not succeeded has a log too: %s", unfinished);
    } else {
        return false;
    }
    if (!fs_read(path, LARGEST_LOG, &text, s->diag))
        return false;
    if (build.install.prefix)
        hide_old_values(a, build.install.prefix, &text);
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:o, s:o, s:o}", "name", json_text(build.name), "hash",
                                       json_text(build.hash), "log", json_text(buf_text(&text))));
    fwrite(buf_text(&text), 1, text.n, stdout);
    return true;
}

const struct command CMD_LOG = {
    .name = "log",
    .arguments = "SPEC",
    .summary = "Print the log of a build",
    .details =
        "If no install fits, it prints the latest log of a build that failed or still runs, going by name, version and hash.",
    .examples = "log ucx\nlog --follow openmpi",
    .options = OPT(JSON) | OPT(FOLLOW),
    .least = 1,
    .of_installs = true,
    .needs = NEEDS_STORE,
    .run = log_of,
};
