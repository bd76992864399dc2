/* Access times would not do, since many file systems keep none, and NFS misses a cached read. */
#include "build/configure_reads.h"

#include "shim/line.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/tree.h"

#include <sys/inotify.h>
#include <unistd.h>

static const char *note_path(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, "left-alone.json");
}

struct configure_watch configure_watch_begin(struct arena *a, const struct plan *plan)
{
    struct configure_watch all = {.fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)};
    strs paths = tree_glob(a, plan->unpack_dir, "**/*");
    EACH (path, paths) {
        struct stat st;
        if (!path_is_code(*path) || lstat(*path, &st) != 0 || !S_ISREG(st.st_mode))
            continue;
        int watch = inotify_add_watch(all.fd, *path, IN_ALL_EVENTS | IN_ONESHOT);
        if (watch >= 0)
            PUSH(a, all.files, {*path + strlen(plan->unpack_dir) + 1, watch});
    }
    return all;
}

bool configure_watch_end(struct arena *a, const struct plan *plan, struct configure_watch watch,
                         struct diag *d)
{
    struct inotify_event event; /* that of a file has no name after it */
    struct map touched = {0};
    bool has_missed = false;
    json_t *alone = json_object();
    while (read(watch.fd, &event, sizeof event) == sizeof event) {
        has_missed = has_missed || (event.mask & IN_Q_OVERFLOW);
        map_add(a, &touched, str_fmt(a, "%d", event.wd));
    }
    if (watch.fd >= 0)
        close(watch.fd);
    EACH (file, watch.files)
        if (!has_missed && !map_get(&touched, str_fmt(a, "%d", file->watch)))
            json_object_set_new(alone, file->path, json_true());
    const char *text = json_compact(a, alone);
    return fs_replace(note_path(a, plan), text, strlen(text), d);
}

json_t *configure_left_alone(struct arena *a, const struct plan *plan)
{
    json_t *alone;
    return json_read(note_path(a, plan), &alone, &(struct diag){.arena = a}) ? alone : NULL;
}
