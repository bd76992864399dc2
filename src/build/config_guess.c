#include "build/config_guess.h"

#include "graph/apply.h"
#include "graph/target.h"
#include "util/fs.h"
#include "util/proc.h"
#include "util/tree.h"

#include <stdio.h>

enum { SECONDS = 60 };
/* Where automake, libtool, Debian's autotools-dev and RPM keep theirs, under a prefix. */
#define PLACES "share/automake-* share/libtool/build-aux share/misc lib/rpm/redhat lib/rpm"

static bool knows_machine(struct arena *a, const struct plan *plan, const char *path)
{
    struct proc p = {.argv = STRS(a, "/bin/sh", path),
                     .env = &plan->env,
                     .dir = path_dir(a, path),
                     .timeout = SECONDS};
    if (str_ends(path, ".sub"))
        PUSH(a, p.argv, str_fmt(a, "%s-unknown-linux-gnu", target_host_arch()));
    return proc_run(a, &p, &(struct diag){.arena = a}) && strstr(p.output, "linux");
}

/* Among the build's own tools first. NULL if there is none. */
static const char *find_newer(struct arena *a, const struct plan *plan, const char *name)
{
    strs prefixes = {0}, places = str_split(a, PLACES, " ");
    nodes tools = node_tools(a, plan->node);
    EACH (tool, tools)
        strs_add_once(a, &prefixes, (*tool)->install.prefix);
    strs_add_once(a, &prefixes, "/usr");
    EACH (prefix, prefixes)
        EACH (place, places) {
            strs found = tree_glob(a, *prefix, path_join(a, *place, name));
            EACH (path, found)
                if (knows_machine(a, plan, *path))
                    return *path;
        }
    return NULL;
}

bool config_guess_renew(struct arena *a, const struct plan *plan, const char *phase, int log_fd,
                        struct diag *d)
{
    static const char *const names[] = {"config.guess", "config.sub"};
    if (!str_eq(phase, PHASE_NAMES[PHASE_CONFIGURE]) &&
        (plan_system(plan)->commands[PHASE_CONFIGURE] || !str_eq(phase, PHASE_NAMES[PHASE_BUILD])))
        return true;
    for (size_t i = 0; i < COUNT(names); i++) {
        strs copies = tree_glob(a, plan->unpack_dir, path_join(a, "**", names[i]));
        const char *newer = NULL;
        EACH (copy, copies) {
            if (fs_is_dir(*copy) || knows_machine(a, plan, *copy))
                continue;
            if (!newer && !(newer = find_newer(a, plan, names[i])))
                break;
            dprintf(log_fd, "==> %s does not know this machine, so %s takes its place\n", *copy,
                    newer);
            if (!tree_remove(*copy, d) || !fs_copy(newer, *copy, 0777, d))
                return false;
        }
    }
    return true;
}
