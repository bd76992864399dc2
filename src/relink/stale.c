#include "relink/stale.h"

#include "cache/split_paths.h"
#include "relink/build_log.h"
#include "relink/parts.h"
#include "store/paths.h"
#include "util/fs.h"

/* A restore rewrites the prefixes in the log, but not the stage. NULL unless that was in a root. */
static const char *root_of_build(struct arena *a, const char *log)
{
    const char *line = strstr(log, "\nHOME=");
    const char *home = line ? str_ndup(a, line + 6, strcspn(line + 6, "\n")) : "";
    const char *stage = path_dir(a, home), *root = path_dir(a, path_dir(a, stage));
    return prefix_hash(stage) && str_eq(root_stage_path(a, root, stage), stage) ? root : NULL;
}

/* Both names of each prefix that the log has under another hash. */
static strs relinked_names(struct arena *a, const char *log, nodes all)
{
    strs words = str_split(a, log, " \n/:=,'\""), names = {0};
    struct map seen = {0};
    EACH (node, all)
        map_add(a, &seen, path_base((*node)->install.prefix));
    EACH (word, words)
        if (prefix_hash(*word) && map_add(a, &seen, *word))
            EACH (node, all)
                if (str_starts(*word, str_fmt(a, "%s-", (*node)->name)))
                    strs_extend(a, &names, STRS(a, *word, path_base((*node)->install.prefix)));
    return names;
}

strs stale_files(struct arena *a, const struct node *install, const char *root)
{
    const char *prefix = install->install.prefix;
    bool is_restored = fs_exists(meta_path(a, prefix, META_RESTORE_LOG)),
         is_relinked = node_origin(install) == FROM_RELINKING;
    const char *log = is_restored || is_relinked ? log_of_build(a, install) : NULL;
    strs files = {0}, folders = STRS(a, path_dir(a, prefix));
    if (!log)
        return files;
    nodes all = node_closure(a, install, DEP_RUNTIME, DEP_RUNTIME);
    PUSH(a, all, install);
    strs names = is_relinked ? relinked_names(a, log, all) : (strs){0};
    const char *built_in = root_of_build(a, log);
    if (built_in && !str_eq(path_real(a, built_in), path_real(a, root))) {
        PUSH(a, folders, root_path(a, built_in, ROOT_OPT));
        EACH (node, all)
            if (is_restored && !(*node)->external &&
                str_eq((*node)->install.upstream, install->install.upstream))
                PUSH(a, names, path_base((*node)->install.prefix));
    }
    struct split_search search = split_search_for(a, names, path_base(prefix), folders);
    search.keeps_hashes = !is_relinked;
    parts own = {0};
    if (names.n)
        parts_list(a, prefix, &own, &(struct diag){.arena = a});
    EACH (part, own) {
        struct elf_span file = part->kind == PART_LINK ? (struct elf_span){0}
                                                       : elf_map(path_join(a, prefix, part->path));
        if (split_find(&search, file))
            PUSH(a, files, part->path);
        elf_unmap(file);
    }
    return files;
}
