#include "export/host_layer.h"

#include "audit/binding.h"
#include "export/host_files.h"
#include "graph/prefix.h"
#include "util/fs.h"

/* The C library opens these itself, so no file names them. */
#define OPENED_BY_LIBC "libgcc_s.so.1 libnss_files.so.2 libnss_dns.so.2"
/* Any other interpreter would be of no use without its own library. */
#define WHOLE_INTERPRETERS "sh bash dash env"

/* Without these, a program cannot learn its user's name or find `localhost`. */
static const char *const SYSTEM_FILES[][2] = {
    {"passwd", "root:x:0:0:root:/tmp:/bin/sh\nnobody:x:65534:65534:nobody:/tmp:/bin/sh\n"},
    {"group", "root:x:0:\nnobody:x:65534:\n"},
    {"hosts", "127.0.0.1 localhost\n::1 localhost\n"},
    {"nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n"},
};

enum { MOST_NAMED = 8 };

struct gatherer {
    struct arena *arena;
    struct host_layer *out;
    struct loader *loader;
    struct host_files files;
    strs closed;               /* files that a process would hold, and that others cannot read */
    struct map needs, imports; /* those that have been noted */
    strs loaded_at_run_time;   /* globs of the libraries that belong to the machine that runs the
                                  image */
    strs usual_dirs;           /* real */
    strs programs;             /* of the externals; real */
    bool has_base;
    struct map taken; /* libraries, and interpreters that are known to be lacking */
};

static bool is_installed(const struct gatherer *g, const char *path)
{
    return host_files_installed(&g->files, path);
}

static void take_needed(struct gatherer *g, const char *path)
{
    if (host_files_public(&g->files, path))
        layer_add(&g->out->layer, path);
    else if (fs_exists(path))
        strs_add_once(g->arena, &g->closed, path);
}

static void take_library(struct gatherer *g, const char *path)
{
    struct arena *a = g->arena;
    const char *dir = path_dir(a, path);
    if (!map_add(a, &g->taken, path))
        return;
    take_needed(g, path);
    if ((strs_has(g->loader->system_dirs, dir) || strs_has(g->loader->library_path, dir)) &&
        !strs_has(g->usual_dirs, path_real(a, dir)))
        strs_add_once(a, &g->out->library_path, dir);
}

/* Users that find it in the same way share a need. */
static struct library_need *need_of(struct gatherer *g, const struct member *user, const char *name,
                                    const char *path)
{
    struct arena *a = g->arena;
    const char *dir = path_dir(a, path), *own = strs_has(user->dirs, dir) ? dir : NULL,
               *key = str_fmt(a, "%s\n%s", name, str_or(own, ""));
    struct library_need *need = map_get(&g->needs, key);
    if (!need) {
        need = NEW(a, struct library_need);
        *need = (struct library_need){.name = name, .user = user->path, .dirs = STRS(a, own)};
        map_put(a, &g->needs, key, need);
        PUSH(a, g->out->needs, need);
    }
    return need;
}

static void note_need(struct gatherer *g, const struct member *user, const char *name,
                      const char *path, imports used)
{
    struct arena *a = g->arena;
    struct library_need *need = need_of(g, user, name, path);
    const struct object *library = loader_object(g->loader, path);
    strs_add_once(a, &g->out->libraries, name);
    EACH (version, user->object->symbols.versions)
        if (str_eq(version->library, name) && !version->weak)
            strs_add_once(a, &need->versions, version->name);
    EACH (import, used)
        if (library && symbols_supply(&library->symbols, import) &&
            map_add(
                a, &g->imports,
                str_fmt(a, "%s@%s", import->name, import->version ? import->version->name : "")))
            PUSH(a, need->imports, *import);
}

static void take_needs(struct gatherer *g, const struct member *m, bool of_install)
{
    const struct elf_info *elf = &m->object->elf;
    imports used = of_install ? symbols_imports(g->arena, &m->object->symbols) : (imports){0};
    if (elf->interpreter && !is_installed(g, elf->interpreter)) {
        take_needed(g, elf->interpreter);
        if (of_install && fs_exists(elf->interpreter))
            need_of(g, m, elf->interpreter, elf->interpreter);
    }
    for (size_t i = 0; i < elf->needed.n; i++) {
        const char *name = elf->needed.at[i], *path = m->found.at[i];
        if (!path || loader_name_matches(g->loaded_at_run_time, name) || is_installed(g, path))
            continue;
        take_library(g, path);
        if (of_install)
            note_need(g, m, name, path, used);
    }
}

/* Takes what a process of a file, or of the library of that name, would hold. */
static void take_process(struct gatherer *g, const char *name)
{
    struct process process = {0};
    const struct member *first = loader_load(g->loader, &process, name);
    if (!first)
        return;
    bool of_install = is_installed(g, first->path);
    if (!of_install)
        take_needed(g, first->path);
    EACH (member, process.members)
        take_needs(g, *member, of_install && *member == first);
}

static void take_interpreter(struct gatherer *g, const char *program, const char *script)
{
    struct arena *a = g->arena;
    if (is_installed(g, program))
        return;
    if (strs_has(g->programs, path_real_or_same(a, program)) &&
        (!g->has_base || is_installed(g, path_dir(a, program))))
        take_process(g, program);
    else if (strs_has(str_split(a, WHOLE_INTERPRETERS, " "), path_base(program)))
        take_process(g, str_or(path_search(a, STRS(a, "/usr/bin", "/bin"), program), "/bin/sh"));
    else if (*program == '/' && str_ends(path_dir(a, script), "bin") &&
             map_add(a, &g->taken, program))
        PUSH(a, g->out->lacks, {program, str_fmt(a, "%s, which runs %s", program, script)});
}

static void take_script(struct gatherer *g, const char *path)
{
    enum { LONGEST_LINE = 256 };
    struct arena *a = g->arena;
    struct elf_span file = elf_map(path);
    const char *start =
        file.size ? str_ndup(a, file.bytes, file.size < LONGEST_LINE ? file.size : LONGEST_LINE)
                  : "";
    elf_unmap(file);
    const char *line = str_or(str_after(start, "#!"), "");
    strs words = str_split(a, str_ndup(a, line, strcspn(line, "\r\n")), " \t");
    if (words.n)
        take_interpreter(g, words.at[0], path);
    if (words.n > 1 && str_eq(path_base(words.at[0]), "env"))
        take_interpreter(
            g, str_or(path_search(a, STRS(a, "/usr/bin", "/bin"), words.at[1]), words.at[1]), path);
}

static void take_file(struct gatherer *g, const char *path)
{
    if (loader_object(g->loader, path))
        take_process(g, path);
    else if (fs_is_program(path))
        take_script(g, path);
}

static bool take_needs_of_install(struct gatherer *g, const char *prefix, struct diag *d)
{
    tree_entries entries = {0};
    if (!tree_list(g->arena, prefix, &entries, d))
        return false;
    EACH (entry, entries) {
        const char *file = path_join(g->arena, prefix, entry->path);
        bool leads_out = S_ISLNK(entry->mode) && !is_installed(g, file);
        if ((S_ISREG(entry->mode) || leads_out) && !path_within(entry->path, PREFIX_META))
            take_file(g, file);
        const char *target = leads_out && g->has_base ? path_real(g->arena, file) : NULL;
        if (target && strs_has(g->programs, target) && map_add(g->arena, &g->taken, target))
            PUSH(g->arena, g->out->lacks,
                 {target, str_fmt(g->arena, "%s, which %s leads to", target, file)});
    }
    return true;
}

/* Takes a file of an external's, or what is in a folder, and what those need. Below the top, a link
 * is taken as a link, and brings along only a program or a library. */
static bool take_tree(struct gatherer *g, const char *path, bool is_top, struct diag *d)
{
    struct arena *a = g->arena;
    struct stat st;
    strs names = {0};
    if ((is_top ? stat : lstat)(path, &st) != 0 ||
        !(S_ISREG(st.st_mode) || S_ISDIR(st.st_mode) || S_ISLNK(st.st_mode)))
        return true;
    if (fs_exists(path) && !host_files_public(&g->files, path)) {
        strs_add_once(a, &g->out->left_out, path);
        return true;
    }
    if (is_top)
        path = layer_add(&g->out->layer, path);
    else
        layer_add_as(&g->out->layer, path, path);
    if (!S_ISDIR(st.st_mode))
        take_file(g, path);
    bool ok = !S_ISDIR(st.st_mode) || fs_list(a, path, &names, d);
    EACH (name, names)
        ok = ok && (**name == '.' || take_tree(g, path_join(a, path, *name), false, d));
    return ok;
}

static bool take_external(struct gatherer *g, const struct node *node, struct diag *d)
{
    struct arena *a = g->arena;
    const char *program = node->install.program, *label = node_label(a, node);
    strs paths;
    bool ok = layer_add(&g->out->layer, node->external) ||
              diag_errno(d, "cannot read %s", node->external);
    if (!host_files_needed(&g->files, node, &paths) &&
        (program || !prefix_is_system(node->external)))
        PUSH(a, g->out->lacks,
             {node->external, str_fmt(a, "the host's %s, apart from libraries%s%s", label,
                                      program ? " and " : "", str_or(program, ""))});
    if (program) {
        take_needed(g, program);
        take_file(g, program);
    }
    EACH (path, paths)
        ok = ok && take_tree(g, *path, true, d);
    return ok || diag_note(d, "the image needs the host's %s", label);
}

static bool add_system_files(struct gatherer *g, const char *scratch, struct diag *d)
{
    struct arena *a = g->arena;
    struct layer *layer = &g->out->layer;
    const char *plain = path_join(a, scratch, "plain"), *open = path_join(a, scratch, "open");
    strs empty = STRS(a, "/etc", "/dev", "/proc", "/sys", "/var");
    if (!fs_make_dirs(plain, d) || !fs_make_dirs(open, d))
        return false;
    if (chmod(plain, S_IRWXU) != 0 || chmod(open, S_ISVTX | S_IRWXU) != 0)
        return diag_errno(d, "cannot write %s", scratch);
    EACH (dir, empty)
        layer_add_as(layer, plain, *dir);
    layer_add_as(layer, open, "/tmp");
    layer_add_as(layer, open, "/var/tmp");
    for (size_t i = 0; i < COUNT(SYSTEM_FILES); i++) {
        const char *file = path_join(a, plain, SYSTEM_FILES[i][0]);
        if (!fs_replace(file, SYSTEM_FILES[i][1], strlen(SYSTEM_FILES[i][1]), d))
            return false;
        layer_add_as(layer, file, path_join(a, "/etc", SYSTEM_FILES[i][0]));
    }
    strs opened = str_split(a, "/bin/sh " OPENED_BY_LIBC, " ");
    EACH (name, opened)
        take_process(g, *name);
    return true;
}

static void note_graph(struct gatherer *g, const struct graph *graph)
{
    struct arena *a = g->arena;
    strs usual = prefix_usual_lib_dirs(a);
    EACH (dir, usual)
        PUSH(a, g->usual_dirs, path_real_or_same(a, *dir));
    EACH (node, graph->all) {
        const struct recipe *recipe = (*node)->today.recipe;
        const char *program = (*node)->external ? (*node)->install.program : NULL;
        if (program)
            PUSH(a, g->programs, path_real_or_same(a, program));
        if (recipe)
            strs_extend(a, &g->loaded_at_run_time, recipe->loaded_at_run_time);
    }
}

bool host_layer_gather(struct arena *a, const struct graph *graph, const char *scratch,
                       struct host_layer *out, struct diag *d)
{
    struct gatherer g = {.arena = a,
                         .out = out,
                         .loader = &out->loader,
                         .files = host_files_of(a, graph),
                         .has_base = !scratch};
    *out = (struct host_layer){.layer = {.arena = a}, .loader = {.arena = a}};
    note_graph(&g, graph);
    bool ok = g.has_base || add_system_files(&g, scratch, d);
    EACH (node, graph->all) {
        out->loader.library_path = binding_library_path(a, *node);
        if (!(*node)->external)
            ok = ok && take_needs_of_install(&g, (*node)->install.prefix, d);
        else if (!g.has_base)
            ok = ok && take_external(&g, *node, d);
    }
    strs_sort(out->libraries);
    if (!ok || g.has_base || !g.closed.n)
        return ok;
    diag_fail(d, "the image needs %s, which others cannot read",
              strs_phrase(a, g.closed, "and", MOST_NAMED));
    return diag_hint(d, "let all read what may be published, or give a --base that has it");
}
