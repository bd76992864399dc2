#include "util/user_cache.h"

#include "util/fs.h"

#include <stdlib.h>
#include <unistd.h>

static bool can_write(struct arena *a, const char *dir)
{
    while (!fs_exists(dir) && !str_eq(dir, "/"))
        dir = path_dir(a, dir);
    return fs_is_dir(dir) && access(dir, W_OK) == 0;
}

const char *user_cache_dir(struct arena *a, const char *fallback)
{
    const char *xdg = getenv("XDG_CACHE_HOME"), *home = getenv("HOME"), *dir = NULL;
    if (xdg && *xdg == '/')
        dir = path_join(a, xdg, "hpcpkg");
    else if (home && *home == '/' && fs_is_dir(home))
        dir = path_join(a, home, ".cache/hpcpkg");
    return dir && can_write(a, dir) ? dir : fallback;
}

void user_cache_write(const char *path, const void *bytes, size_t length)
{
    struct arena scratch = {0};
    struct diag ignored = {.arena = &scratch};
    fs_replace(path, bytes, length, &ignored);
    arena_free(&scratch);
}
