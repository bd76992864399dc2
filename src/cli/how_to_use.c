#include "cli/how_to_use.h"

#include "cli/output.h"
#include "modules/tree.h"

void say_how_to_use(struct session *s, const struct graph *graph)
{
    struct arena *a = s->arena;
    strs modules = {0};
    EACH (root, graph->roots) {
        if ((*root)->state == NODE_EXTERNAL)
            print_status(a, "Using", "the host's %s in %s, so there is no module",
                         node_label(a, *root), (*root)->prefix);
        else
            PUSH(a, modules, module_name(a, *root));
    }
    if (modules.n)
        fprintf(stderr, "To use %s:\n  module use %s\n  module load %s\n",
                modules.n > 1 ? "them" : "it", str_shell_word(a, modules_dir(a, s->root)),
                strs_join(a, modules, " "));
}
