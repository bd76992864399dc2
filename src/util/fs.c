#include "util/fs.h"

#include "util/map.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SMALL_FILE = 16 << 20 };

const char *path_join(struct arena *a, const char *dir, const char *name)
{
    if (*name == '/')
        return name;
    size_t length = strlen(dir);
    char *path = arena_alloc(a, length + strlen(name) + 2), *end = stpcpy(path, dir);
    stpcpy(length && end[-1] == '/' ? end : stpcpy(end, "/"), name);
    return path;
}

const char *path_dir(struct arena *a, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return ".";
    return slash == path ? "/" : str_ndup(a, path, (size_t)(slash - path));
}

const char *path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_absolute(struct arena *a, const char *base, const char *path)
{
    char cwd[PATH_MAX];
    const char *home = getenv("HOME");
    if (home && str_starts(path, "~/"))
        path = str_fmt(a, "%s%s", home, path + 1);
    if (base)
        path = path_join(a, base, path);
    if (*path != '/' && getcwd(cwd, sizeof cwd))
        path = path_join(a, cwd, path);
    strs parts = str_split(a, path, "/"), kept = {0};
    EACH (part, parts) {
        if (str_eq(*part, ".."))
            kept.n -= kept.n > 0;
        else if (!str_eq(*part, "."))
            PUSH(a, kept, *part);
    }
    return str_fmt(a, "/%s", strs_join(a, kept, "/"));
}

const char *path_real(struct arena *a, const char *path)
{
    char real[PATH_MAX];
    return realpath(path, real) ? str_dup(a, real) : NULL;
}

bool path_within(const char *path, const char *dir)
{
    const char *rest = str_after(path, dir);
    return rest && (!*rest || *rest == '/' || str_eq(dir, "/"));
}

const char *path_search(struct arena *a, strs dirs, const char *program)
{
    EACH (dir, dirs) {
        const char *path = path_join(a, *dir, program);
        if (fs_is_program(path))
            return path;
    }
    return NULL;
}

strs path_dirs(struct arena *a)
{
    strs all = str_split(a, str_or(getenv("PATH"), "/usr/bin:/bin"), ":"), dirs = {0};
    EACH (dir, all)
        if (**dir == '/')
            strs_add_once(a, &dirs, path_absolute(a, NULL, *dir));
    return dirs;
}

bool fs_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

void fs_look_again(const char *path)
{
    char dir[PATH_MAX];
    for (size_t i = 0; path[i] && i + 1 < sizeof dir; i++) {
        dir[i] = path[i];
        dir[i + 1] = '\0';
        int fd = path[i] == '/' ? open(dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
        if (fd >= 0)
            close(fd);
    }
}

bool fs_is_absent(const char *path)
{
    struct stat st;
    if (lstat(path, &st) == 0)
        return false;
    fs_look_again(path);
    return lstat(path, &st) != 0 && (errno == ENOENT || errno == ENOTDIR);
}

bool fs_is_dir(const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 && S_ISDIR(st.st_mode);
}

bool fs_is_program(const char *path)
{
    return access(path, X_OK) == 0 && !fs_is_dir(path);
}

bool fs_same_file(const char *x, const char *y)
{
    struct stat one, other;
    return x && y && stat(x, &one) == 0 && stat(y, &other) == 0 && one.st_dev == other.st_dev &&
           one.st_ino == other.st_ino;
}

uint64_t fs_stamp(const struct stat *st)
{
    const int64_t facts[] = {(int64_t)st->st_ino, st->st_size,        st->st_mtim.tv_sec,
                             st->st_mtim.tv_nsec, st->st_ctim.tv_sec, st->st_ctim.tv_nsec};
    return hash_bytes(facts, sizeof facts) | 1;
}

bool fs_too_new(const struct stat *st, const struct timespec *now)
{
    /* Lustre and some NFS servers keep whole seconds; local disks tick with the kernel's clock. */
    double tick = st->st_ctim.tv_nsec ? 0.02 : 2.0;
    double age = (double)(now->tv_sec - st->st_ctim.tv_sec) +
                 (double)(now->tv_nsec - st->st_ctim.tv_nsec) / 1e9;
    return age < tick && age > -tick;
}

bool fs_make_dirs(const char *path, struct diag *d)
{
    if (fs_is_dir(path))
        return true;
    const char *parent = path_dir(d->arena, path);
    if (!str_eq(parent, path) && !fs_make_dirs(parent, d))
        return false;
    if (mkdir(path, 0777) == 0)
        return true;
    int error = errno;
    if (error == EEXIST && !fs_is_absent(path) && fs_is_dir(path))
        return true;
    errno = error;
    return diag_errno(d, "cannot make the folder %s", path);
}

bool fs_list(struct arena *a, const char *dir, strs *names, struct diag *d)
{
    *names = (strs){0};
    DIR *stream = opendir(dir);
    if (!stream)
        return diag_errno(d, "cannot list %s", dir);
    for (const struct dirent *entry; (errno = 0, entry = readdir(stream));)
        if (!str_eq(entry->d_name, ".") && !str_eq(entry->d_name, ".."))
            PUSH(a, *names, str_dup(a, entry->d_name));
    bool ok = !errno || diag_errno(d, "cannot list %s", dir);
    closedir(stream);
    strs_sort(*names);
    return ok;
}

bool fs_read(const char *path, size_t limit, struct buf *out, struct diag *d)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return diag_errno(d, "cannot read %s", path);
    char chunk[65536];
    ssize_t got = 0;
    size_t total = 0;
    struct stat st;
    if (fstat(fd, &st) == 0 && (size_t)st.st_size > sizeof chunk && (size_t)st.st_size <= limit)
        buf_reserve(out, (size_t)st.st_size);
    while (total <= limit && (got = read(fd, chunk, sizeof chunk)) > 0) {
        buf_add_n(out, chunk, (size_t)got);
        total += (size_t)got;
    }
    bool ok = got >= 0 || diag_errno(d, "cannot read %s", path);
    close(fd);
    if (ok && total > limit)
        return diag_input(d, "%s is larger than the limit of %zu MiB", path, limit >> 20);
    return ok;
}

const char *fs_read_or_null(struct arena *a, const char *path)
{
    struct buf text = {.arena = a};
    struct diag ignored = {.arena = a};
    return fs_read(path, SMALL_FILE, &text, &ignored) ? buf_text(&text) : NULL;
}

const char *path_real_or_same(struct arena *a, const char *path)
{
    return str_or(path_real(a, path), path);
}

bool fs_is_script(const char *path)
{
    char start[3];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_script =
        fd >= 0 && read(fd, start, sizeof start) == sizeof start && memcmp(start, "#!", 2) == 0;
    if (fd >= 0)
        close(fd);
    return is_script;
}

bool fs_starts_with(const char *path, const char *text)
{
    char start[16] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool starts = fd >= 0 && read(fd, start, sizeof start - 1) > 0 && str_starts(start, text);
    if (fd >= 0)
        close(fd);
    return starts;
}

const char *fs_link_target(struct arena *a, const char *path)
{
    char target[PATH_MAX];
    ssize_t length = readlink(path, target, sizeof target);
    return length > 0 ? str_ndup(a, target, (size_t)length) : NULL;
}

bool fs_write_all(int fd, const void *bytes, size_t length)
{
    for (const char *next = bytes; length;) {
        ssize_t wrote = write(fd, next, length);
        if (wrote < 0 && errno != EINTR)
            return false;
        if (wrote > 0) {
            next += wrote;
            length -= (size_t)wrote;
        }
    }
    return true;
}

const char *fs_host_name(void)
{
    static char name[HOST_NAME_MAX + 1];
    if (!*name)
        gethostname(name, sizeof name - 1);
    return name;
}

const char *fs_temp_name(struct arena *a, const char *path)
{
    return str_fmt(a, "%s/.%s.%s.%d.tmp", path_dir(a, path), path_base(path), fs_host_name(),
                   getpid());
}

bool fs_is_temp_name(const char *name)
{
    const char *end = strstr(name, ".tmp");
    return *name == '.' && end && end > name && isdigit((unsigned char)end[-1]);
}

bool fs_flush(const char *path, struct diag *d)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* Some file systems have nothing to flush for a folder, and say so with EINVAL. */
    bool ok = (fd >= 0 && (fsync(fd) == 0 || errno == EINVAL)) ||
              diag_errno(d, "cannot write %s to the disk", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool replace(const char *path, const void *bytes, size_t length, bool sync, struct diag *d)
{
    if (!fs_make_dirs(path_dir(d->arena, path), d))
        return false;
    const char *temp = fs_temp_name(d->arena, path);
    int fd = open(temp, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return diag_errno(d, "cannot write %s", path);
    bool ok = fs_write_all(fd, bytes, length) && (!sync || fsync(fd) == 0);
    ok = close(fd) == 0 && ok && rename(temp, path) == 0;
    if (!ok) {
        diag_errno(d, "cannot write %s", path);
        unlink(temp);
    }
    return ok;
}

bool fs_replace(const char *path, const void *bytes, size_t length, struct diag *d)
{
    return replace(path, bytes, length, false, d);
}

bool fs_update(struct arena *a, const char *path, const char *text, struct diag *d)
{
    return str_eq(fs_read_or_null(a, path), text) || fs_replace(path, text, strlen(text), d);
}

bool fs_replace_durably(const char *path, const void *bytes, size_t length, struct diag *d)
{
    return replace(path, bytes, length, true, d);
}

bool fs_replace_link(const char *path, const char *target, struct diag *d)
{
    if (symlink(target, path) == 0)
        return true;
    const char *temp = fs_temp_name(d->arena, path);
    return fs_make_dirs(path_dir(d->arena, path), d) &&
           ((symlink(target, temp) == 0 && rename(temp, path) == 0) ||
            diag_errno(d, "cannot replace %s", path));
}

bool fs_write_named(const char *path, const char *text, struct diag *d)
{
    if (!fs_make_dirs(path_dir(d->arena, path), d))
        return false;
    FILE *file = str_eq(path, "-") ? stdout : fopen(path, "we");
    bool ok = file && fputs(text, file) >= 0;
    return ((!file || file == stdout || fclose(file) == 0) && ok) ||
           diag_errno(d, "cannot write %s", path);
}

bool fs_rewrite(const char *path, const void *bytes, size_t length, struct diag *d)
{
    struct stat st;
    if (stat(path, &st) != 0 || chmod(path, st.st_mode | S_IWUSR) != 0)
        return diag_errno(d, "cannot write %s", path);
    int fd = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    bool ok = fd >= 0 && fs_write_all(fd, bytes, length) && fchmod(fd, st.st_mode) == 0;
    ok = (fd < 0 || close(fd) == 0) && ok;
    return ok || diag_errno(d, "cannot write %s", path);
}

bool fs_map_to_change(const char *path, struct fs_mapping *out, struct diag *d)
{
    struct stat st;
    if (stat(path, &st) != 0 || chmod(path, st.st_mode | S_IWUSR) != 0)
        return diag_errno(d, "cannot write %s", path);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    *out = (struct fs_mapping){path, MAP_FAILED, (size_t)st.st_size, st.st_mode};
    if (fd >= 0)
        out->bytes = mmap(NULL, out->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    bool ok = out->bytes != MAP_FAILED || diag_errno(d, "cannot write %s", path);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool fs_unmap_changed(const struct fs_mapping *file, struct diag *d)
{
    return (munmap(file->bytes, file->size) == 0 && chmod(file->path, file->mode) == 0) ||
           diag_errno(d, "cannot write %s", file->path);
}

void fs_let_go(const char *bytes, size_t size)
{
    size_t into_page = (uintptr_t)bytes % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)bytes - into_page, size + into_page, MADV_DONTNEED);
}

bool fs_copy(const char *from, const char *to, mode_t mode, struct diag *d)
{
    int in = open(from, O_RDONLY | O_CLOEXEC);
    if (in < 0)
        return diag_errno(d, "cannot read %s", from);
    unlink(to);
    int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    bool ok = out >= 0;
    char chunk[65536];
    for (ssize_t got; ok && (got = read(in, chunk, sizeof chunk)) != 0;)
        ok = got > 0 && fs_write_all(out, chunk, (size_t)got);
    ok = (out < 0 || close(out) == 0) && ok;
    if (!ok)
        diag_errno(d, "cannot copy %s to %s", from, to);
    close(in);
    return ok;
}
