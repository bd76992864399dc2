#include "export/python.h"

#include "audit/audit.h"
#include "util/fs.h"

enum { LARGEST_SCRIPT = 64 << 20 };
#define INTERPRETER "bin/python3"

static bool adopt(struct arena *a, struct link *link, const char *view, const char *dir,
                  struct diag *d)
{
    const char *prefix = path_dir(a, path_dir(a, link->target));
    const char *own = str_fmt(a, "#!%s/" INTERPRETER, prefix);
    struct buf old = {.arena = a}, text = {.arena = a};
    struct stat st;
    if (!fs_exists(path_join(a, prefix, PYTHON_ENVIRONMENT)) || lstat(link->target, &st) != 0 ||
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
    link->target = path_join(a, dir, link->path);
    return fs_replace(link->target, text.bytes, text.n, d) &&
           (chmod(link->target, st.st_mode & 0777) == 0 ||
            diag_errno(d, "cannot make %s a program", link->target));
}

bool python_adopt_programs(struct arena *a, links plan, const char *view, const char *dir,
                           struct diag *d)
{
    EACH (link, plan)
        if (link->target && str_eq(path_dir(a, link->path), "bin") && !adopt(a, link, view, dir, d))
            return false;
    return !fs_is_dir(dir) || audit_mend_shebangs(a, dir, d);
}
