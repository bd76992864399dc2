#include "relink/parts.h"

#include "elf/symbols.h"
#include "graph/prefix.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/pattern.h"
#include "util/tree.h"

#include <elf.h>

static bool is_library(struct arena *a, const char *path)
{
    struct elf_info elf;
    return elf_read(a, path, &elf) && !elf.is_program;
}

static enum part_kind kind_of(const char *prefix, const struct tree_entry *entry)
{
    struct arena scratch = {0}, *a = &scratch;
    const char *path = path_join(a, prefix, entry->path);
    enum part_kind kind = entry->mode & S_IXUSR ? PART_PROGRAM : PART_FILE;
    if (!S_ISREG(entry->mode))
        kind = S_ISLNK(entry->mode) ? PART_LINK : PART_FOLDER;
    else if (is_library(a, path))
        kind = PART_LIBRARY;
    else if (str_ends(path, ".a") &&
             is_library(a, str_fmt(a, "%.*sso", (int)strlen(path) - 1, path)))
        kind = PART_TWIN;
    arena_free(a);
    return kind;
}

bool parts_list(struct arena *a, const char *prefix, parts *out, struct diag *d)
{
    tree_entries entries = {0};
    bool ok = tree_list(a, prefix, &entries, d);
    EACH (entry, entries)
        if (!path_within(entry->path, PREFIX_META))
            PUSH(a, *out, {entry->path, kind_of(prefix, entry)});
    return ok;
}

struct entry_points parts_entry_points(struct arena *a, const char *prefix, parts all)
{
    struct arena scratch = {0};
    struct entry_points found = {0};
    EACH (part, all) {
        const char *name = path_base(part->path);
        if (part->kind == PART_PROGRAM || (part->kind == PART_LINK && !strstr(name, ".so") &&
                                           fs_is_program(path_join(&scratch, prefix, part->path))))
            PUSH(a, found.programs, str_dup(a, name));
        else if (part->kind == PART_LIBRARY &&
                 pattern_find(&scratch, "/(site-packages|dist-packages|perl5)/", part->path))
            found.module = str_dup(a, part->path);
    }
    arena_free(&scratch);
    return found;
}

/* The names by which the members are taken. Weak ones are mostly a header's, which any of its users
 * has too. False if code could be taken and leave no name, as link-time optimisation has it. */
static bool list_members_symbols(struct arena *a, struct elf_span archive, struct map *out)
{
    static const char optimisable[] = ".gnu.lto_";
    struct elf_object member;
    for (size_t at = 0; elf_next_object(a, archive, &at, &member);) {
        strs names = symbols_defined(a, &member, 1U << STB_GLOBAL);
        if (!names.n)
            names = symbols_defined(a, &member, ~(1U << STB_LOCAL));
        EACH (name, names)
            map_add(a, out, *name);
    }
    return out->n && !memmem(archive.bytes, archive.size, optimisable, strlen(optimisable));
}

static bool is_stripped(const struct elf_object *object)
{
    EACH (s, object->sections)
        if (s->type == SHT_SYMTAB)
            return false;
    return object->is_linked;
}

/* A program has room of its own for a shared library's data, which the loader fills. */
static struct map copied_data(struct arena *a, struct elf_span file)
{
    struct elf_info elf;
    struct map names = {0};
    if (!elf_parse(a, file.bytes, file.size, &elf))
        return names;
    struct symbols symbols = symbols_read(a, &elf);
    imports all = symbols_imports(a, &symbols);
    EACH (import, all)
        if (import->copied)
            map_add(a, &names, import->name);
    return names;
}

static bool may_hold(const char *path, const struct map *wanted)
{
    struct arena scratch = {0}, *a = &scratch;
    struct elf_span file = elf_map(path);
    struct elf_object object;
    struct map copied = copied_data(a, file);
    bool found = false;
    for (size_t at = 0; !found && elf_next_object(a, file, &at, &object);) {
        strs names = symbols_defined(a, &object, ~0U);
        found = is_stripped(&object);
        EACH (name, names)
            found = found || (map_get(wanted, *name) && !map_get(&copied, *name));
    }
    elf_unmap(file);
    arena_free(a);
    return found;
}

bool parts_may_hold(const char *prefix, const char *archive)
{
    struct arena scratch = {0}, *a = &scratch;
    struct elf_span file = elf_map(archive);
    struct map names = {0};
    tree_entries entries = {0};
    bool found = !list_members_symbols(a, file, &names) ||
                 !tree_list(a, prefix, &entries, &(struct diag){.arena = a});
    EACH (entry, entries)
        found =
            found || (S_ISREG(entry->mode) && may_hold(path_join(a, prefix, entry->path), &names));
    elf_unmap(file);
    arena_free(a);
    return found;
}
