#include "fetch/git.h"

#include "fetch/limits.h"
#include "util/fs.h"
#include "util/tree.h"

#include <stdlib.h>

enum { ASK_SECONDS = 60 };
/* A pack holds objects and no names, so the names are the message of a tag object of our own. Each
 * line is an id, and then a tag's ref or this word for a commit whose parents are not there. */
#define REFS_TAG "hpcpkg-refs-1"
#define SHALLOW "shallow"

bool git_resolve_ref(const struct sources *s, const struct source *source, const char **commit,
                     struct diag *d)
{
    struct arena *a = s->arena;
    struct git g = {.arena = a, .diag = d};
    const char *peeled = str_fmt(a, "%s^{}", source->ref);
    if (!git_run_remote(&g, s, source->git, ASK_SECONDS,
                        STRS(a, "ls-remote", source->git, source->ref, peeled)))
        return false;
    /* An annotated tag is listed twice, and the second line has its commit. */
    strs lines = str_split(a, g.output, "\n");
    *commit = NULL;
    EACH (line, lines) {
        strs fields = str_split(a, *line, "\t");
        if (fields.n == 2 && str_is_hex(fields.at[0], GIT_ID_LENGTH) &&
            (str_eq(fields.at[1], source->ref) || str_eq(fields.at[1], peeled)))
            *commit = fields.at[0];
    }
    return *commit || diag_fail(d, "the repository has no %s", source->ref);
}

static bool was_too_large(const struct git *g)
{
    strs partial = tree_glob(g->arena, g->dir, ".git/objects/pack/tmp_pack_*");
    struct stat st;
    EACH (path, partial)
        if (stat(*path, &st) == 0 && st.st_size >= g->most_bytes)
            return true;
    return false;
}

/* Not every server hands out a bare commit, so this falls back to all that it has. Either way, git
 * brings the tags that point into what it has fetched. */
static bool fetch_commit(struct git *g, const struct sources *s, const struct source *source)
{
    struct arena *a = g->arena;
    strs one = STRS(a, "fetch", "-q", "--update-shallow", source->git,
                    str_fmt(a, "+%s:refs/wanted", source->commit));
    strs all = STRS(a, "fetch", "-q", "--update-shallow", source->git, "+refs/heads/*:refs/all/*",
                    "+refs/tags/*:refs/tags/*");
    if (git_run_remote(g, s, source->git, 0, one) ||
        (!was_too_large(g) && git_run_remote(g, s, source->git, 0, all)))
        return GIT(g, "cat-file", "commit", source->commit) ||
               diag_fail(g->diag, "the repository has no commit %s", source->commit);
    if (was_too_large(g))
        diag_fail(g->diag, "it is larger than the limit of %d GiB", SOURCE_MOST_GIBIBYTES);
    return false;
}

static const char *shallow_path(const struct git *g)
{
    return path_join(g->arena, g->dir, ".git/shallow");
}

/* Writes our tag object. `tips` gets its id, and those of the tags that it names. */
static bool write_refs(struct git *g, const char *commit, strs *tips)
{
    struct arena *a = g->arena;
    strs text = STRS(a, str_fmt(a, "object %s", commit), "type commit", ("tag " REFS_TAG),
                     "tagger hpcpkg <hpcpkg@invalid> 0 +0000", "");
    strs cut = str_split(a, str_or(fs_read_or_null(a, shallow_path(g)), ""), "\n");
    if (!GIT(g, "for-each-ref", "--format=%(objectname) %(refname)", "--merged", commit,
             "refs/tags"))
        return false;
    strs tags = str_split(a, g->output, "\n");
    EACH (tag, tags)
        PUSH(a, *tips, str_fmt(a, "%.*s", GIT_ID_LENGTH, *tag));
    strs_extend(a, &text, tags);
    EACH (id, cut)
        PUSH(a, text, str_fmt(a, "%s " SHALLOW, *id));
    if (!git_feed(g, text) || !GIT(g, "hash-object", "-w", "-t", "tag", "--stdin"))
        return false;
    PUSH(a, *tips, str_trim(a, g->output));
    return true;
}

bool git_fetch_pack(const struct sources *s, const struct source *source, const char *pack,
                    struct diag *d)
{
    struct arena *a = s->arena;
    struct git g = {
        .arena = a, .dir = str_fmt(a, "%s.git", pack), .diag = d, .most_bytes = SOURCE_MOST_BYTES};
    strs tips = {0};
    bool ok = tree_remove(g.dir, d) && git_init(&g) && fetch_commit(&g, s, source) &&
              write_refs(&g, source->commit, &tips) && git_feed(&g, tips) &&
              GIT(&g, "pack-objects", "-q", "--revs", "--delta-base-offset", "out");
    strs written = tree_glob(a, g.dir, "out-*.pack");
    ok = ok && ((written.n == 1 && rename(written.at[0], pack) == 0) ||
                diag_errno(d, "cannot write %s", pack));
    tree_remove(g.dir, &(struct diag){.arena = a});
    return ok;
}

/* The message of our tag object, or NULL if the pack has none. */
static bool read_refs(struct git *g, const char **message)
{
    struct arena *a = g->arena;
    FILE *objects = git_run_long(
        g, STRS(a, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectname)"));
    strs tags = {0};
    if (!objects)
        return false;
    for (char line[2 * GIT_ID_LENGTH]; fgets(line, sizeof line, objects);)
        if (str_starts(line, "tag "))
            PUSH(a, tags, str_trim(a, str_after(line, "tag ")));
    fclose(objects);
    if (!git_feed(g, tags) || !GIT(g, "cat-file", "--batch"))
        return false;
    const char *ours = strstr(g->output, "\ntag " REFS_TAG "\n"),
               *start = ours ? strstr(ours, "\n\n") : NULL,
               *end = start ? strstr(start + 1, "\n\n") : NULL;
    *message = end ? str_ndup(a, start, (size_t)(end - start)) : NULL;
    return true;
}

/* No hash vouches for a tag's name, and builds paste it into commands and code. */
static bool is_plain_tag(const char *ref)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-./_@,=%";
    return str_starts(ref, "refs/tags/") && !ref[strspn(ref, plain)];
}

bool git_load_pack(struct git *g, const char *pack, const char *commit)
{
    struct arena *a = g->arena;
    struct buf cut = {.arena = a};
    const char *message;
    strs updates = {0};
    g->input = pack;
    if (!git_init(g) || !GIT(g, "index-pack", "--stdin") || !read_refs(g, &message))
        return false;
    /* The packs of the first releases hold the commit alone. */
    strs lines = str_split(a, str_or(message, str_fmt(a, "%s " SHALLOW, commit)), "\n");
    EACH (line, lines) {
        strs fields = str_split(a, *line, " ");
        if (fields.n != 2 || !str_is_hex(fields.at[0], GIT_ID_LENGTH))
            return diag_fail(g->diag, "its list of tags is damaged");
        if (str_eq(fields.at[1], SHALLOW))
            buf_fmt(&cut, "%s\n", fields.at[0]);
        else if (is_plain_tag(fields.at[1]))
            PUSH(a, updates, str_fmt(a, "create %s %s", fields.at[1], fields.at[0]));
    }
    return (!cut.n || fs_replace(shallow_path(g), cut.bytes, cut.n, g->diag)) &&
           git_feed(g, updates) && GIT(g, "update-ref", "--stdin") &&
           GIT(g, "rev-list", "--objects", "--quiet", commit);
}

bool git_verify_pack(struct arena *a, const char *pack, const char *commit, struct diag *d)
{
    struct git g = {.arena = a, .dir = str_fmt(a, "%s.check", fs_temp_name(a, pack)), .diag = d};
    bool ok = git_load_pack(&g, pack, commit);
    tree_remove(g.dir, &(struct diag){.arena = a});
    return ok;
}
