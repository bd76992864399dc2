#include "export/host_layer.h"

#include "audit/binding.h"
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

struct gatherer {
    struct arena *arena;
    struct host_layer *out;
    struct loader loader;
    strs installs;    /* their real prefixes */
    strs come_later;  /* globs of the libraries that belong to the machine that runs the image */
    strs usual_dirs;  /* real */
    struct map taken; /* libraries, and interpreters that are known to be lacking */
};

static bool is_installed(const struct gatherer *g, const char *path)
{
    const char *real = str_or(path_real(g->arena, path), path);
    EACH (prefix, g->installs)
        if (path_within(real, *prefix))
            return true;
    return false;
}

static void take_library(struct gatherer *g, const char *path)
{
    struct arena *a = g->arena;
    const char *dir = path_dir(a, path);
    if (!map_add(a, &g->taken, path))
        return;
    layer_add(&g->out->layer, path);
    if ((strs_has(g->loader.system_dirs, dir) || strs_has(g->loader.library_path, dir)) &&
        !strs_has(g->usual_dirs, path_real(a, dir)))
        strs_add_once(a, &g->out->library_path, dir);
}

static void take_needs(struct gatherer *g, const struct member *m, bool of_install)
{
    const struct elf_info *elf = &m->object->elf;
    if (elf->interpreter && !is_installed(g, elf->interpreter))
        layer_add(&g->out->layer, elf->interpreter);
    for (size_t i = 0; i < elf->needed.n; i++) {
        const char *name = elf->needed.at[i], *path = m->found.at[i];
        if (!path || loader_name_matches(g->come_later, name) || is_installed(g, path))
            continue;
        take_library(g, path);
        if (of_install)
            strs_add_once(g->arena, &g->out->libraries, name);
    }
}

/* Takes what a process of a file, or of the library of that name, would hold. */
static void take_process(struct gatherer *g, const char *name)
{
    struct process process = {0};
    const struct member *first = loader_load(&g->loader, &process, name);
    if (!first)
        return;
    bool of_install = is_installed(g, first->path);
    if (!of_install)
        layer_add(&g->out->layer, first->path);
    EACH (member, process.members)
        take_needs(g, *member, of_install && *member == first);
}

static void take_interpreter(struct gatherer *g, const char *program, const char *script)
{
    struct arena *a = g->arena;
    if (is_installed(g, program))
        return;
    if (strs_has(str_split(a, WHOLE_INTERPRETERS, " "), path_base(program)))
        take_process(g, str_or(path_search(a, STRS(a, "/usr/bin", "/bin"), program), "/bin/sh"));
    else if (*program == '/' && str_ends(path_dir(a, script), "bin") &&
             map_add(a, &g->taken, program))
        PUSH(a, g->out->lacks, str_fmt(a, "%s, which runs %s", program, script));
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
    if (loader_object(&g->loader, path))
        take_process(g, path);
    else if (fs_is_program(path))
        take_script(g, path);
}

/* What the files at or below `path` need. */
static bool take_needs_below(struct gatherer *g, const char *path, struct diag *d)
{
    tree_entries entries = {0};
    take_file(g, path);
    if (fs_is_dir(path) && !tree_list(g->arena, path, &entries, d))
        return false;
    EACH (entry, entries) {
        const char *file = path_join(g->arena, path, entry->path);
        bool leads_out = S_ISLNK(entry->mode) && !is_installed(g, file);
        if ((S_ISREG(entry->mode) || leads_out) && !path_within(entry->path, PREFIX_META))
            take_file(g, file);
    }
    return true;
}

/* Whether the prefix holds much else than the external. */
static bool is_shared(const struct gatherer *g, const char *prefix)
{
    const char *real = str_or(path_real(g->arena, prefix), prefix);
    EACH (install, g->installs)
        if (path_within(*install, real))
            return true;
    return prefix_is_system(real) || str_eq(real, "/usr/local") || str_eq(real, "/opt") ||
           strs_has(g->usual_dirs, real);
}

static bool take_external(struct gatherer *g, const struct node *node, struct diag *d)
{
    struct arena *a = g->arena;
    const struct install *install = &node->install;
    const struct recipe *recipe = node->today.recipe;
    strs globs = recipe ? recipe->detect.run_time_files : (strs){0}, paths = {0};
    EACH (glob, globs)
        strs_extend(a, &paths, prefix_glob(a, install->prefix, *glob));
    if (!globs.n && !is_shared(g, install->prefix))
        PUSH(a, paths, install->prefix);
    else if (!globs.n && install->program)
        PUSH(a, g->out->lacks,
             str_fmt(a, "the host's %s, apart from libraries and %s", node_label(a, node),
                     install->program));
    if (install->program)
        PUSH(a, paths, install->program);
    EACH (path, paths)
        if ((fs_exists(*path) || *path == install->prefix) &&
            (!layer_add_tree(&g->out->layer, *path, d) || !take_needs_below(g, *path, d)))
            return diag_note(d, "the image needs the host's %s", node_label(a, node));
    return true;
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

static void survey(struct gatherer *g, const struct graph *graph)
{
    struct arena *a = g->arena;
    strs usual = prefix_lib_dirs(a, "/usr");
    strs_extend(a, &usual, prefix_lib_dirs(a, "/"));
    EACH (dir, usual)
        PUSH(a, g->usual_dirs, str_or(path_real(a, *dir), *dir));
    EACH (node, graph->all) {
        const struct install *install = &(*node)->install;
        const struct recipe *recipe = (*node)->today.recipe;
        if (!(*node)->external)
            PUSH(a, g->installs, str_or(path_real(a, install->prefix), install->prefix));
        if (recipe)
            strs_extend(a, &g->come_later, recipe->loaded_at_run_time);
    }
}

bool host_layer_gather(struct arena *a, const struct graph *graph, const char *scratch,
                       struct host_layer *out, struct diag *d)
{
    struct gatherer g = {.arena = a, .out = out, .loader = {.arena = a}};
    *out = (struct host_layer){.layer = {.arena = a}};
    survey(&g, graph);
    bool ok = !scratch || add_system_files(&g, scratch, d);
    EACH (node, graph->all) {
        g.loader.library_path = binding_library_path(a, *node);
        ok = ok && ((*node)->external ? !scratch || take_external(&g, *node, d)
                                      : take_needs_below(&g, (*node)->install.prefix, d));
    }
    loader_close(&g.loader);
    strs_sort(out->libraries);
    return ok;
}
