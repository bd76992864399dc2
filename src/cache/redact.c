#include "cache/redact.h"

#include "graph/prefix.h"
#include "graph/private.h"
#include "graph/toolchain.h"
#include "host/place.h"
#include "recipe/copy.h"
#include "store/paths.h"
#include "util/fs.h"

#include <fnmatch.h>

enum { LARGEST_LOG = 1 << 30, MOST_NAMED = 5 };

/* Placing reads recipes, which a push of many installs is spared where there is no `env`. */
static bool has_env(struct arena *a, const struct node *install)
{
    nodes all = node_closure(a, install, DEP_ANY, DEP_ANY),
          compilers = toolchain_members(a, install->toolchain);
    PUSH_ALL(a, all, compilers);
    EACH (node, all)
        if ((*node)->env.n)
            return true;
    return false;
}

/* Earlier releases wrote the values to the record, and no traces to the log. */
static private_texts known_values(struct arena *a, struct host *host, const struct node *install,
                                  const struct node *recorded)
{
    struct remake placing = place_all(a, host, &(struct diag){.arena = a});
    private_texts values = private_values(a, recorded),
                  today = private_values(a, has_env(a, install) ? remake_node(&placing, install)
                                                                : install);
    PUSH_ALL(a, values, today);
    return values;
}

static const char *read_log(struct arena *a, const char *path)
{
    struct buf log = {.arena = a};
    fs_read(path, LARGEST_LOG, &log, &(struct diag){.arena = a});
    return buf_lines(&log);
}

/* What is at stake, of the variables that the site has not called public. */
struct exposed {
    strs variables;
    strs written, files; /* those of them that are in files, and those files */
};

static void add_trace(struct arena *a, const struct config *config, const char *trace,
                      struct exposed *out)
{
    const char *file = strchr(trace, ' '), *name = str_ndup(a, trace, strcspn(trace, " "));
    EACH (glob, config->public_env)
        if (fnmatch(*glob, name, 0) == 0)
            return;
    strs_add_once(a, &out->variables, name);
    if (file) {
        strs_add_once(a, &out->written, name);
        strs_add_once(a, &out->files, file + 1);
    }
}

static struct exposed find_exposed(struct arena *a, const struct config *config,
                                   private_texts values, const char *prefix)
{
    const char *logs = str_fmt(a, "%s\n%s", read_log(a, meta_path(a, prefix, META_BUILD_LOG)),
                               read_log(a, meta_path(a, prefix, META_RESTORE_LOG)));
    strs traces = private_traces(a, values, prefix);
    struct exposed found = {0};
    for (const char *at = logs; (at = strstr(at, PRIVATE_TRACE));) {
        at += strlen(PRIVATE_TRACE);
        PUSH(a, traces, str_ndup(a, at, strcspn(at, "\n")));
    }
    EACH (trace, traces)
        add_trace(a, config, *trace, &found);
    return found;
}

static bool check_files(struct arena *a, const struct node *install, struct exposed found,
                        struct diag *d)
{
    if (!found.files.n)
        return true;
    diag_fail(d, "the build of %s has written the value of %s to %s, so it cannot leave this root",
              node_id(a, install), strs_phrase(a, found.written, "and", MOST_NAMED),
              strs_phrase(a, found.files, "and", MOST_NAMED));
    return diag_hint(
        d,
        "have the recipe take it out; or if it is no secret, write `public_env: [%s]` in the configuration",
        strs_join(a, found.written, ", "));
}

bool redact_check_files(struct arena *a, struct host *host, const struct node *install,
                        struct diag *d)
{
    private_texts values = known_values(a, host, install, install);
    return check_files(a, install, find_exposed(a, host->config, values, install->install.prefix),
                       d);
}

/* A build may print a value in any encoding, so no search would make its log safe. */
static const char *public_log(struct arena *a, const char *path, private_texts values,
                              struct exposed found)
{
    if (found.variables.n)
        return str_fmt(a, LOG_WITHHELD ", since it may hold the value of %s\n",
                       strs_phrase(a, found.variables, "or", MOST_NAMED));
    return values.n ? private_hide(a, values, read_log(a, path)) : NULL;
}

bool redact_texts(struct arena *a, struct host *host, const struct node *install,
                  const struct node *recorded, tree_entries files, struct map *out, struct diag *d)
{
    const char *prefix = install->install.prefix;
    private_texts values = known_values(a, host, install, recorded);
    struct exposed found = find_exposed(a, host->config, values, prefix);
    EACH (file, files) {
        if (!S_ISREG(file->mode) || !path_within(file->path, PREFIX_META))
            continue;
        const char *path = path_join(a, prefix, file->path);
        if (path_within(path, meta_path(a, prefix, META_RECIPES)))
            map_put(a, out, file->path, recipe_public_text(a, path));
        else if (str_eq(path, meta_path(a, prefix, META_BUILD_LOG)) ||
                 str_eq(path, meta_path(a, prefix, META_RESTORE_LOG)))
            map_put(a, out, file->path, public_log(a, path, values, found));
    }
    return check_files(a, install, found, d);
}
