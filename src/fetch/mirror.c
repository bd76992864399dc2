#include "fetch/mirror.h"

#include "util/crypto.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/url.h"

#include <stdio.h>
#include <unistd.h>

#define FORMAT_START "hpcpkg mirror "
#define FORMAT_TEXT FORMAT_START "1\n"

const char *mirror_file_name(struct arena *a, const struct source *source)
{
    return source->commit ? str_fmt(a, "git-%s.pack", source->commit) : source->sha256;
}

const char *mirror_ref_name(struct arena *a, const char *git, const char *ref)
{
    const char *key = str_fmt(a, "%s\n%s", git, ref);
    return str_fmt(a, "ref-%s", sha256_hex(a, key, strlen(key)));
}

bool mirror_owns(struct arena *a, const char *path)
{
    const char *name = path_base(path);
    if (str_eq(name, "FORMAT"))
        return str_starts(str_or(fs_read_or_null(a, path), ""), FORMAT_START);
    return fs_is_temp_name(name) ||
           pattern_find(a, "^((ref-)?[0-9a-f]{64}|git-[0-9a-f]{40,64}[.]pack)$", name);
}

bool mirror_prepare(const char *dir, struct diag *d)
{
    enum { LARGEST_FORMAT_FILE = 1 << 20 };
    const char *path = path_join(d->arena, dir, "FORMAT");
    struct buf text = {.arena = d->arena};
    if (fs_is_absent(path))
        return fs_replace(path, FORMAT_TEXT, strlen(FORMAT_TEXT), d);
    if (!fs_read(path, LARGEST_FORMAT_FILE, &text, d))
        return false;
    return str_eq(buf_text(&text), FORMAT_TEXT) ||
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
    /* A password could be guessed from the name, and the other side may have another. */
    const char *name =
        mirror_ref_name(d->arena, url_for_display(d->arena, source->git), source->ref);
    return fs_replace(path_join(d->arena, dir, name), source->commit, strlen(source->commit), d);
}
