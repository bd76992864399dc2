#include "store/backlog.h"

#include "store/paths.h"
#include "util/fs.h"
#include "util/stored.h"

#include <inttypes.h>
#include <unistd.h>

static const struct stored_format FORMAT = {1, true};

static const char *stamp_of(struct arena *a, const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 ? str_fmt(a, "%" PRIx64, fs_stamp(&st)) : "";
}

struct backlog backlog_empty(struct arena *a, const char *root)
{
    const char *opt = root_path(a, root, ROOT_OPT);
    fs_look_again(path_join(a, opt, "."));
    return (struct backlog){.index_stamp = stamp_of(a, root_path(a, root, ROOT_INDEX)),
                            .opt_stamp = stamp_of(a, opt)};
}

struct backlog backlog_read(struct arena *a, const char *root)
{
    json_t *value;
    struct backlog backlog = {0};
    if (stored_read(root_path(a, root, ROOT_BACKLOG), FORMAT, &value, &(struct diag){.arena = a}) ==
        STORED_OK)
        backlog = (struct backlog){json_get(a, value, "index"), json_get(a, value, "opt"),
                                   json_strs(a, json_object_get(value, "prefixes"))};
    json_decref(value);
    return backlog;
}

void backlog_write(struct arena *a, const char *root, const struct backlog *backlog)
{
    const char *text =
        stored_text(a, FORMAT,
                    json_pack("{s:s, s:s, s:o}", "index", backlog->index_stamp, "opt",
                              backlog->opt_stamp, "prefixes", json_texts(backlog->names)));
    const char *path = root_path(a, root, ROOT_BACKLOG);
    if (!fs_replace(path, text, strlen(text), &(struct diag){.arena = a}))
        unlink(path);
}
