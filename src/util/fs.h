/* Paths and single files. */
#ifndef HPCPKG_UTIL_FS_H
#define HPCPKG_UTIL_FS_H

#include "util/diag.h"

#include <stdint.h>
#include <sys/stat.h>

/* `name` under `dir`, or `name` itself if it is absolute. */
const char *path_join(struct arena *a, const char *dir, const char *name);
const char *path_dir(struct arena *a, const char *path);
const char *path_base(const char *path);
/* Absolute and without `.`, `..` or doubled slashes; `~/` is the home folder. Links are kept. */
const char *path_absolute(struct arena *a, const char *base, const char *path);
/* With links resolved, or NULL if the file does not exist. */
const char *path_real(struct arena *a, const char *path);
/* Likewise, but the path as it is if the file does not exist. */
const char *path_real_or_same(struct arena *a, const char *path);
/* Whether `path` is `dir` or lies below it, judged by the text alone. */
bool path_within(const char *path, const char *dir);
/* The first executable called `program` in `dirs`, or NULL. */
const char *path_search(struct arena *a, strs dirs, const char *program);
/* The absolute folders of $PATH, in order, each once. */
strs path_dirs(struct arena *a);

bool fs_exists(const char *path);
/* Makes this node see what others have done to `path`. An NFS client remembers that a name was
 * there or missing until the folder that holds it is opened. */
void fs_look_again(const char *path);
/* Whether there is certainly nothing of that name: no link, and nothing that an error or this
 * node's memory hides. A decision that rests on absence asks this, and not fs_exists. */
bool fs_is_absent(const char *path);
bool fs_is_dir(const char *path);
bool fs_is_program(const char *path);
/* Whether it starts with `#!`. */
bool fs_is_script(const char *path);
/* Whether both exist and are one file. Either may be NULL. */
bool fs_same_file(const char *x, const char *y);
/* A number that changes whenever the file does. Never 0. */
uint64_t fs_stamp(const struct stat *st);
/* Whether the file changed so lately that another change could leave its stamp as it is. */
bool fs_too_new(const struct stat *st, const struct timespec *now);

bool fs_make_dirs(const char *path, struct diag *d);
/* The names in a folder, sorted, without `.` and `..`. */
bool fs_list(struct arena *a, const char *dir, strs *names, struct diag *d);
/* Appends a file of at most `limit` bytes to `out`. */
bool fs_read(const char *path, size_t limit, struct buf *out, struct diag *d);
/* The contents of a small file, or NULL if it cannot be read. */
const char *fs_read_or_null(struct arena *a, const char *path);
/* Whether the file starts with these few bytes. It is quicker than mapping one to find out. */
bool fs_starts_with(const char *path, const char *text);
/* What a link says, or NULL if there is no link. */
const char *fs_link_target(struct arena *a, const char *path);
bool fs_write_all(int fd, const void *bytes, size_t length);
/* This machine, among those that share a file system. */
const char *fs_host_name(void);
/* A hidden name beside `path` that no other process uses, on this host or another. */
const char *fs_temp_name(struct arena *a, const char *path);
/* Whether `name` is one that fs_temp_name gives. */
bool fs_is_temp_name(const char *name);
/* Waits until a file, or the names in a folder, are on the disk. */
bool fs_flush(const char *path, struct diag *d);
/* Replaces `path` in one step, making its folder if need be: readers see the old or the new. */
bool fs_replace(const char *path, const void *bytes, size_t length, struct diag *d);
/* As fs_replace, but a file that has the text already is left alone. */
bool fs_update(struct arena *a, const char *path, const char *text, struct diag *d);
/* As fs_replace, and the bytes are on disk before the name is. */
bool fs_replace_durably(const char *path, const void *bytes, size_t length, struct diag *d);
/* As fs_replace, for a symbolic link. */
bool fs_replace_link(const char *path, const char *target, struct diag *d);
/* For a file that the user names, which may be a link or a device. `-` is standard output. */
bool fs_write_named(const char *path, const char *text, struct diag *d);
/* Gives a file new contents in place, keeping its mode and its hard links, even if read-only. */
bool fs_rewrite(const char *path, const void *bytes, size_t length, struct diag *d);
/* A file whose bytes can be changed in place, even if it is read-only, until fs_unmap_changed. */
struct fs_mapping {
    const char *path;
    char *bytes;
    size_t size;
    mode_t mode;
};
bool fs_map_to_change(const char *path, struct fs_mapping *out, struct diag *d);
bool fs_unmap_changed(const struct fs_mapping *file, struct diag *d);
/* Gives back the memory of a stretch of a mapped file, whose changes must be shared, if it has any.
 * Whoever walks through a large one does so after each window. */
enum { FS_WINDOW = 4 << 20 };
void fs_let_go(const char *bytes, size_t size);
/* Copies a file's contents to a new file with the given mode. */
bool fs_copy(const char *from, const char *to, mode_t mode, struct diag *d);

#endif
