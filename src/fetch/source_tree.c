#include "fetch/source_tree.h"

#include "fetch/merge_tree.h"
#include "fetch/mirror.h"
#include "util/fs.h"
#include "util/tree.h"

static const char *cached_path(const struct sources *s, const struct source *source)
{
    return path_join(s->arena, s->cache, str_or(mirror_file_name(s->arena, source), ""));
}

static bool name_the_resource(const struct source *source, struct diag *d)
{
    if (source->into)
        diag_note(d, "it is the resource that goes into `%s`", source->into);
    return false;
}

bool source_tree_fetch(const struct sources *s, const struct node *node, struct diag *d)
{
    const char *path;
    EACH (source, node->sources)
        if (!sources_fetch(s, source, &path, d))
            return name_the_resource(source, d);
    return true;
}

double source_tree_size(const struct sources *s, const struct node *node)
{
    double size = 0;
    struct stat st;
    EACH (source, node->sources)
        size += stat(cached_path(s, source), &st) == 0 ? (double)st.st_size : 0;
    return size;
}

/* Only a commit's own pack can tell which submodules it has. */
bool source_tree_cached(const struct sources *s, const struct node *node)
{
    EACH (source, node->sources)
        if (source->submodules || !sources_cached(s, source))
            return false;
    return true;
}

bool source_tree_check_offline(const struct sources *s, const struct node *node, struct diag *d)
{
    EACH (source, node->sources) {
        if (!s->offline || !source->into || sources_have_locally(s, source))
            continue;
        diag_unsolvable(d, "offline, %s lacks its resource with the %s %s",
                        node_label(d->arena, node), source->git ? "commit" : "sha256",
                        str_or(source->commit, source->sha256));
        name_the_resource(source, d);
        return diag_hint(d, "`hpcpkg mirror create` gathers it where there is a network");
    }
    return true;
}

bool source_tree_unpack(const struct sources *s, const struct node *node, const char *dir,
                        struct diag *d)
{
    struct arena *a = s->arena;
    const char *apart = str_fmt(a, "%s.resource", dir);
    if (!source_exists(node_source(node)) && !fs_make_dirs(dir, d))
        return false;
    EACH (source, node->sources) {
        bool ok =
            sources_unpack(a, source, cached_path(s, source), source->into ? apart : dir, d) &&
            (!source->into || merge_tree_into(a, apart, dir, source->into, node->working_tree, d));
        tree_remove(apart, &(struct diag){.arena = a});
        if (!ok)
            return name_the_resource(source, d);
    }
    return true;
}
