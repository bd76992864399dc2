#include "modules/procedures.h"

#include "graph/target.h"
#include "modules/module.h"
#include "store/paths.h"
#include "util/atomic_files.h"
#include "util/embedded.h"
#include "util/fs.h"

#include <dirent.h>
#include <unistd.h>

EMBEDDED(hpcpkg_tcl);
EMBEDDED(hpcpkg_lua);
EMBEDDED(cpu_tcl);
EMBEDDED(cpu_lua);

static const char *const SYSTEMS[] = {"tcl", "lua"};

/* The number is its format: modulefiles that need other commands will name another file. */
const char *procedures_path(struct arena *a, const char *root, const char *system)
{
    return str_fmt(a, "%s/hpcpkg-1.%s", root_path(a, root, ROOT_MODULES), system);
}

const char *procedures_refusal_path(struct arena *a, const char *root, const char *system)
{
    return str_fmt(a, "%s/cpu-1.%s", root_path(a, root, ROOT_MODULES), system);
}

const char *procedures_alias_variable(struct arena *a, const char *package)
{
    return str_fmt(a, "__HPCPKG_AS_%s", str_env_name(a, package));
}

bool procedures_exist(struct arena *a, const char *root)
{
    for (size_t i = 0; i < COUNT(SYSTEMS); i++)
        if (!fs_exists(procedures_path(a, root, SYSTEMS[i])))
            return false;
    return true;
}

static const char *stack_guard(struct arena *a, const char *root,
                               const struct module_system *system)
{
    return system->stack_guard(a, tree_dir(a, root, ""));
}

bool procedures_write(struct arena *a, const char *root, struct diag *d)
{
    const char *arch = target_host_arch();
    new_files files = {0};
    PUSH(a, files,
         {procedures_refusal_path(a, root, "tcl"), str_fmt(a, "#" MODULE_SIGNATURE "%s", cpu_tcl)});
    PUSH(a, files,
         {procedures_refusal_path(a, root, "lua"),
          str_fmt(a, "--" MODULE_SIGNATURE "%sreturn require_cpu\n", cpu_lua)});
    /* Every module asks for the architecture. */
    PUSH(a, files,
         {procedures_path(a, root, "tcl"),
          str_fmt(a, "%s\n%srequire-cpu %s\n\n%s", hpcpkg_tcl, cpu_tcl, arch,
                  stack_guard(a, root, &TCL_MODULES))});
    PUSH(a, files,
         {procedures_path(a, root, "lua"),
          str_fmt(a, "%s\n%srequire_cpu(\"%s\")\n\n%s\nreturn hpcpkg\n", hpcpkg_lua, cpu_lua, arch,
                  stack_guard(a, root, &LUA_MODULES))});
    EACH (file, files)
        if (!fs_update(a, file->path, file->text, d))
            return false;
    return true;
}

/* Reads no further than it must, since the folder may have thousands of names. */
static bool is_empty_folder(const char *path)
{
    DIR *dir = opendir(path);
    unsigned names = 0;
    while (dir && names <= 2 && readdir(dir))
        names++;
    if (dir)
        closedir(dir);
    return names == 2;
}

void procedures_remove_if_unused(struct arena *a, const char *root)
{
    for (size_t i = 0; i < COUNT(SYSTEMS); i++)
        if (is_empty_folder(level_dir(a, tree_dir(a, root, NULL), SYSTEMS[i], CORE_LEVEL))) {
            unlink(procedures_path(a, root, SYSTEMS[i]));
            unlink(procedures_refusal_path(a, root, SYSTEMS[i]));
        }
}
