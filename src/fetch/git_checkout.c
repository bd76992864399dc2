#include "fetch/git_checkout.h"

#include "fetch/git.h"
#include "fetch/limits.h"
#include "fetch/submodules.h"
#include "util/fs.h"
#include "util/tree.h"
#include "util/url.h"

#include <stdlib.h>

enum { LISTED_BYTES_AN_ENTRY = 256, MOST_SHOWN = 3 };

/* A line is MODE TYPE ID SIZE, a tab and the name. The size of a folder is `-`. */
static bool count_entry(struct tally *tally, const char *line, strs *submodules, struct diag *d)
{
    const char *tab = strchr(line, '\t'),
               *space = tab ? memrchr(line, ' ', (size_t)(tab - line)) : NULL;
    if (!space)
        return diag_fail(d, "git ls-tree: %s", line);
    if (str_starts(line, "160000 "))
        PUSH(d->arena, *submodules, str_dup(d->arena, tab + 1));
    return tally_name(tally, tab + 1, d) && tally_bytes(tally, strtoll(space, NULL, 10), d);
}

/* A few small trees that name each other can stand for billions of files, so even the list of them
 * has a limit. */
static bool survey(struct git g, const char *pack, const char *commit, strs *submodules)
{
    struct stat st;
    struct tally tally = {.noun = "commit", .packed = stat(pack, &st) == 0 ? st.st_size : 0};
    g.most_bytes = (int64_t)SOURCE_MOST_ENTRIES * LISTED_BYTES_AN_ENTRY;
    FILE *listing = git_run_long(&g, STRS(g.arena, "ls-tree", "-r", "-t", "-l", "-z", commit));
    if (!listing)
        return diag_note(g.diag, "a commit's list of files has a limit of %d entries",
                         SOURCE_MOST_ENTRIES);
    char *line = NULL;
    bool ok = true;
    for (size_t size = 0; ok && getdelim(&line, &size, '\0', listing) > 0;)
        ok = count_entry(&tally, line, submodules, g.diag);
    free(line);
    fclose(listing);
    return ok;
}

/* The pack may be older than the tag that the recipe names. */
static bool add_own_tag(struct git *g, const struct source *source)
{
    struct git probe = *g;
    probe.diag = &(struct diag){.arena = g->arena};
    return !source->ref || !str_starts(source->ref, "refs/tags/") ||
           (GIT(&probe, "rev-parse", str_fmt(g->arena, "%s^{}", source->ref)) &&
            str_starts(probe.output, source->commit)) ||
           GIT(g, "update-ref", source->ref, source->commit);
}

static bool warn_of_gaps(struct git *g, const struct source *source, strs submodules)
{
    struct arena *a = g->arena;
    if (!GIT(g, "ls-files", "-z", "--", ":(attr:filter=lfs)"))
        return false;
    strs pointers = str_split(a, g->output, "\n");
    if (submodules.n && !source->submodules)
        diag_warn(
            g->diag,
            "git submodules are not fetched, so the source has nothing in %s; `submodules: true` fetches them",
            strs_phrase(a, submodules, "and", MOST_SHOWN));
    if (pointers.n)
        diag_warn(g->diag,
                  "files in Git LFS are not fetched, so the source has only a pointer for %s",
                  strs_phrase(a, pointers, "and", MOST_SHOWN));
    return true;
}

bool git_check_out(struct arena *a, const char *pack, const struct source *source, const char *dir,
                   source_list *wanted, struct diag *d)
{
    struct git g = {.arena = a, .dir = dir, .diag = d};
    const char *branch = source->ref ? str_after(source->ref, "refs/heads/") : NULL;
    strs submodules = {0};
    return git_load_pack(&g, pack, source->commit) &&
           survey(g, pack, source->commit, &submodules) && add_own_tag(&g, source) &&
           GIT(&g, "remote", "add", "--", "origin", url_for_display(a, source->git)) &&
           (branch ? GIT(&g, "checkout", "-q", "-B", branch, source->commit)
                   : GIT(&g, "checkout", "-q", "--detach", source->commit)) &&
           warn_of_gaps(&g, source, submodules) &&
           (!source->submodules || submodules_read(&g, source, submodules, wanted));
}

bool git_list_submodules(struct arena *a, const char *pack, const struct source *source,
                         source_list *wanted, struct diag *d)
{
    struct git g = {.arena = a, .dir = str_fmt(a, "%s.check", fs_temp_name(a, pack)), .diag = d};
    strs paths = {0};
    bool ok = git_load_pack(&g, pack, source->commit) && survey(g, pack, source->commit, &paths) &&
              submodules_read(&g, source, paths, wanted);
    tree_remove(g.dir, &(struct diag){.arena = a});
    return ok;
}
