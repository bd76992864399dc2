#include "audit/host_libraries.h"

#include "build/environment.h"
#include "elf/loader.h"
#include "graph/prefix.h"
#include "graph/toolchain.h"
#include "shim/shim.h"
#include "util/fs.h"

#include <ctype.h>
#include <fnmatch.h>

/* libtcl8.6.so is tcl's, and libevent_core.so is libevent's. */
static bool is_named_after(const char *package, const char *library)
{
    const char *rest = str_after(str_or(str_after(library, "lib"), library),
                                 str_or(str_after(package, "lib"), package));
    return rest && !isalpha((unsigned char)*rest);
}

/* Whether the library is the package's, by its name or by a file that the recipe looks for. */
static bool is_of_package(struct arena *a, const char *package, const struct recipe *recipe,
                          const char *library)
{
    const char *stem = str_or(library_stem(a, library), library);
    strs files = {0};
    if (recipe) {
        strs_extend(a, &files, recipe->detect.files);
        strs_extend(a, &files, recipe->detect.libraries);
        EACH (check, recipe->checks)
            if (check->kind == CHECK_FILE)
                PUSH(a, files, check->text);
    }
    EACH (file, files) {
        const char *name = path_base(*file),
                   *ending = str_ends(name, ".a") ? strrchr(name, '.') : strstr(name, ".so");
        if (ending && str_starts(name, "lib") && name[3] != '*' &&
            fnmatch(str_ndup(a, name, (size_t)(ending - name)), stem, 0) == 0)
            return true;
    }
    return is_named_after(package, library);
}

/* A compiler or a toolkit keeps its static libraries in any of its folders. */
static bool is_in_a_folder_of(struct arena *a, nodes copies, const char *archive)
{
    EACH (copy, copies) {
        const char *prefix = (*copy)->install.prefix;
        if (prefix && !prefix_is_system(prefix) &&
            path_within(path_real_or_same(a, archive), path_real_or_same(a, prefix)))
            return true;
    }
    return false;
}

static bool is_declared(struct arena *a, const struct plan *plan, const char *path)
{
    const struct node *node = plan->node;
    const char *name = path_base(path);
    nodes deps = node_closure(a, node, DEP_RUNTIME, DEP_RUNTIME);
    strs rpaths = environment_rpaths(a, plan);
    if (library_is_of_toolchain(a, path) ||
        loader_name_matches(node->today.recipe->loaded_at_run_time, name))
        return true;
    if (host_library_is_static(name) &&
        (is_in_a_folder_of(a, deps, path) ||
         is_in_a_folder_of(a, toolchain_members(a, node->toolchain), path)))
        return true;
    EACH (dir, rpaths)
        if (fs_same_file(*dir, path_dir(a, path)))
            return true;
    EACH (dep, deps) {
        const struct recipe *recipe = (*dep)->today.recipe;
        if (((*dep)->external && is_of_package(a, (*dep)->name, recipe, name)) ||
            (recipe && loader_name_matches(recipe->loaded_at_run_time, name)))
            return true;
    }
    return false;
}

bool host_library_is_static(const char *name)
{
    return str_ends(name, ".a");
}

strs host_archives_in(struct arena *a, const char *path)
{
    struct elf_span file = elf_map(path);
    strs comments = elf_parse_comments(a, file.bytes, file.size), archives = {0};
    elf_unmap(file);
    EACH (comment, comments)
        strs_extend(
            a, &archives,
            str_split(a, str_or(str_after(*comment, IDENT_WORD " " IDENT_OF_ARCHIVES), ""), " "));
    return archives;
}

static const char *note_path(struct arena *a, const struct plan *plan)
{
    return path_join(a, plan->stage, "host-libraries");
}

bool host_libraries_note(struct arena *a, const struct plan *plan, strs paths, struct diag *d)
{
    struct buf text = {.arena = a};
    EACH (path, paths)
        if (!is_declared(a, plan, *path))
            buf_fmt(&text, "%s\n", *path);
    if (!text.n && !fs_exists(note_path(a, plan)))
        return true;
    return fs_replace(note_path(a, plan), buf_text(&text), text.n, d);
}

struct host_libraries host_libraries_noted(struct arena *a, const struct plan *plan)
{
    strs paths = str_split(a, str_or(fs_read_or_null(a, note_path(a, plan)), ""), "\n");
    struct host_libraries found = {.are_known = true};
    EACH (path, paths) {
        strs_add_once(a, &found.names, path_base(*path));
        strs_add_once(a, &found.dirs, path_dir(a, *path));
    }
    strs_sort(found.names);
    strs_sort(found.dirs);
    return found;
}

static const struct recipe *recipe_with(struct arena *a, struct repos *repos, const char *self,
                                        const char *library)
{
    const struct recipe *found = NULL;
    strs names = repos_names(a, repos);
    EACH (name, names)
        if (!found && !str_eq(*name, self) && is_named_after(*name, library))
            found = repos_find_or_null(repos, *name);
    for (size_t i = 0; !found && i < names.n; i++) {
        const struct recipe *recipe = repos_find_or_null(repos, names.at[i]);
        if (recipe && !str_eq(recipe->name, self) &&
            is_of_package(a, recipe->name, recipe, library))
            found = recipe;
    }
    return found;
}

static const char *prefix_of(struct arena *a, const struct node *node, const char *library)
{
    EACH (dir, node->install.host_libraries.dirs)
        if (fs_exists(path_join(a, *dir, library)) && !str_starts(*dir, "/lib") &&
            !str_starts(*dir, "/usr/lib"))
            return str_starts(path_base(*dir), "lib") ? path_dir(a, *dir) : *dir;
    return "/usr";
}

const char *host_library_advice(struct arena *a, struct repos *repos, const struct node *node,
                                const char *name)
{
    const struct recipe *recipe = recipe_with(a, repos, node->name, name);
    const char *package =
        recipe ? recipe->name
               : str_replace_chars(a, str_or(library_stem(a, name), name), ".+", "_");
    const char *text = str_fmt(
        a,
        "it takes %s from the host, and nothing declares that; add `depends: [%s]` to its recipe",
        name, package);
    if (recipe)
        return text;
    const char *version = strstr(name, ".so.");
    return str_fmt(
        a,
        "%s, and `packages: {%s: {externals: [{spec: %s@%s, prefix: %s}]}}` to the configuration",
        text, package, package, version ? version + strlen(".so.") : "0", prefix_of(a, node, name));
}

strs host_libraries_missing(struct arena *a, const struct node *node)
{
    const struct host_libraries *libraries = &node->install.host_libraries;
    struct loader loader = {.arena = a};
    strs missing = {0};
    EACH (name, libraries->names) {
        bool is_here =
            host_library_is_static(*name) || loader_load(&loader, &(struct process){0}, *name);
        EACH (dir, libraries->dirs)
            is_here = is_here || loader_object(&loader, path_join(a, *dir, *name));
        if (!is_here)
            PUSH(a, missing, *name);
    }
    loader_close(&loader);
    return missing;
}

bool host_libraries_check(struct arena *a, const struct node *node, struct diag *d)
{
    enum { MOST_NAMED = 10 };
    strs missing = host_libraries_missing(a, node);
    if (!missing.n)
        return true;
    diag_fail(d, "the cache's binary needs %s from the host, and this one lacks %s",
              strs_phrase(a, missing, "and", MOST_NAMED), missing.n > 1 ? "them" : "it");
    return diag_hint(d, "install the system's package, or build from source with --no-cache");
}
