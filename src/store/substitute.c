#include "store/substitute.h"

#include "elf/loader.h"
#include "graph/prefix.h"
#include "graph/target.h"
#include "util/fs.h"

static bool runs_wherever(struct arena *a, const char *target, const char *other)
{
    const struct cpu *own = cpu_find(target_name(a, target)),
                     *theirs = cpu_find(target_name(a, other));
    if (target_same(target, other) || target_is_baseline(target))
        return true;
    if (!own || !theirs)
        return false;
    strs needed = cpu_flags(a, own), given = cpu_flags(a, theirs);
    EACH (flag, needed)
        if (!strs_has(given, *flag))
            return false;
    return true;
}

/* A program gets the version that it was linked with, whether or not that is still the default. */
static const char *in_any_version(struct arena *a, const char *export)
{
    const char *at = strstr(export, "@@");
    return at ? str_fmt(a, "%.*s%s", (int)(at - export), export, at + 1) : export;
}

static const char *symbol_lost(struct arena *a, const struct object *old, const struct object *new)
{
    strs before = symbols_exports(a, &old->symbols), after = symbols_exports(a, &new->symbols);
    struct map kept = {0};
    EACH (each, after)
        map_add(a, &kept, in_any_version(a, *each));
    EACH (each, before)
        if (!map_get(&kept, in_any_version(a, *each)))
            return *each;
    return NULL;
}

/* The loader asks for a library by its soname, so the other names of the file do not count. */
static const char *library_lost(struct loader *l, const char *path, const char *successors_path)
{
    const struct object *old = loader_object(l, path);
    const char *name = path_base(path);
    if (!old || !str_eq(str_or(old->elf.soname, name), name) || !strstr(name, ".so"))
        return NULL;
    const struct object *new = loader_object(l, successors_path);
    const char *symbol = new ? symbol_lost(l->arena, old, new) : NULL;
    return !new ? name : symbol ? str_fmt(l->arena, "%s in %s", symbol, name) : NULL;
}

const char *substitute_lacks(struct arena *a, const struct node *old, const struct node *successor)
{
    if (!runs_wherever(a, successor->target, old->target))
        return str_fmt(a, "code that runs on %s", old->target);
    struct arena scratch = {0}, *s = &scratch;
    struct loader loader = {.arena = s};
    const char *lost = NULL;
    strs libraries = prefix_glob(s, old->install.prefix, "lib/*");
    EACH (path, libraries)
        if (!lost)
            lost = library_lost(
                &loader, *path,
                str_fmt(s, "%s%s", successor->install.prefix, *path + strlen(old->install.prefix)));
    lost = str_dup(a, str_or(lost, ""));
    loader_close(&loader);
    arena_free(s);
    return lost;
}
