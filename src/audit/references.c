/* The stage goes after the build, and `gc` may take what only built the install. So no link,
 * script, setting, string of a program or file that other builds read may lead to either. Elsewhere
 * such a path is mostly history, as in debugging information, and cannot be told from one that is
 * used. */
#include "audit/passes.h"

#include "elf/elf.h"
#include "graph/prefix.h"
#include "util/fs.h"

#include <ctype.h>
#include <elf.h>
#include <fnmatch.h>
#include <limits.h>
#include <unistd.h>

struct doomed {
    const char *dir;
    const struct node *tool; /* NULL for the stage */
};

struct search {
    struct audit *au;
    VEC(struct doomed) doomed;
    strs run_time_path; /* where programs are found at run time */
    strs faults, hints;
};

static void add_doomed(struct search *s, const char *dir, const struct node *tool)
{
    const char *real = path_real(s->au->arena, dir);
    PUSH(s->au->arena, s->doomed, {dir, tool});
    if (real && !str_eq(real, dir))
        PUSH(s->au->arena, s->doomed, {real, tool});
}

static void list_doomed(struct search *s)
{
    struct arena *a = s->au->arena;
    const struct node *node = s->au->node;
    nodes all = node_closure(a, node, DEP_ANY, DEP_RUNTIME),
          needed = node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
    PUSH(a, needed, node);
    struct map kept = nodes_by_hash(a, needed);
    add_doomed(s, s->au->plan->stage, NULL);
    EACH (dep, all)
        if (!(*dep)->external && !map_get(&kept, (*dep)->hash))
            add_doomed(s, (*dep)->install.prefix, *dep);
    s->run_time_path = STRS(a, "/usr/bin", "/bin");
    EACH (each, needed)
        strs_extend(a, &s->run_time_path,
                    (*each)->install.program ? STRS(a, path_dir(a, (*each)->install.program))
                                             : prefix_dirs(a, (*each)->install.prefix, "bin sbin"));
}

static void add_fault(struct search *s, const struct tree_entry *entry, const char *verb,
                      const char *path, const struct doomed *doomed)
{
    struct arena *a = s->au->arena;
    PUSH(a, s->faults,
         str_fmt(a, "%s %s %s, %s", entry->path, verb, path,
                 doomed->tool
                     ? str_fmt(a, "but %s is needed only for the build, and `gc` may remove it",
                               node_label(a, doomed->tool))
                     : "which is in the build folder"));
    strs_add_once(
        a, &s->hints,
        doomed->tool
            ? str_fmt(
                  a,
                  "if it is needed at run time, write `depends: [{spec: %s, type: [build, run]}]`",
                  doomed->tool->name)
            : "have the build install what is needed, or mend the path with an `edit` step");
}

static void follow_link(struct search *s, const struct tree_entry *entry)
{
    struct arena *a = s->au->arena;
    const char *link = audit_path(s->au, entry);
    const char *text = fs_link_target(a, link);
    if (!text)
        return;
    const char *target = path_absolute(a, path_dir(a, link), text);
    EACH (doomed, s->doomed)
        if (path_within(target, doomed->dir))
            add_fault(s, entry, "is a link to", target, doomed);
}

/* How a package was configured is history too, with its PKG_CONFIG_PATH, and libtool keeps every -L
 * that it has met. */
static bool is_followed(const struct tree_entry *entry, const char *before, const char *path)
{
    const char *start = before + strspn(before, " \t");
    if (str_starts(before, "#!"))
        return true;
    return *start != '#' && fs_exists(path) && !str_ends(path, "/configure") &&
           !str_ends(path, "/pkgconfig") && !str_ends(before, "-map=") &&
           !(str_ends(entry->path, ".la") && str_ends(before, "-L"));
}

/* A program names its sources in its messages, and the folders of its build among the options that
 * it was made with. What it opens is a string by itself, or an item of a search path. */
static bool is_followed_in_code(const char *before, const char *path)
{
    return *before != '-' && !strpbrk(before, " =") && !path_is_code(path) && fs_exists(path) &&
           !str_ends(path, "/configure");
}

static const char *first_followed(struct search *s, const struct tree_entry *entry,
                                  struct elf_span file, bool is_code, const char *dir)
{
    struct arena *a = s->au->arena;
    const char *end = file.bytes + file.size;
    for (const char *at = file.bytes; (at = memmem(at, (size_t)(end - at), dir, strlen(dir)));) {
        const char *line = at, *start = at;
        while (line > file.bytes && (is_code ? isprint((unsigned char)line[-1]) : line[-1] != '\n'))
            line--;
        for (at += strlen(dir); at < end && !strchr(" \t\r\n\"'`:;,)]}<>|&\\$%", *at);)
            at++;
        const char *path = str_ndup(a, start, (size_t)(at - start)),
                   *before = str_ndup(a, line, (size_t)(start - line));
        if (is_code ? is_followed_in_code(before, path) : is_followed(entry, before, path))
            return path;
    }
    return NULL;
}

/* Whether it has found a fault. */
static bool follow_paths(struct search *s, const struct tree_entry *entry, struct elf_span text,
                         bool is_code)
{
    size_t before = s->faults.n;
    EACH (doomed, s->doomed) {
        const char *path = text.size ? first_followed(s, entry, text, is_code, doomed->dir) : NULL;
        if (path)
            add_fault(s, entry, "names", path, doomed);
    }
    return s->faults.n > before;
}

/* The constants and data of a program, a library or an object. */
static void follow_code(struct search *s, const struct tree_entry *entry, struct elf_span file)
{
    struct arena scratch = {0};
    struct elf_object object;
    bool found = false;
    for (size_t at = 0; !found && elf_next_object(&scratch, file, &at, &object);)
        EACH (section, object.sections)
            if (!found && section->type == SHT_PROGBITS &&
                (section->flags & (SHF_ALLOC | SHF_EXECINSTR)) == SHF_ALLOC)
                found = follow_paths(s, entry, section->bytes, true);
    arena_free(&scratch);
}

/* `#!/usr/bin/env NAME` leads wherever PATH does. */
static void follow_env(struct search *s, const struct tree_entry *entry, struct elf_span file)
{
    enum { FIRST_LINE = 256 };
    struct arena *a = s->au->arena;
    const char *head = str_ndup(a, file.bytes, file.size < FIRST_LINE ? file.size : FIRST_LINE);
    strs words = str_split(a, str_ndup(a, head + 2, strcspn(head + 2, "\n")), " \t\r");
    if (words.n != 2 || !str_ends(words.at[0], "/env") ||
        path_search(a, s->run_time_path, words.at[1]))
        return;
    EACH (doomed, s->doomed) {
        const char *found = path_search(a, STRS(a, path_join(a, doomed->dir, "bin")), words.at[1]);
        if (doomed->tool && found) {
            add_fault(s, entry, "is run by", found, doomed);
            return;
        }
    }
}

static bool is_read_by_builds(const char *path)
{
    return str_ends(path, ".pc") || str_ends(path, ".la") || str_ends(path, ".cmake") ||
           str_ends(path, ".pth");
}

/* A shell runs a file with no #! line too, and reads others with `.` or `source`. */
static bool is_for_a_shell(const char *path, struct elf_span file)
{
    return (path_within(path, "bin") || path_within(path, "sbin") || str_ends(path, ".sh") ||
            str_ends(path, ".csh")) &&
           file.size && !memchr(file.bytes, 0, file.size);
}

static void follow_file(struct search *s, const struct tree_entry *entry)
{
    struct elf_span file = elf_map(audit_path(s->au, entry));
    bool is_script = file.size > 2 && !memcmp(file.bytes, "#!", 2);
    if (is_script && (entry->mode & S_IXUSR))
        follow_env(s, entry, file);
    if (is_script || is_for_a_shell(entry->path, file) || is_read_by_builds(entry->path) ||
        path_within(entry->path, "etc"))
        follow_paths(s, entry, file, false);
    else
        follow_code(s, entry, file);
    elf_unmap(file);
}

static bool is_excused(const struct audit *au, const struct tree_entry *entry)
{
    EACH (glob, au->node->today.recipe->mentions)
        if (fnmatch(*glob, entry->path, 0) == 0)
            return true;
    return path_within(entry->path, PREFIX_META);
}

bool prove_references(struct audit *au)
{
    struct search s = {.au = au};
    list_doomed(&s);
    EACH (entry, au->entries) {
        if (S_ISLNK(entry->mode))
            follow_link(&s, entry);
        else if (S_ISREG(entry->mode) && !is_excused(au, entry))
            follow_file(&s, entry);
    }
    if (!s.faults.n)
        return true;
    audit_refuse(au, "the install leads to files that will be removed", s.faults);
    strs_extend(au->diag->arena, &au->diag->hints, s.hints);
    return diag_hint(au->diag,
                     "a file that never uses such a path goes under `audit: {mentions: [GLOB]}`");
}
