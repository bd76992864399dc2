#include "store/manifest.h"

#include "graph/prefix.h"
#include "store/paths.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/stored.h"
#include "util/tree.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

static const struct stored_format FORMAT = {1, false};
enum { MOST_SHOWN = 10 };

/* A manifest beside the files that it is about. */
struct listing {
    struct arena arena;
    const char *prefix, *path;
    json_t *manifest; /* NULL if none was read */
    struct stat own;  /* the manifest's */
    tree_entries entries;
    const json_t **listed;   /* for each entry, what the manifest says of it or NULL */
    struct map digests;      /* of files that need not be read */
    VEC(json_t *) unmatched; /* what it says of files that are not there */
};

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static const char *digest_of(struct arena *a, json_t *manifest)
{
    const char *text = json_compact(a, json_incref(manifest));
    return sha256_hex(a, text, strlen(text));
}

/* Whether the manifest is undamaged. The first releases wrote `format` and `files` alone, and any
 * other has a checksum. */
static bool is_whole(struct arena *a, json_t *manifest)
{
    const json_t *files = json_object_get(manifest, "files");
    const char *digest = json_get(a, manifest, "sha256");
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!text_of(json_array_get(files, i), "path") ||
            !text_of(json_array_get(files, i), "type"))
            return false;
    json_object_del(manifest, "sha256");
    return json_is_array(files) &&
           (digest ? str_eq(digest, digest_of(a, manifest)) : json_object_size(manifest) == 2);
}

static bool read_manifest(struct listing *s, struct diag *d)
{
    s->path = meta_path(&s->arena, s->prefix, META_MANIFEST);
    if (lstat(s->path, &s->own) != 0)
        return diag_errno(d, "cannot read %s", s->path);
    if (S_ISREG(s->own.st_mode) && stored_read(s->path, FORMAT, &s->manifest, d) != STORED_OK)
        return false;
    return is_whole(&s->arena, s->manifest) || diag_fail(d, "%s is damaged", s->path);
}

/* JSON has lost the bytes of a name that is not UTF-8, so files that share one go by their order.
 */
static const char *key_for(struct arena *a, struct map *taken, const char *path)
{
    json_t *name = json_text(path);
    const char *key = str_dup(a, json_string_value(name));
    json_decref(name);
    while (!map_add(a, taken, key))
        key = str_fmt(a, "%s/", key);
    return key;
}

static bool is_meta(const struct tree_entry *entry)
{
    return path_within(entry->path, PREFIX_META);
}

static bool list_files(struct listing *s, struct diag *d)
{
    struct arena *a = &s->arena;
    const json_t *files = json_object_get(s->manifest, "files");
    struct map present = {0}, names_here = {0}, names_listed = {0};
    if (!tree_list(a, s->prefix, &s->entries, d))
        return false;
    s->listed = NEW_N(a, const json_t *, s->entries.n + 1);
    for (size_t i = 0; files && i < s->entries.n; i++)
        map_put(a, &present, key_for(a, &names_here, s->entries.at[i].path), &s->listed[i]);
    for (size_t i = 0; i < json_array_size(files); i++) {
        json_t *item = json_array_get(files, i);
        const json_t **place = map_get(&present, key_for(a, &names_listed, text_of(item, "path")));
        if (place)
            *place = item;
        else
            PUSH(a, s->unmatched, item);
    }
    return true;
}

static bool finish(struct listing *s, bool ok)
{
    json_decref(s->manifest);
    arena_free(&s->arena);
    return ok;
}

/* `digest` is the file's, or NULL if it has to be read. */
static bool describe_file(struct listing *s, const struct tree_entry *entry, const char *digest,
                          json_t *item, struct diag *d)
{
    struct arena *a = &s->arena;
    const char *path = path_join(a, s->prefix, entry->path);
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
    if (!digest && !sha256_file(a, path, &digest, d))
        return false;
    json_object_set_new(item, "size", json_integer(entry->size));
    json_put(item, "sha256", digest);
    return true;
}

/* What manifest_check_unpacked has read, and nothing has touched since, is not read again. */
static const char *known_digest(struct listing *s, size_t i)
{
    const struct timespec *checked = &s->own.st_mtim;
    const struct timespec *changed = &s->entries.at[i].changed;
    bool untouched = changed->tv_sec != checked->tv_sec ? changed->tv_sec < checked->tv_sec
                                                        : changed->tv_nsec < checked->tv_nsec;
    return untouched ? text_of(s->listed[i], "sha256") : NULL;
}

static bool has_symbols_audited(const json_t *manifest)
{
    return json_is_true(json_object_get(manifest, "symbols_audited"));
}

static double sum_of_sizes(const json_t *files)
{
    double sum = 0;
    for (size_t i = 0; i < json_array_size(files); i++)
        sum += json_number_value(json_object_get(json_array_get(files, i), "size"));
    return sum;
}

double manifest_size(const char *prefix)
{
    struct listing s = {.prefix = prefix};
    double size = read_manifest(&s, &(struct diag){.arena = &s.arena})
                      ? sum_of_sizes(json_object_get(s.manifest, "files"))
                      : -1;
    finish(&s, true);
    return size;
}

bool manifest_write(const char *prefix, bool restored, double *size, struct diag *d)
{
    struct listing s = {.prefix = prefix};
    struct arena *a = &s.arena;
    json_t *files = json_array();
    bool ok = (!restored || read_manifest(&s, d)) && list_files(&s, d);
    for (size_t i = 0; ok && i < s.entries.n; i++)
        if (!is_meta(&s.entries.at[i])) {
            json_t *item = json_object();
            json_array_append_new(files, item);
            ok = describe_file(&s, &s.entries.at[i], known_digest(&s, i), item, d);
        }
    *size = sum_of_sizes(files);
    json_t *value = json_pack("{s:i, s:b, s:o}", "format", FORMAT.version, "symbols_audited",
                              !restored || has_symbols_audited(s.manifest), "files", files);
    json_put(value, "sha256", digest_of(a, value));
    const char *text = json_compact(a, value);
    return finish(&s, ok && fs_replace(meta_path(a, prefix, META_MANIFEST), text, strlen(text), d));
}

bool manifest_predates_symbols(const char *prefix)
{
    struct listing s = {.prefix = prefix};
    return finish(&s, read_manifest(&s, &(struct diag){.arena = &s.arena}) &&
                          !has_symbols_audited(s.manifest));
}

static bool compare_file(struct listing *s, size_t i, struct arena *a, file_faults *faults,
                         struct diag *d)
{
    const json_t *then = s->listed[i];
    json_t *now = json_object();
    bool ok = !then || describe_file(s, &s->entries.at[i],
                                     map_get(&s->digests, s->entries.at[i].path), now, d);
    if (ok && !json_equal(then, now)) {
        json_object_set(now, "mode", json_object_get(then, "mode"));
        PUSH(a, *faults,
             {!then                   ? FILE_STRAY
              : json_equal(then, now) ? FILE_OTHER_MODE
                                      : FILE_CHANGED,
              str_dup(a, s->entries.at[i].path)});
    }
    json_decref(now);
    return ok;
}

static bool compare(struct listing *s, struct arena *a, file_faults *faults, struct diag *d)
{
    bool ok = read_manifest(s, d) && list_files(s, d);
    EACH (item, s->unmatched)
        PUSH(a, *faults, {FILE_MISSING, json_get(a, *item, "path")});
    for (size_t i = 0; ok && i < s->entries.n; i++)
        ok = is_meta(&s->entries.at[i]) || compare_file(s, i, a, faults, d);
    return ok;
}

bool manifest_compare(struct arena *a, const char *prefix, file_faults *faults, struct diag *d)
{
    struct listing s = {.prefix = prefix};
    return finish(&s, compare(&s, a, faults, d));
}

const char *file_fault_text(struct arena *a, struct file_fault fault)
{
    static const char *const words[] = {[FILE_MISSING] = "missing",
                                        [FILE_STRAY] = "stray",
                                        [FILE_CHANGED] = "changed",
                                        [FILE_OTHER_MODE] = "changed"};
    return str_fmt(a, "%s is %s", fault.path, words[fault.kind]);
}

/* The manifest is a plain file, so it shows the umask under which it was written. */
static struct unpacked unpacked_from(struct arena *a, const struct listing *s)
{
    struct unpacked files = {.modes = NEW_N(a, const char *, s->entries.n + 1),
                             .builders_umask = ~s->own.st_mode};
    for (size_t i = 0; i < s->entries.n; i++) {
        PUSH(a, files.entries, s->entries.at[i]);
        files.entries.at[i].path = str_dup(a, s->entries.at[i].path);
        files.modes[i] = json_get(a, s->listed[i], "mode");
    }
    return files;
}

bool manifest_check_unpacked(const char *prefix, const struct map *digests, struct unpacked *out,
                             struct diag *d)
{
    struct arena *a = d->arena;
    const char *path = meta_path(a, prefix, META_MANIFEST);
    file_faults faults = {0};
    strs lines = {0};
    struct listing s = {.prefix = prefix, .digests = *digests};
    bool ok = compare(&s, a, &faults, d);
    if (ok)
        *out = unpacked_from(a, &s);
    if (!finish(&s, ok))
        return false;
    EACH (fault, faults)
        if (fault->kind != FILE_OTHER_MODE)
            PUSH(a, lines, file_fault_text(a, *fault));
    if (!lines.n) /* the manifest's time now says when the digests were last true */
        return utimensat(AT_FDCWD, path, NULL, 0) == 0 || diag_errno(d, "cannot write %s", path);
    diag_fail(d, "the archive does not hold the files that its manifest lists (%zu fault%s)",
              lines.n, plural(lines.n));
    for (size_t i = 0; i < lines.n && i < MOST_SHOWN; i++)
        diag_note(d, "%s", lines.at[i]);
    return diag_hint(d, "build from source with --no-cache");
}

/* `theirs` is the builder's umask. Only where it differs from ours does a mode have to. */
static mode_t under_umask(mode_t mode, mode_t theirs, mode_t ours)
{
    if ((theirs & S_IROTH) && (theirs & ~ours & 0666))
        return (mode | ((mode >> 6 & 5) * 011)) & ~ours;
    return ours & ~theirs & 0666 ? mode & ~ours : mode;
}

bool manifest_restore_modes(struct arena *a, const char *prefix, const struct unpacked *files,
                            strs *by_umask, strs *set_id, struct diag *d)
{
    struct stat top;
    mode_t ours = umask(0);
    umask(ours);
    bool ok = stat(prefix, &top) == 0 || diag_errno(d, "cannot read %s", prefix);
    for (size_t i = 0; ok && i < files->entries.n; i++) {
        const struct tree_entry *entry = &files->entries.at[i];
        const char *text = files->modes[i], *path = path_join(a, prefix, entry->path);
        mode_t built = (text ? (mode_t)strtoul(text, NULL, 8) : entry->mode) & 07777;
        mode_t mode = under_umask(built, files->builders_umask, ours);
        if (text && mode != built)
            PUSH(a, *by_umask, entry->path);
        /* Such a program would act for whoever restores it, and not for its builder. */
        if (S_ISREG(entry->mode) && (mode & (S_ISUID | S_ISGID)))
            PUSH(a, *set_id, entry->path);
        mode = S_ISDIR(entry->mode) ? mode | (top.st_mode & S_ISGID)
                                    : mode & ~(mode_t)(S_ISUID | S_ISGID);
        ok = S_ISLNK(entry->mode) || mode == (entry->mode & 07777) || chmod(path, mode) == 0 ||
             diag_errno(d, "cannot set the mode of %s", path);
    }
    return ok;
}
