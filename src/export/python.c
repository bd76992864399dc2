#include "export/python.h"

#include "audit/audit.h"
#include "util/fs.h"
#include "util/pattern.h"

enum { LARGEST_SCRIPT = 64 << 20 };
#define INTERPRETER "bin/python3"

#define STRAYS                                                                                     \
    "(tests?|docs?|examples?|benchmarks?|setup|conftest)($|\\.)|"                                  \
    "(README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE(S|LOG))($|[.-])"

/* In the older kinds of namespace, each package has an __init__.py in words of its own. */
static bool opens_a_namespace(struct arena *a, const char *path, nodes owners)
{
    const char *package = pattern_find(a, "^(.*-packages/.+)/__pycache__/__init__\\.[^/]+$", path);
    const char *init = package ? path_join(a, package, "__init__.py") : path;
    if (!strstr(init, "-packages/") || !str_ends(init, "/__init__.py"))
        return false;
    EACH (owner, owners) {
        const char *text = fs_read_or_null(a, path_join(a, (*owner)->install.prefix, init));
        if (!pattern_find(a, "(extend_path|declare_namespace)\\(", str_or(text, "")))
            return false;
    }
    return true;
}

enum python_file python_file_kind(struct arena *a, const char *path, nodes owners)
{
    if (opens_a_namespace(a, path, owners))
        return str_ends(path, ".py") ? PYTHON_STRAY : PYTHON_ALIKE;
    const char *name = pattern_find(a, "-packages/([^/]+|__pycache__/[^/]+)$", path);
    const char *compiled = name ? str_after(name, "__pycache__/") : NULL;
    if (!name)
        return PYTHON_PACKAGES_OWN;
    name = str_or(compiled, name);
    if (pattern_find(
            a, "^(00-hpcpkg\\.pth|" PYTHON_DEPENDENCIES "|sitecustomize|_hpcpkg_site\\..*)$", name))
        return PYTHON_ALIKE;
    if (!pattern_find(a, "^(" STRAYS ")", name))
        return PYTHON_PACKAGES_OWN;
    return compiled ? PYTHON_ALIKE : PYTHON_STRAY;
}

bool python_is_environment(struct arena *a, const struct node *install)
{
    return fs_exists(path_join(a, install->install.prefix, PYTHON_ENVIRONMENT));
}

static bool adopt(struct arena *a, struct link *link, const char *view, const char *dir,
                  struct diag *d)
{
    const char *own = str_fmt(a, "#!%s/" INTERPRETER, link->owner->install.prefix);
    struct buf old = {.arena = a}, text = {.arena = a};
    struct stat st;
    if (!python_is_environment(a, link->owner) || lstat(link->target, &st) != 0 ||
        !S_ISREG(st.st_mode) || st.st_size > LARGEST_SCRIPT)
        return true;
    if (!fs_read(link->target, LARGEST_SCRIPT, &old, d))
        return false;
    /* A long line has a launcher in front of it. */
    const char *rest = memmem(buf_text(&old), strcspn(buf_text(&old), "\n"), own, strlen(own));
    if (!rest)
        return true;
    if (strpbrk(view, " \t\n"))
        return diag_input(d, "%s cannot start the view's Python, whose path has a space",
                          link->path);
    rest += strlen(own);
    buf_fmt(&text, "#!%s/" INTERPRETER, view);
    buf_add_n(&text, rest, old.n - (size_t)(rest - old.bytes));
    return link_to_own_file(a, link, dir, text.bytes, text.n, true, d);
}

bool python_adopt_programs(struct arena *a, links plan, const char *view, const char *dir,
                           struct diag *d)
{
    EACH (link, plan)
        if (link->target && str_eq(path_dir(a, link->path), "bin") && !adopt(a, link, view, dir, d))
            return false;
    return !fs_is_dir(dir) || audit_mend_shebangs(a, dir, d);
}
