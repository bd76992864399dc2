#include "cli/foreign_commands.h"

static const struct {
    const char *words, *advice;
} FOREIGN[] = {
    {"load unload use activate",
     "use your shell's own `module` command, or `eval \"$(hpcpkg env SPEC)\"`"},
    {"avail ls installed", "`hpcpkg find` lists installs, and `hpcpkg list` lists recipes"},
    {"search", "use `hpcpkg list PATTERN`"},
    {"add build", "use `hpcpkg install SPEC`"},
    {"remove rm delete erase", "use `hpcpkg uninstall SPEC`"},
    {"show versions providers", "use `hpcpkg info NAME`"},
    {"concretize solve", "use `hpcpkg spec SPEC`"},
    {"dependencies deps", "use `hpcpkg graph SPEC`"},
    {"dependents", "use `hpcpkg find ^NAME`"},
    {"compiler compilers arch", "compilers on PATH need no set-up; `hpcpkg doctor` lists them"},
    {"logs", "use `hpcpkg log SPEC`"},
};

void hint_for_foreign_command(strs words, struct diag *d)
{
    size_t at = words.n > 1 && str_eq(words.at[0], "module");
    for (size_t i = 0; words.n && i < COUNT(FOREIGN); i++)
        if (strs_has(str_split(d->arena, FOREIGN[i].words, " "), words.at[at])) {
            d->hints.n = 0;
            diag_hint(d, "%s", FOREIGN[i].advice);
        }
}
