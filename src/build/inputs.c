#include "build/inputs.h"

#include "store/paths.h"
#include "util/fs.h"
#include "util/tree.h"

#include <sys/inotify.h>
#include <unistd.h>

/* Old kernels give a user 8,192 watches in all. */
enum { INPUTS_FORMAT = 1, MOST_WATCHES = 4000 };

static const char *stage_list(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, "inputs.json");
}

/* NULL if it is missing or damaged. */
static json_t *read_opened(struct arena *a, const char *path)
{
    struct buf text = {.arena = a};
    if (!fs_read(path, SIZE_MAX / 2, &text, &(struct diag){.arena = a}) ||
        json_seal_of(buf_text(&text)) != SEAL_WHOLE)
        return NULL;
    json_t *file = json_loads(text.bytes, 0, NULL), *opened = NULL;
    if (json_integer_value(json_object_get(file, "format")) == INPUTS_FORMAT)
        opened = json_incref(json_object_get(file, "opened"));
    json_decref(file);
    return opened;
}

/* Takes `opened`. */
static const char *list_text(struct arena *a, json_t *opened)
{
    return json_seal(a, json_pack("{s:i, s:o}", "format", INPUTS_FORMAT, "opened", opened));
}

static bool files_of(struct arena *a, const struct node *dep, strs *out)
{
    const char *meta = path_base(meta_path(a, dep->here->prefix, META_FOLDER));
    tree_entries entries;
    if (!tree_list(a, dep->here->prefix, &entries, &(struct diag){.arena = a}))
        return false;
    EACH (entry, entries)
        if (S_ISREG(entry->mode) && !path_within(entry->path, meta) &&
            !path_within(entry->path, "share/man") && !path_within(entry->path, "share/doc"))
            PUSH(a, *out, entry->path);
    return true;
}

static bool watch_dependency(struct arena *a, struct input_watch *w, const struct node *dep)
{
    strs paths = {0};
    if (!files_of(a, dep, &paths) || w->files.n + paths.n > MOST_WATCHES)
        return false;
    if (w->fd < 0)
        w->fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    EACH (path, paths) {
        int watch =
            inotify_add_watch(w->fd, path_join(a, dep->here->prefix, *path), IN_OPEN | IN_ONESHOT);
        if (watch < 0 || !str_is_utf8(*path))
            return false;
        PUSH(a, w->files, {dep->hash, *path, watch});
    }
    return true;
}

struct input_watch inputs_watch(struct arena *a, const struct plan *plan, bool resumes)
{
    struct input_watch w = {.fd = -1, .opened = json_object()};
    json_t *earlier = resumes ? read_opened(a, stage_list(a, plan)) : NULL;
    unlink(stage_list(a, plan)); /* so that a killed attempt leaves no list that is too short */
    nodes deps = node_closure(a, plan->node, DEP_LINK | DEP_RUN, DEP_LINK | DEP_RUN);
    EACH (dep, deps) {
        json_t *before = json_object_get(earlier, (*dep)->hash);
        if (!(*dep)->external && (before || !resumes) && watch_dependency(a, &w, *dep))
            json_object_set_new(w.opened, (*dep)->hash,
                                before ? json_incref(before) : json_array());
    }
    json_decref(earlier);
    return w;
}

/* False if the kernel has dropped events. Those of a file have no name after them. */
static bool read_events(struct input_watch *w)
{
    struct inotify_event event;
    while (read(w->fd, &event, sizeof event) == sizeof event) {
        if (event.mask & IN_Q_OVERFLOW)
            return false;
        EACH (file, w->files)
            if (file->watch == event.wd && (event.mask & IN_OPEN))
                json_array_append_new(json_object_get(w->opened, file->hash),
                                      json_text(file->path));
    }
    return true;
}

void inputs_note(struct arena *a, const struct plan *plan, struct input_watch *w)
{
    bool whole = w->fd >= 0 && read_events(w);
    const char *text = list_text(a, w->opened);
    if (w->fd >= 0)
        close(w->fd);
    if (whole)
        fs_replace(stage_list(a, plan), text, strlen(text), &(struct diag){.arena = a});
}

bool inputs_keep(struct arena *a, const struct plan *plan, struct diag *d)
{
    const char *list = stage_list(a, plan);
    return !fs_exists(list) ||
           fs_copy(list, meta_path(a, plan->node->here->prefix, META_INPUTS), 0666, d);
}

strs inputs_opened(struct arena *a, const struct node *install, const struct node *dep, bool *known)
{
    json_t *opened = read_opened(a, meta_path(a, install->here->prefix, META_INPUTS));
    strs paths = json_strs(a, json_object_get(opened, dep->hash));
    *known = json_is_array(json_object_get(opened, dep->hash));
    json_decref(opened);
    if (!*known)
        files_of(a, dep, &paths);
    strs_sort(paths);
    return paths;
}

const char *inputs_moved(struct arena *a, const struct node *install, const struct map *new_hashes)
{
    json_t *opened = read_opened(a, meta_path(a, install->here->prefix, META_INPUTS));
    if (!opened)
        return NULL;
    json_t *moved = json_object();
    for (void *i = json_object_iter(opened); i; i = json_object_iter_next(opened, i)) {
        const char *hash = json_object_iter_key(i);
        json_object_set(moved, str_or(map_get(new_hashes, hash), hash), json_object_iter_value(i));
    }
    json_decref(opened);
    return list_text(a, moved);
}
