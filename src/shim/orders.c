#include "shim/shim.h"

#include "util/fs.h"

#include <fnmatch.h>

#define OF_LIBC                                                                                    \
    "ld-* ld64.so.* libc.* libm.* libmvec.* libdl.* libpthread.* librt.* libutil.* libresolv.* "   \
    "libanl.* libnsl.so.1 libBrokenLocale.* libthread_db.* libg.a libmcheck.a lib*_nonshared.a"
/* A distribution keeps those of GCC and LLVM among all its other libraries. */
#define OF_COMPILERS                                                                               \
    "libgcc_s.* libstdc++.* libgfortran.* libquadmath.* libgomp.* libatomic.* libitm.* libssp.* "  \
    "lib*san.so.* libomp.* libc++.* libc++abi.* libclang_rt.*"

/* Each word is a letter for its order, the text and a NUL. */
struct buf shim_orders_text(const struct shim *s)
{
    struct buf text = {.arena = s->arena};
    for (unsigned order = 0; order < ORDER_COUNT; order++)
        EACH (word, s->orders[order]) {
            buf_char(&text, (char)('A' + order));
            buf_add_n(&text, *word, strlen(*word) + 1);
        }
    return text;
}

bool shim_read_orders(struct shim *s)
{
    struct arena *a = s->arena;
    struct buf text = {.arena = a};
    if (!fs_read(path_join(a, s->dir, SHIM_ORDERS), SIZE_MAX / 2, &text,
                 &(struct diag){.arena = a}))
        return false;
    const char *bytes = buf_text(&text);
    for (const char *at = bytes; at < bytes + text.n; at += strlen(at) + 1) {
        if (*at < 'A' || *at >= 'A' + ORDER_COUNT)
            return false;
        PUSH(a, s->orders[*at - 'A'], at + 1);
    }
    return true;
}

const char *shim_order(const struct shim *s, enum order order)
{
    return s->orders[order].n ? s->orders[order].at[0] : NULL;
}

bool shim_is_within(const struct shim *s, enum order order, const char *path)
{
    const char *plain = *path == '/' ? path_absolute(s->arena, "/", path) : path;
    EACH (dir, s->orders[order])
        if (path_within(plain, *dir))
            return true;
    return false;
}

bool shim_is_hosts(const struct shim *s, const char *path)
{
    return *path == '/' && !shim_is_within(s, ORDER_OWN_DIRS, path) &&
           !shim_is_within(s, ORDER_BUILT_PREFIXES, path);
}

const char *library_stem(struct arena *a, const char *path)
{
    const char *name = path_base(path), *versioned = strstr(name, ".so.");
    const char *end = versioned                                       ? versioned
                      : str_ends(name, ".so") || str_ends(name, ".a") ? strrchr(name, '.')
                                                                      : NULL;
    return end ? str_ndup(a, name, (size_t)(end - name)) : NULL;
}

bool library_is_of_toolchain(struct arena *a, const char *path)
{
    strs globs = str_split(a, OF_LIBC " " OF_COMPILERS, " ");
    EACH (glob, globs)
        if (fnmatch(*glob, path_base(path), 0) == 0)
            return true;
    return str_ends(path, ".a") && fs_exists(path_join(a, path_dir(a, path), "libgcc.a"));
}
