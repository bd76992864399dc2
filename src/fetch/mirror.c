#include "fetch/mirror.h"

#include "util/fs.h"
#include "util/sha256.h"

#include <stdio.h>
#include <unistd.h>

#define MARK "hpcpkg mirror 1\n"

const char *mirror_file_name(struct arena *a, const struct source *source)
{
    return source->commit ? str_fmt(a, "git-%s.pack", source->commit) : source->sha256;
}

const char *mirror_ref_name(struct arena *a, const struct source *source)
{
    const char *key = str_fmt(a, "%s\n%s", source->git, source->ref);
    return str_fmt(a, "ref-%s", sha256_hex(a, key, strlen(key)));
}

bool mirror_prepare(const char *dir, struct diag *d)
{
    const char *path = path_join(d->arena, dir, "FORMAT"), *mark = fs_read_or_null(d->arena, path);
    if (!mark)
        return fs_replace(path, MARK, strlen(MARK), d);
    return str_eq(mark, MARK) ||
           diag_input(d, "%s names a mirror format that this hpcpkg does not know", path);
}

bool mirror_put(const char *dir, const char *name, const char *path, struct diag *d)
{
    const char *to = path_join(d->arena, dir, name), *temp = fs_temp_name(d->arena, to);
    bool ok = mirror_prepare(dir, d) && fs_copy(path, temp, 0666, d) &&
              (rename(temp, to) == 0 || diag_errno(d, "cannot write %s", to));
    unlink(temp);
    return ok;
}

bool mirror_add_file(const char *dir, const char *path, const char **sha256, struct diag *d)
{
    return sha256_file(d->arena, path, sha256, d) && mirror_put(dir, *sha256, path, d);
}

bool mirror_put_ref(const char *dir, const struct source *source, struct diag *d)
{
    if (!source->ref)
        return true;
    return fs_replace(path_join(d->arena, dir, mirror_ref_name(d->arena, source)), source->commit,
                      strlen(source->commit), d);
}
