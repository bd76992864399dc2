#include "store/upstreams.h"

#include "store/paths.h"
#include "store/root.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/stored.h"

#include <fcntl.h>
#include <unistd.h>

static const struct stored_format FORMAT = {1, true};

static strs noted_in(struct arena *a, const char *root, struct diag *d)
{
    const char *path = root_path(a, root, ROOT_UPSTREAMS);
    json_t *value;
    enum stored found = stored_read(path, FORMAT, &value, &(struct diag){.arena = a});
    strs roots = json_strs(a, json_object_get(value, "roots"));
    if (found != STORED_OK && found != STORED_ABSENT)
        diag_warn(d, "%s cannot be read, so what %s is built on is not known", path, root);
    json_decref(value);
    return roots;
}

/* Why a root cannot be used as an upstream, or NULL. */
static const char *obstacle(struct arena *a, const char *root, const char *os)
{
    struct diag why = {.arena = a};
    const char *opt = root_path(a, root, ROOT_OPT);
    if (faccessat(AT_FDCWD, root, X_OK, AT_EACCESS) != 0)
        diag_errno(&why, "cannot open it");
    else if (!root_is_store(a, root))
        diag_fail(&why, "it holds no store, and perhaps is not mounted");
    else if (root_check(a, root, os, &why) && !fs_is_absent(opt) &&
             faccessat(AT_FDCWD, opt, R_OK | X_OK, AT_EACCESS) != 0)
        diag_errno(&why, "cannot open %s", opt);
    return why.message;
}

struct upstreams upstreams_find(struct arena *a, const char *root, const char *os, strs named,
                                struct diag *d)
{
    struct upstreams all = {0};
    struct map seen = {0};
    strs queue = {0};
    strs_extend(a, &queue, named);
    if (named.n)
        map_add(a, &seen, path_real_or_same(a, root));
    for (size_t i = 0; i < queue.n; i++) {
        const char *each = queue.at[i];
        if (!map_add(a, &seen, path_real_or_same(a, each)))
            continue;
        const char *why = obstacle(a, each, os);
        if (why) {
            diag_warn(d, "the upstream %s is not used: %s", each, why);
            PUSH(a, all.away, each);
            continue;
        }
        each = root_as_made(a, each);
        PUSH(a, all.found, {each, root_opt(a, each, 0, d)});
        strs_extend(a, &queue, noted_in(a, each, d));
    }
    return all;
}

bool upstreams_note(struct arena *a, const char *root, strs named, struct diag *d)
{
    const char *path = root_path(a, root, ROOT_UPSTREAMS),
               *text = stored_text(a, FORMAT, json_pack("{s:o}", "roots", json_texts(named)));
    return !named.n || str_eq(fs_read_or_null(a, path), text) || stored_write_text(path, text, d);
}
