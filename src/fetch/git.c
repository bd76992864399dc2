#include "fetch/git.h"

#include "fetch/route.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/tree.h"

#include <stdio.h>
#include <stdlib.h>

enum { COMMIT_LENGTH = 40, ASK_SECONDS = 60 };

/* `settings` holds names of variables, each followed by its value. */
static bool run_git(struct arena *a, struct proc *p, strs settings, struct diag *d)
{
    static const char *const steering[] = {"GIT_DIR",          "GIT_WORK_TREE",
                                           "GIT_INDEX_FILE",   "GIT_COMMON_DIR",
                                           "GIT_DEFAULT_HASH", "GIT_OBJECT_DIRECTORY"};
    if (!path_search(a, path_dirs(a), "git")) {
        diag_fail(d, "this source is in a git repository, and `git` is not on PATH");
        return diag_hint(d,
                         "get it with `apt-get install git` (Debian) or `dnf install git` (RHEL)");
    }
    strs env = env_current(a);
    strs argv = STRS(a, "git", "-c", "core.autocrlf=false", "-c", "core.hooksPath=/dev/null");
    for (size_t i = 0; i < COUNT(steering); i++)
        env_unset(&env, steering[i]);
    env_set(a, &env, "GIT_TERMINAL_PROMPT", "0");
    env_set(a, &env, "GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    for (size_t i = 0; i + 1 < settings.n; i += 2)
        env_set(a, &env, settings.at[i], settings.at[i + 1]);
    strs_extend(a, &argv, p->argv);
    struct proc run = *p;
    run.argv = argv;
    run.env = &env;
    bool ok = proc_run(a, &run, d);
    p->output = run.output;
    strs lines = str_split(a, run.output, "\r\n");
    if (!ok && lines.n)
        diag_fail(d, "git %s: %s", p->argv.at[0], lines.at[0]);
    return ok;
}

#define GIT(a, where, d, ...)                                                                      \
    run_git((a), &(struct proc){.argv = STRS((a), __VA_ARGS__), .dir = (where)}, (strs){0}, (d))

static bool ask_remote(const struct sources *s, const struct source *source, struct proc *p,
                       struct diag *d)
{
    struct arena *a = s->arena;
    unsigned seconds;
    if (!route_stall_seconds(&seconds, d))
        return false;
    /* A server is silent while it packs a large repository, but for a few bytes now and then. */
    strs settings = STRS(a, "GIT_HTTP_LOW_SPEED_LIMIT", "1", "GIT_HTTP_LOW_SPEED_TIME",
                         str_fmt(a, "%u", 2 * seconds));
    if (s->ca_file || (route_ca_file(s) && !getenv("GIT_SSL_CAINFO")))
        strs_extend(
            a, &settings,
            STRS(a, "GIT_SSL_CAINFO", route_ca_file(s), "GIT_PROXY_SSL_CAINFO", route_ca_file(s)));
    if (run_git(a, p, settings, d))
        return true;
    route_explain(source->git, d);
    return false;
}

bool git_resolve_ref(const struct sources *s, const struct source *source, const char **commit,
                     struct diag *d)
{
    struct arena *a = s->arena;
    const char *peeled = str_fmt(a, "%s^{}", source->ref);
    struct proc p = {.argv = STRS(a, "ls-remote", source->git, source->ref, peeled),
                     .dir = "/",
                     .timeout = ASK_SECONDS};
    if (!ask_remote(s, source, &p, d))
        return false;
    /* An annotated tag is listed twice, and the second line has its commit. */
    strs lines = str_split(a, p.output, "\n");
    *commit = NULL;
    EACH (line, lines) {
        strs fields = str_split(a, *line, "\t");
        if (fields.n == 2 && str_is_hex(fields.at[0], COMMIT_LENGTH) &&
            (str_eq(fields.at[1], source->ref) || str_eq(fields.at[1], peeled)))
            *commit = fields.at[0];
    }
    return *commit || diag_fail(d, "the repository has no %s", source->ref);
}

/* Declares that the commit has no parents here. */
static bool cut_history(struct arena *a, const char *git_dir, const char *commit, struct diag *d)
{
    const char *line = str_fmt(a, "%s\n", commit);
    return fs_replace(path_join(a, git_dir, "shallow"), line, strlen(line), d);
}

/* Not every server hands out a bare commit, so this falls back to all that it has. */
static bool fetch_commit(const struct sources *s, const struct source *source, const char *dir,
                         struct diag *d)
{
    struct arena *a = s->arena;
    struct proc one = {.argv = STRS(a, "fetch", "-q", "--depth=1", source->git, source->commit),
                       .dir = dir};
    struct proc all = {.argv = STRS(a, "fetch", "-q", source->git, "+refs/heads/*:refs/all/heads/*",
                                    "+refs/tags/*:refs/all/tags/*"),
                       .dir = dir};
    if (!ask_remote(s, source, &one, d) && !ask_remote(s, source, &all, d))
        return false;
    return GIT(a, dir, d, "cat-file", "commit", source->commit) ||
           diag_fail(d, "the repository has no commit %s", source->commit);
}

bool git_fetch_pack(const struct sources *s, const struct source *source, const char *pack,
                    struct diag *d)
{
    struct arena *a = s->arena;
    const char *dir = str_fmt(a, "%s.git", pack);
    struct proc write = {.argv = STRS(a, "pack-objects", "-q", "--revs", "out"),
                         .dir = dir,
                         .input = path_join(a, dir, "shallow")};
    bool ok = tree_remove(dir, d) && GIT(a, "/", d, "init", "-q", "--bare", dir) &&
              fetch_commit(s, source, dir, d) && cut_history(a, dir, source->commit, d) &&
              run_git(a, &write, (strs){0}, d);
    strs written = tree_glob(a, dir, "out-*.pack");
    ok = ok && ((written.n == 1 && rename(written.at[0], pack) == 0) ||
                diag_errno(d, "cannot write %s", pack));
    tree_remove(dir, &(struct diag){.arena = a});
    return ok;
}

static bool load_pack(struct arena *a, const char *pack, const char *commit, const char *dir,
                      struct diag *d)
{
    struct proc read = {.argv = STRS(a, "index-pack", "--stdin"), .dir = dir, .input = pack};
    return GIT(a, "/", d, "init", "-q", "--template=", dir) && run_git(a, &read, (strs){0}, d) &&
           cut_history(a, path_join(a, dir, ".git"), commit, d) &&
           GIT(a, dir, d, "rev-list", "--objects", "--quiet", commit);
}

bool git_verify_pack(struct arena *a, const char *pack, const char *commit, struct diag *d)
{
    const char *dir = str_fmt(a, "%s.check", fs_temp_name(a, pack));
    bool ok = load_pack(a, pack, commit, dir, d);
    tree_remove(dir, &(struct diag){.arena = a});
    return ok;
}

bool git_check_out(struct arena *a, const char *pack, const char *commit, const char *dir,
                   struct diag *d)
{
    return load_pack(a, pack, commit, dir, d) &&
           GIT(a, dir, d, "checkout", "-q", "--detach", commit);
}
