#include "store/manifest.h"

#include "graph/prefix.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/map.h"
#include "util/sha256.h"
#include "util/tree.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MANIFEST_FORMAT = 1 };
#define MANIFEST PREFIX_META "/manifest.json"

static bool describe_file(struct arena *a, const char *prefix, const struct tree_entry *entry,
                          json_t *item, struct diag *d)
{
    const char *path = path_join(a, prefix, entry->path), *digest;
    char target[PATH_MAX] = "";
    json_put(item, "path", entry->path);
    json_put(item, "type", S_ISDIR(entry->mode) ? "dir" : S_ISLNK(entry->mode) ? "link" : "file");
    if (S_ISLNK(entry->mode)) {
        if (readlink(path, target, sizeof target - 1) < 0)
            return diag_errno(d, "cannot read %s", path);
        json_put(item, "target", target);
        return true;
    }
    json_put(item, "mode", str_fmt(a, "%04o", entry->mode & 07777));
    if (!S_ISREG(entry->mode))
        return true;
    if (!sha256_file(a, path, &digest, d))
        return false;
    json_object_set_new(item, "size", json_integer(entry->size));
    json_put(item, "sha256", digest);
    return true;
}

static bool describe_files(struct arena *a, const char *prefix, json_t *files, struct diag *d)
{
    tree_entries entries;
    if (!tree_list(a, prefix, &entries, d))
        return false;
    EACH (entry, entries) {
        if (path_within(entry->path, PREFIX_META))
            continue;
        json_t *item = json_object();
        json_array_append_new(files, item);
        if (!describe_file(a, prefix, entry, item, d))
            return false;
    }
    return true;
}

bool manifest_write(struct arena *a, const char *prefix, struct diag *d)
{
    json_t *files = json_array();
    bool ok = describe_files(a, prefix, files, d);
    const char *text =
        json_compact(a, json_pack("{s:i, s:o}", "format", MANIFEST_FORMAT, "files", files));
    return ok && fs_replace(path_join(a, prefix, MANIFEST), text, strlen(text), d);
}

static struct map by_path(struct arena *a, const json_t *files)
{
    struct map map = {0};
    for (size_t i = 0; i < json_array_size(files); i++)
        map_put(a, &map, str_or(json_get(a, json_array_get(files, i), "path"), ""),
                json_array_get(files, i));
    return map;
}

bool manifest_restore_modes(struct arena *a, const char *prefix, struct diag *d)
{
    json_t *manifest;
    tree_entries entries;
    struct stat own;
    mode_t mask = umask(0);
    umask(mask);
    const char *path = path_join(a, prefix, MANIFEST);
    if (!tree_list(a, prefix, &entries, d) || !json_read(path, &manifest, d))
        return false;
    struct map listed = by_path(a, json_object_get(manifest, "files"));
    /* If even the manifest is private, that was the builder's umask, and no file's own wish. */
    bool widen = stat(path, &own) == 0 && !(own.st_mode & S_IROTH);
    EACH (entry, entries) {
        const char *text = json_get(a, map_get(&listed, entry->path), "mode");
        mode_t mode = (text ? (mode_t)strtoul(text, NULL, 8) : entry->mode) & 0777;
        mode = (widen ? mode | ((mode >> 6 & 5) * 011) : mode) & ~mask;
        if (!S_ISLNK(entry->mode) && mode != (entry->mode & 0777))
            chmod(path_join(a, prefix, entry->path), mode | (entry->mode & S_ISGID));
    }
    json_decref(manifest);
    return true;
}

static void list_differences(struct arena *a, const json_t *then, const json_t *now, strs *faults)
{
    struct map before = by_path(a, then), after = by_path(a, now);
    for (size_t i = 0; i < json_array_size(then); i++) {
        const char *path = str_or(json_get(a, json_array_get(then, i), "path"), "");
        if (!json_equal(map_get(&before, path), map_get(&after, path)))
            PUSH(a, *faults,
                 str_fmt(a, "%s is %s", path, map_get(&after, path) ? "changed" : "missing"));
    }
    for (size_t i = 0; i < json_array_size(now); i++) {
        const char *path = json_get(a, json_array_get(now, i), "path");
        if (!map_get(&before, path))
            PUSH(a, *faults, str_fmt(a, "%s" MANIFEST_STRAY, path));
    }
}

bool manifest_compare(struct arena *a, const char *prefix, strs *faults, struct diag *d)
{
    json_t *manifest;
    if (!json_read(path_join(a, prefix, MANIFEST), &manifest, d))
        return false;
    json_t *now = json_array();
    bool ok = describe_files(a, prefix, now, d);
    if (ok)
        list_differences(a, json_object_get(manifest, "files"), now, faults);
    json_decref(now);
    json_decref(manifest);
    return ok;
}
