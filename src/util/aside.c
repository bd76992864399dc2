#include "util/aside.h"

static const char *const ENDINGS[] = {[ASIDE_DISCARDED] = ".discarded",
                                      [ASIDE_UNPACKED] = ".unpacked",
                                      [ASIDE_REBUILT] = ".rebuilt",
                                      [ASIDE_INSTALL] = ".aside",
                                      [ASIDE_STAGE] = ".kept"};

const char *aside_path(struct arena *a, const char *path, enum aside kind)
{
    return str_fmt(a, "%s%s", path, ENDINGS[kind]);
}

enum aside aside_kind(struct arena *a, const char *path, const char **origin)
{
    enum aside kind = 0;
    while (kind < ASIDE_NONE && !str_ends(path, ENDINGS[kind]))
        kind++;
    *origin = kind == ASIDE_NONE ? path : str_ndup(a, path, strlen(path) - strlen(ENDINGS[kind]));
    return kind;
}
