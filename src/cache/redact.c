#include "cache/redact.h"

#include "graph/prefix.h"
#include "graph/private.h"
#include "graph/toolchain.h"
#include "host/place.h"
#include "recipe/copy.h"
#include "store/paths.h"
#include "util/fs.h"

enum { LARGEST_LOG = 1 << 30 };

/* Placing reads recipes, which a push of many installs is spared where there is no `env`. */
static bool has_env(struct arena *a, const struct node *install)
{
    nodes all = node_closure(a, install, DEP_ANY, DEP_ANY),
          compilers = toolchain_members(a, install->toolchain);
    EACH (compiler, compilers)
        PUSH(a, all, *compiler);
    EACH (node, all)
        if ((*node)->env.n)
            return true;
    return false;
}

/* A relinked install has the log of the one that it was made of, but not that one's record. */
static env_changes values_of(struct arena *a, const struct node *placed,
                             const struct node *recorded)
{
    env_changes values = private_values(a, recorded), today = private_values(a, placed);
    EACH (value, today)
        PUSH(a, values, *value);
    return values;
}

struct map redact_texts(struct arena *a, struct host *host, const struct node *install,
                        const struct node *recorded, tree_entries files, struct diag *d)
{
    const char *prefix = install->install.prefix;
    struct remake placing = place_all(a, host, &(struct diag){.arena = a});
    const struct node *placed = has_env(a, install) ? remake_node(&placing, install) : install;
    env_changes values = values_of(a, placed, recorded);
    struct map texts = {0};
    private_warn_of_files(placed, d);
    EACH (file, files) {
        if (!S_ISREG(file->mode) || !path_within(file->path, PREFIX_META))
            continue;
        const char *path = path_join(a, prefix, file->path);
        bool is_log = str_eq(path, meta_path(a, prefix, META_BUILD_LOG)) ||
                      str_eq(path, meta_path(a, prefix, META_RESTORE_LOG));
        struct buf log = {.arena = a};
        if (path_within(path, meta_path(a, prefix, META_RECIPES)))
            map_put(a, &texts, file->path, recipe_public_text(a, path));
        else if (is_log && values.n && fs_read(path, LARGEST_LOG, &log, &(struct diag){.arena = a}))
            map_put(a, &texts, file->path, private_hide(a, values, buf_lines(&log)));
    }
    return texts;
}
