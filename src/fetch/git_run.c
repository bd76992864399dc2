#include "fetch/git_run.h"

#include "fetch/http.h"
#include "fetch/route.h"
#include "util/fs.h"
#include "util/url.h"

#include <stdlib.h>
#include <sys/resource.h>

static strs isolated_environment(struct arena *a)
{
    strs all = env_current(a), env = {0};
    EACH (line, all)
        if (!str_starts(*line, "GIT_") || str_starts(*line, "GIT_EXEC_PATH="))
            PUSH(a, env, *line);
    env_unset(&env, "HOME");
    env_unset(&env, "XDG_CONFIG_HOME");
    env_set(a, &env, "GIT_CONFIG_NOSYSTEM", "1");
    env_set(a, &env, "GIT_ATTR_NOSYSTEM", "1");
    return env;
}

/* git has no limit of its own on what it writes, so it inherits the kernel's, which kills it. */
static bool run_limited(const struct git *g, struct proc *p)
{
    struct rlimit size, core;
    getrlimit(RLIMIT_FSIZE, &size);
    getrlimit(RLIMIT_CORE, &core);
    if (g->most_bytes && (rlim_t)g->most_bytes < size.rlim_cur)
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)g->most_bytes, size.rlim_max});
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, core.rlim_max});
    sighandler_t before = signal(SIGXFSZ, SIG_DFL);
    bool ok = proc_run(g->arena, p, g->diag);
    signal(SIGXFSZ, before);
    setrlimit(RLIMIT_CORE, &core);
    setrlimit(RLIMIT_FSIZE, &size);
    return ok;
}

/* p.argv may hold options for git itself. */
static bool run(struct git *g, strs env, strs words, struct proc p)
{
    struct arena *a = g->arena;
    g->output = "";
    if (!path_search(a, path_dirs(a), "git")) {
        diag_fail(g->diag, "this source is in a git repository, and `git` is not on PATH");
        return diag_hint(g->diag,
                         "get it with `apt-get install git` (Debian) or `dnf install git` (RHEL)");
    }
    if (g->dir)
        env_set(a, &env, "GIT_DIR", ".git");
    /* Left to itself, a fetch would scatter small objects and then tidy up in the background. */
    strs options = p.argv;
    p.argv = STRS(a, "git", "-c", "core.hooksPath=/dev/null", "-c", "fetch.unpackLimit=1", "-c",
                  "gc.auto=0", "-c", "maintenance.auto=false");
    strs_extend(a, &p.argv, options);
    strs_extend(a, &p.argv, words);
    p.env = &env;
    p.dir = str_or(g->dir, "/");
    p.input = g->input;
    g->input = NULL;
    bool ok = run_limited(g, &p);
    g->output = p.output;
    strs lines = ok ? (strs){0} : str_split(a, p.output, "\r\n");
    return lines.n ? diag_fail(g->diag, "git %s: %s", words.at[0], lines.at[0]) : ok;
}

bool git_run(struct git *g, strs words)
{
    return run(g, isolated_environment(g->arena), words, (struct proc){0});
}

bool git_init(struct git *g)
{
    return GIT((&(struct git){.arena = g->arena, .diag = g->diag}), "init", "-q", g->dir);
}

/* git does not read $NETRC. It is given the login for that one server, and not on its command line,
 * which other users can see. */
static strs offer_login(struct arena *a, const char *url, strs *env)
{
    struct url_parts parts = url_split(a, url);
    struct login login = login_for_url(a, url);
    if (!str_starts(url, "http") || parts.login || !login.user)
        return (strs){0};
    env_set(a, env, "HPCPKG_GIT_LOGIN",
            str_fmt(a, "username=%s\npassword=%s", login.user, login.password));
    const char *helper = str_fmt(a, "credential.%.*s.helper=", (int)(parts.rest - url), url);
    return STRS(a, "-c", helper, "-c", str_fmt(a, "%s!printenv HPCPKG_GIT_LOGIN #", helper));
}

bool git_run_remote(struct git *g, const struct sources *s, const char *url, unsigned timeout,
                    strs words)
{
    static const char *const steering[] = {"GIT_DIR",
                                           "GIT_WORK_TREE",
                                           "GIT_INDEX_FILE",
                                           "GIT_COMMON_DIR",
                                           "GIT_NAMESPACE",
                                           "GIT_OBJECT_DIRECTORY",
                                           "GIT_ALTERNATE_OBJECT_DIRECTORIES"};
    struct arena *a = g->arena;
    strs env = env_current(a);
    unsigned seconds;
    if (!route_stall_seconds(&seconds, g->diag))
        return false;
    for (size_t i = 0; i < COUNT(steering); i++)
        env_unset(&env, steering[i]);
    env_set(a, &env, "GIT_TERMINAL_PROMPT", "0");
    env_set(a, &env, "GIT_ALLOW_PROTOCOL", "file:git:http:https:ssh");
    /* A server is silent while it packs a large repository, but for a few bytes now and then. */
    env_set(a, &env, "GIT_HTTP_LOW_SPEED_LIMIT", "1");
    env_set(a, &env, "GIT_HTTP_LOW_SPEED_TIME", str_fmt(a, "%u", 2 * seconds));
    if (s->ca_file || (route_ca_file(s) && !getenv("GIT_SSL_CAINFO"))) {
        env_set(a, &env, "GIT_SSL_CAINFO", route_ca_file(s));
        env_set(a, &env, "GIT_PROXY_SSL_CAINFO", route_ca_file(s));
    }
    strs options = offer_login(a, url, &env);
    if (run(g, env, words, (struct proc){.argv = options, .timeout = timeout}))
        return true;
    g->diag->message = url_hide_in(a, url, g->diag->message);
    http_explain_route(url, g->diag);
    return false;
}

static const char *scratch_file(const struct git *g, const char *name)
{
    return str_fmt(g->arena, "%s/.git/hpcpkg-%s", g->dir, name);
}

FILE *git_run_long(struct git *g, strs words)
{
    const char *path = scratch_file(g, "output");
    FILE *file = fopen(path, "we");
    if (!file) {
        diag_set_errno(g->diag, "cannot write %s", path);
        return NULL;
    }
    bool ok = run(g, isolated_environment(g->arena), words, (struct proc){.log_fd = fileno(file)});
    fclose(file);
    file = ok ? fopen(path, "re") : NULL;
    if (ok && !file)
        diag_set_errno(g->diag, "cannot read %s", path);
    remove(path);
    return file;
}

bool git_feed(struct git *g, strs lines)
{
    const char *text =
        str_fmt(g->arena, "%s%s", strs_join(g->arena, lines, "\n"), lines.n ? "\n" : "");
    g->input = scratch_file(g, "input");
    return fs_replace(g->input, text, strlen(text), g->diag);
}
