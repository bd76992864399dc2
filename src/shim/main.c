#include "shim/shim.h"

#include "util/fs.h"

#include <stdio.h>

/* Each name is a hard link, so the kernel tells which was run, whatever links a build has made. */
int main(int argc, char **argv)
{
    static struct arena arena;
    struct arena *a = &arena;
    const char *self = str_or(path_real(a, "/proc/self/exe"), argv[0]), *name = path_base(self);
    const char *home = path_dir(a, self);
    struct shim s = {.arena = a, .dir = home};
    strs given = {.at = (const char **)argv + 1, .n = (size_t)argc - 1};
    while (!str_eq(path_base(s.dir), SHIM_DIR) && strlen(s.dir) > 1)
        s.dir = path_dir(a, s.dir);
    if (!shim_read_orders(&s)) {
        fprintf(stderr, "hpcpkg: %s works only in the build that it was made for\n", self);
        return 1;
    }
    if (str_eq(home, s.dir))
        shim_assemble(&s, given);
    for (unsigned language = 0; language < LANG_COUNT; language++)
        if (strs_has(s.orders[ORDER_NAMES + language], name))
            shim_compile(&s, name, language, given);
    shim_link(&s, name, str_eq(path_base(home), SHIM_LINKERS), given);
}
