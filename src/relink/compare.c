#include "relink/compare.h"

#include "elf/code.h"
#include "elf/symbols.h"
#include "relink/parts.h"
#include "util/fs.h"

#include <limits.h>
#include <unistd.h>

struct comparison {
    struct arena *arena; /* for one pair of files */
    successions changes;
    strs folders; /* of all the prefixes, each with a slash */
};

static void replace_all(struct buf *text, const char *old, const char *new)
{
    struct buf out = {.arena = text->arena};
    const char *from = buf_text(text), *end = from + text->n;
    for (const char *at; (at = memmem(from, (size_t)(end - from), old, strlen(old)));) {
        buf_add_n(&out, from, (size_t)(at - from));
        buf_add(&out, new);
        from = at + strlen(old);
        from += str_ends(old, "/") ? strspn(from, "/") : 0; /* with which a restore fills a path */
    }
    if (!out.n)
        return;
    buf_add_n(&out, from, (size_t)(end - from));
    *text = out;
}

/* The text with every prefix in one folder, and under its new name. A stage has that name too. */
static struct buf normalised(const struct comparison *c, struct buf text)
{
    EACH (folder, c->folders)
        replace_all(&text, *folder, "\x01/");
    EACH (each, c->changes)
        replace_all(&text, path_base(each->replaced->install.prefix),
                    path_base(each->successor->install.prefix));
    return text;
}

static bool is_equal(struct buf x, struct buf y)
{
    return x.n == y.n && memcmp(buf_text(&x), buf_text(&y), x.n) == 0;
}

/* Zeros align what follows a path, slashes fill one out, and its length decides where it lies. */
static struct buf without_layout(struct buf text)
{
    struct buf out = {.arena = text.arena};
    strs paths = {0};
    for (const char *at = buf_text(&text); at < text.bytes + text.n; at += strlen(at) + 1)
        if (*at == '/')
            PUSH(text.arena, paths, at + strspn(at, "/"));
        else
            buf_add(&out, at);
    strs_sort(paths);
    buf_add(&out, strs_join(text.arena, paths, "\n"));
    return out;
}

/* What it takes from libraries, and then its code and data. */
static struct buf program_text(const struct comparison *c, const struct elf_object *program,
                               bool addresses)
{
    struct arena *a = c->arena;
    struct elf_info elf = {0};
    struct buf text = normalised(c, code_contents(a, program, addresses));
    elf_parse(a, program->all.bytes, program->all.size, &elf);
    struct symbols symbols = symbols_read(a, &elf);
    imports all = symbols_imports(a, &symbols);
    EACH (name, elf.needed)
        buf_fmt(&text, " %s", path_base(*name));
    EACH (import, all)
        buf_fmt(&text, " %s", import->name);
    return addresses ? text : without_layout(text);
}

/* Two builds of a program differ in their checksums and debugging information. If their paths are
 * of different lengths, they also differ in where everything lies. */
static bool has_same_contents(const struct comparison *c, struct elf_span old, struct elf_span new)
{
    struct elf_object x, y;
    if (elf_next_object(c->arena, old, &(size_t){0}, &x) && x.is_linked && x.sections.n &&
        elf_next_object(c->arena, new, &(size_t){0}, &y) && y.is_linked && x.all.size == old.size &&
        y.all.size == new.size) {
        bool addresses = code_loaded_size(&x) == code_loaded_size(&y);
        return is_equal(program_text(c, &x, addresses), program_text(c, &y, addresses));
    }
    struct buf before = {.arena = c->arena}, after = {.arena = c->arena};
    buf_add_n(&before, str_or(old.bytes, ""), old.size);
    buf_add_n(&after, str_or(new.bytes, ""), new.size);
    return is_equal(normalised(c, before), normalised(c, after));
}

static struct buf link_target(const struct comparison *c, const char *path)
{
    struct buf text = {.arena = c->arena};
    buf_add(&text, str_or(fs_link_target(c->arena, path), ""));
    return normalised(c, text);
}

strs compare_interface(struct arena *a, const char *library)
{
    struct elf_span file = elf_map(library);
    struct elf_info elf = {0};
    elf_parse(a, file.bytes, file.size, &elf);
    struct symbols symbols = symbols_read(a, &elf);
    strs facts = symbols_exports(a, &symbols);
    if (elf.soname)
        PUSH(a, facts, str_fmt(a, "the soname %s", elf.soname));
    EACH (name, elf.needed)
        PUSH(a, facts, str_fmt(a, "a need for %s", path_base(*name)));
    strs_sort(facts);
    elf_unmap(file);
    return facts;
}

/* A build can test for a symbol, so one that comes counts as much as one that goes. */
static const char *compare_libraries(struct arena *a, const char *old, const char *new)
{
    strs before = compare_interface(a, old), after = compare_interface(a, new);
    size_t i = 0;
    while (i < before.n && i < after.n && str_eq(before.at[i], after.at[i]))
        i++;
    if (i < before.n && !strs_has(after, before.at[i]))
        return str_fmt(a, "no longer has %s", before.at[i]);
    return i < after.n ? str_fmt(a, "now has %s", after.at[i]) : NULL;
}

static const char *compare_part(const struct comparison *c, enum part_kind kind, const char *old,
                                const char *new)
{
    if (kind == PART_FOLDER || kind == PART_TWIN)
        return NULL;
    if (kind == PART_LIBRARY)
        return compare_libraries(c->arena, old, new);
    if (kind == PART_LINK)
        return is_equal(link_target(c, old), link_target(c, new)) ? NULL : "leads elsewhere";
    if (access(old, R_OK) != 0 || access(new, R_OK) != 0)
        return "cannot be read";
    struct elf_span before = elf_map(old), after = elf_map(new);
    bool is_same = has_same_contents(c, before, after);
    elf_unmap(before);
    elf_unmap(after);
    return is_same ? NULL : "has changed";
}

static int longest_first(const void *x, const void *y)
{
    size_t p = strlen(*(const char *const *)x), q = strlen(*(const char *const *)y);
    return (p < q) - (p > q);
}

static strs folders_of(struct arena *a, const struct succession *dep)
{
    strs folders = {0};
    nodes all = node_closure(a, dep->replaced, DEP_RUNTIME, DEP_RUNTIME);
    PUSH(a, all, dep->replaced);
    PUSH(a, all, dep->successor);
    EACH (node, all)
        if (!(*node)->external)
            strs_add_once(a, &folders, str_fmt(a, "%s/", path_dir(a, (*node)->install.prefix)));
    SORT(folders, longest_first);
    return folders;
}

static const char *first_difference(struct arena *a, struct comparison *c,
                                    const struct succession *dep, parts before, parts after)
{
    struct map old_paths = {0}, new_parts = {0};
    EACH (part, after)
        map_put(a, &new_parts, part->path, part);
    EACH (part, before) {
        const struct part *now = map_get(&new_parts, part->path);
        const char *why =
            !now ? "is gone"
            : now->kind != part->kind
                ? "has changed"
                : compare_part(c, part->kind,
                               path_join(a, dep->replaced->install.prefix, part->path),
                               path_join(a, dep->successor->install.prefix, part->path));
        why = why ? str_fmt(a, "%s %s", part->path, why) : NULL;
        arena_free(c->arena);
        if (why)
            return why;
        map_add(a, &old_paths, part->path);
    }
    EACH (part, after)
        if (!map_get(&old_paths, part->path))
            return str_fmt(a, "%s is new", part->path);
    return NULL;
}

const char *compare_installs(struct arena *a, successions changes, const struct succession *dep)
{
    struct arena scratch = {0};
    struct comparison c = {&scratch, changes, folders_of(a, dep)};
    struct diag problem = {.arena = a};
    parts before = {0}, after = {0};
    if (!parts_list(a, dep->replaced->install.prefix, &before, &problem) ||
        !parts_list(a, dep->successor->install.prefix, &after, &problem))
        return problem.message;
    return first_difference(a, &c, dep, before, after);
}
