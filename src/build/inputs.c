#include "build/inputs.h"

#include "graph/prefix.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/stored.h"
#include "util/tree.h"

#include <sys/inotify.h>
#include <unistd.h>

/* Old kernels give a user 8,192 watches in all. */
enum { MOST_WATCHES = 4000 };
static const struct stored_format FORMAT = {1, true};

static const char *stage_list(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, "inputs.json");
}

/* NULL if it is missing or damaged. */
static json_t *read_opened(struct arena *a, const char *path)
{
    json_t *file;
    stored_read(path, FORMAT, &file, &(struct diag){.arena = a});
    json_t *opened = json_incref(json_object_get(file, "opened"));
    json_decref(file);
    return opened;
}

/* Takes `opened`. */
static const char *list_text(struct arena *a, json_t *opened)
{
    return stored_text(a, FORMAT, json_pack("{s:o}", "opened", opened));
}

static bool files_of(struct arena *a, const struct node *dep, strs *out)
{
    tree_entries entries;
    if (!tree_list(a, dep->install.prefix, &entries, &(struct diag){.arena = a}))
        return false;
    EACH (entry, entries)
        if (S_ISREG(entry->mode) && !path_within(entry->path, PREFIX_META) &&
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
        int watch = inotify_add_watch(w->fd, path_join(a, dep->install.prefix, *path),
                                      IN_OPEN | IN_ONESHOT);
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
           fs_copy(list, meta_path(a, plan->node->install.prefix, META_INPUTS), 0666, d);
}

/* The real path of a file of the prefix, as a path under it; NULL if it leads elsewhere. */
static const char *real_within(struct arena *a, const char *prefix, const char *path)
{
    const char *top = path_real(a, prefix), *real = path_real(a, path_join(a, prefix, path));
    return top && real && path_within(real, top) && real[strlen(top)] ? real + strlen(top) + 1
                                                                      : NULL;
}

/* The kernel does not say by which name a file was opened. */
static void add_other_names(struct arena *a, const char *prefix, strs *paths)
{
    tree_entries entries = {0};
    strs files = *paths;
    tree_list(a, prefix, &entries, &(struct diag){.arena = a});
    EACH (entry, entries) {
        const char *target = S_ISLNK(entry->mode) ? real_within(a, prefix, entry->path) : NULL;
        EACH (file, files)
            if (target && path_within(*file, target))
                PUSH(a, *paths, str_fmt(a, "%s%s", entry->path, *file + strlen(target)));
    }
}

strs inputs_opened(struct arena *a, const struct node *install, const struct node *dep, bool *known)
{
    json_t *opened = read_opened(a, meta_path(a, install->install.prefix, META_INPUTS));
    strs paths = json_strs(a, json_object_get(opened, dep->hash));
    *known = json_is_array(json_object_get(opened, dep->hash));
    json_decref(opened);
    if (!*known)
        files_of(a, dep, &paths);
    add_other_names(a, dep->install.prefix, &paths);
    strs_sort(paths);
    return paths;
}

const char *inputs_moved(struct arena *a, const struct node *install, successions changes)
{
    json_t *opened = read_opened(a, meta_path(a, install->install.prefix, META_INPUTS));
    if (!opened)
        return NULL;
    EACH (each, changes) {
        bool known;
        strs names = inputs_opened(a, install, each->replaced, &known), files = {0};
        EACH (name, names) {
            const char *real = real_within(a, each->successor->install.prefix, *name);
            if (real)
                strs_add_once(a, &files, real);
        }
        json_object_del(opened, each->replaced->hash);
        if (known)
            json_object_set_new(opened, each->successor->hash, json_texts(files));
    }
    return list_text(a, opened);
}
