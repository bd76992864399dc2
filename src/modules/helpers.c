#include "modules/helpers.h"

#include "graph/target.h"
#include "modules/module.h"
#include "store/paths.h"
#include "util/fs.h"
#include "util/together.h"

#include <dirent.h>
#include <unistd.h>

static const char TCL[] =
    "# The Tcl modulefiles of this store source this file, so that they work alike under\n"
    "# Environment Modules 4 and 5 and under Lmod. hpcpkg writes it, and replaces any change.\n"
    "\n"
    "# pushenv NAME VALUE sets a variable, and unloading brings its old value back.\n"
    "# Modules 4 lacks the command, and that of Modules 5.2 cuts an old value at its first colon.\n"
    "if {[info exists ::ModuleTool] && $::ModuleTool eq {Lmod}} {\n"
    "    rename pushenv hpcpkgLmodPushenv\n"
    "}\n"
    "proc pushenv {name value} {\n"
    "    hpcpkgPush $name [list $value]\n"
    "}\n"
    "\n"
    "# hide-env NAME unsets a variable until the module is unloaded.\n"
    "proc hide-env {name} {\n"
    "    hpcpkgPush $name {}\n"
    "}\n"
    "\n"
    "# extend-env NAME ALONE BEFORE AFTER puts text around a variable's value, or sets it to ALONE.\n"
    "proc extend-env {name alone before after} {\n"
    "    set old [hpcpkgText $name]\n"
    "    if {$old eq {}} {\n"
    "        pushenv $name $alone\n"
    "    } else {\n"
    "        pushenv $name $before$old$after\n"
    "    }\n"
    "}\n"
    "\n"
    "# keep-system-man-pages BODY runs the lines that add to MANPATH. Once that is set, man reads the\n"
    "# system's pages only if it has an empty item. The first module adds one, and the last removes it.\n"
    "proc keep-system-man-pages {body} {\n"
    "    set sharers [hpcpkgText __HPCPKG_MANPATH]\n"
    "    if {[module-info mode load]} {\n"
    "        set alone [expr {[hpcpkgText MANPATH] eq {}}]\n"
    "    } else {\n"
    "        set alone [expr {$sharers eq [module-info name]}]\n"
    "    }\n"
    "    uplevel 1 $body\n"
    "    if {$alone} {\n"
    "        append-path MANPATH {}\n"
    "    }\n"
    "    if {$alone || $sharers ne {}} {\n"
    "        append-path __HPCPKG_MANPATH [module-info name]\n"
    "    }\n"
    "}\n"
    "\n"
    "# These two came with Modules 5.1.\n"
    "if {![llength [info commands depends-on]]} {\n"
    "    proc depends-on {name} {\n"
    "        module load $name\n"
    "    }\n"
    "}\n"
    "if {![llength [info commands family]]} {\n"
    "    proc family {name} {\n"
    "        set variable MODULES_FAMILY_[string toupper $name]\n"
    "        if {[module-info mode load] && [getenv $variable {}] ne {}} {\n"
    "            error \"unload [getenv $variable] first: only one $name can be loaded\"\n"
    "        }\n"
    "        setenv $variable [file dirname [module-info name]]\n"
    "    }\n"
    "}\n"
    "\n"
    "# The rest serves the commands above. A `setting` is a list of one value, or empty for no value.\n"
    "\n"
    "proc hpcpkgText {name} {\n"
    "    return [lindex [array get ::env $name] 1]\n"
    "}\n"
    "\n"
    "proc hpcpkgSetting {name} {\n"
    "    if {[info exists ::env($name)] && [getenv $name -] eq $::env($name)} {\n"
    "        return [list $::env($name)]\n"
    "    }\n"
    "    return {}\n"
    "}\n"
    "\n"
    "# Modules 5.2 hands a newline, `~` and `=` to the shell unquoted, and `[` to csh. This tells the\n"
    "# shell the true value, and returns one with spaces in their place for Modules to set first.\n"
    "proc hpcpkgTellShell {name text} {\n"
    "    set shell [module-info shelltype]\n"
    "    if {![regexp {\\n|(^|:)[~=]} $text] && !($shell eq {csh} && [regexp {\\[} $text])} {\n"
    "        return $text\n"
    "    }\n"
    "    switch -- $shell {\n"
    "        sh {puts stdout \"export $name='[string map {' '\\\\''} $text]';\"}\n"
    "        fish {puts stdout \"set -gx $name '[string map {' \\\\' \\\\ \\\\\\\\} $text]';\"}\n"
    "        csh {\n"
    "            set line [string map {\\n { }} $text]\n"
    "            puts stdout \"setenv $name [regsub -all {[\\t -/:-@[-^`\\{-~]} $line {\\\\&}];\"\n"
    "        }\n"
    "        default {return $text}\n"
    "    }\n"
    "    return [regsub -all {[[\\n~=]} $text { }]\n"
    "}\n"
    "\n"
    "# While a module is unloaded, `unsetenv NAME VALUE` sets a variable and `setenv` unsets it.\n"
    "proc hpcpkgApply {name setting} {\n"
    "    set text [hpcpkgTellShell $name [lindex $setting 0]]\n"
    "    if {[module-info mode load]} {\n"
    "        if {[llength $setting]} {setenv $name $text} else {unsetenv $name}\n"
    "    } else {\n"
    "        if {[llength $setting]} {unsetenv $name $text} else {setenv $name {}}\n"
    "    }\n"
    "}\n"
    "\n"
    "# __HPCPKG_WAS_NAME lists, in hexadecimal, each module that set NAME and the setting that it found.\n"
    "proc hpcpkgPush {name setting} {\n"
    "    set lmod [expr {[info exists ::ModuleTool] && $::ModuleTool eq {Lmod}}]\n"
    "    if {$lmod || !([module-info mode load] || [module-info mode remove])} {\n"
    "        if {![llength $setting]} {\n"
    "            return [unsetenv $name]\n"
    "        }\n"
    "        # Lmod's pushenv forgets the value that it found, and never unsets a variable.\n"
    "        set stacked [expr {$lmod && [info exists ::env(__LMOD_STACK_$name)]}]\n"
    "        if {$lmod && !$stacked && [module-info mode load] && [info exists ::env($name)]} {\n"
    "            hpcpkgLmodPushenv $name [string map {\\n { }} $::env($name)]\n"
    "            set stacked 1\n"
    "        }\n"
    "        set command [expr {$stacked ? {hpcpkgLmodPushenv} : {setenv}}]\n"
    "        return [$command $name [string map {\\n { }} [lindex $setting 0]]]\n"
    "    }\n"
    "    set hex [lindex [hpcpkgSetting __HPCPKG_WAS_$name] 0]\n"
    "    set history [encoding convertfrom utf-8 [binary format H* $hex]]\n"
    "    if {[module-info mode load]} {\n"
    "        lappend history [list [module-info name] [hpcpkgSetting $name]]\n"
    "        hpcpkgApply $name $setting\n"
    "    } else {\n"
    "        set at [lsearch -exact -index 0 $history [module-info name]]\n"
    "        set found [lindex $history $at 1]\n"
    "        if {$at >= 0} {\n"
    "            set history [lreplace $history $at $at]\n"
    "        }\n"
    "        if {$at >= 0 && $at < [llength $history]} {\n"
    "            # A module that was loaded later has set it too, and will bring this back.\n"
    "            lset history $at 1 $found\n"
    "        } else {\n"
    "            hpcpkgApply $name $found\n"
    "        }\n"
    "    }\n"
    "    binary scan [encoding convertto utf-8 $history] H* hex\n"
    "    hpcpkgApply __HPCPKG_WAS_$name [lrange $hex 0 end]\n"
    "}\n";

static const char LUA[] =
    "-- The Lua modulefiles of this store load this file. hpcpkg writes it, and replaces any change.\n"
    "local hpcpkg = {}\n"
    "\n"
    "-- Lmod keeps the oldest value after the last pushenv is undone, and would bring it back in place\n"
    "-- of one that the user has set since. So it is laid down twice, and that pair clears the stack.\n"
    "local function push(name, value)\n"
    "    local stack, old = \"__LMOD_STACK_\" .. name, os.getenv(name) or false\n"
    "    if mode() == \"load\" and not os.getenv(stack) then\n"
    "        pushenv(name, old)\n"
    "        if not (os.getenv(stack) or \":\"):find(\":\") then pushenv(name, old) end\n"
    "    end\n"
    "    pushenv(name, value)\n"
    "    if mode() == \"unload\" and (os.getenv(stack) or \"\"):find(\"^([^:]*):%1$\") then\n"
    "        setenv(stack, \"\")\n"
    "    end\n"
    "end\n"
    "\n"
    "-- csh expands globs in Lmod's output whatever the quoting, so those need tcsh 6.24's octal form.\n"
    "local function csh_character(c)\n"
    "    return c:find(\"[][{}*?~\\t]\") and (\"$'\\\\%03o'\"):format(c:byte()) or \"\\\\\" .. c\n"
    "end\n"
    "\n"
    "-- Lmod 8.6 hands a newline to a shell unquoted, `=` to zsh, and more to csh. This tells the shell\n"
    "-- the true value, and returns one with spaces in their place for Lmod to set first.\n"
    "local function tell_shell(name, value)\n"
    "    local shell = myShellType()\n"
    "    local unsafe = shell == \"csh\" and \"[^%w/.:,+@=_ -]\" or \"\\n\"\n"
    "    local code = ({\n"
    "        sh = \"export \" .. name .. \"='\" .. value:gsub(\"'\", \"'\\\\''\") .. \"'\",\n"
    "        fish = \"set -gx \" .. name .. \" '\" .. value:gsub(\"['\\\\]\", \"\\\\%0\") .. \"'\",\n"
    "        csh = \"setenv \" .. name .. \" \" .. value:gsub(\"\\n\", \" \"):gsub(\"[%p%s]\", csh_character) .. \";\",\n"
    "    })[shell]\n"
    "    if not code or not (value:find(unsafe) or (\":\" .. value):find(\":=\")) then return value end\n"
    "    execute{cmd = code, modeA = {\"load\"}}\n"
    "    return (value:gsub(unsafe, \" \"):gsub(\"=\", \" \"))\n"
    "end\n"
    "\n"
    "-- Sets a variable, or unsets it if the value is false. Unloading brings its old value back.\n"
    "function hpcpkg.pushenv(name, value)\n"
    "    push(name, value and tell_shell(name, value))\n"
    "end\n"
    "\n"
    "-- Puts text around a variable's value, or sets it to `alone`.\n"
    "function hpcpkg.extend_env(name, alone, before, after)\n"
    "    local old = os.getenv(name) or \"\"\n"
    "    hpcpkg.pushenv(name, old == \"\" and alone or before .. old .. after)\n"
    "end\n"
    "\n"
    "-- Runs a function that adds to MANPATH. Once that is set, man reads the system's pages only if it\n"
    "-- has an empty item. The first module adds one, and the last removes it.\n"
    "function hpcpkg.keep_system_man_pages(add)\n"
    "    local sharers = os.getenv(\"__HPCPKG_MANPATH\")\n"
    "    local alone = (os.getenv(\"MANPATH\") or \"\") == \"\" or sharers == myModuleName()\n"
    "    add()\n"
    "    if alone then append_path(\"MANPATH\", \"\") end\n"
    "    if alone or sharers then append_path(\"__HPCPKG_MANPATH\", myModuleName()) end\n"
    "end\n";

static const char TCL_REFUSAL[] =
    "# require-cpu TARGET refuses the module if init.sh has found that this node cannot run it.\n"
    "proc require-cpu {target} {\n"
    "    set runs [lindex [array get ::env " CPU_VARIABLE "] 1]\n"
    "    if {[module-info mode load] && $runs ne {} && [string first :$target: $runs] < 0} {\n"
    "        set message \"[module-info name] needs a CPU that runs $target, and this node's cannot\"\n"
    "        if {[info exists ::ModuleTool] && $::ModuleTool eq {Lmod}} {\n"
    "            error $message\n"
    "        }\n"
    "        puts stderr \"ERROR: $message\"\n"
    "        return -code break\n"
    "    }\n"
    "}\n";

static const char LUA_REFUSAL[] =
    "-- Refuses the module if init.sh has found that this node cannot run the target.\n"
    "local function require_cpu(target)\n"
    "    local runs = os.getenv(\"" CPU_VARIABLE "\") or \"\"\n"
    "    if mode() == \"load\" and runs ~= \"\" and not runs:find(\":\" .. target .. \":\", 1, true) then\n"
    "        LmodError(myModuleFullName() .. \" needs a CPU that runs \" .. target .. \", and this node's cannot\")\n"
    "    end\n"
    "end\n";

static const char *const SYSTEMS[] = {"tcl", "lua"};

/* The number is its format: modulefiles that need other commands will name another file. */
const char *helpers_path(struct arena *a, const char *root, const char *system)
{
    return str_fmt(a, "%s/hpcpkg-1.%s", root_path(a, root, ROOT_MODULES), system);
}

const char *helpers_refusal_path(struct arena *a, const char *root, const char *system)
{
    return str_fmt(a, "%s/cpu-1.%s", root_path(a, root, ROOT_MODULES), system);
}

bool helpers_exist(struct arena *a, const char *root)
{
    for (size_t i = 0; i < COUNT(SYSTEMS); i++)
        if (!fs_exists(helpers_path(a, root, SYSTEMS[i])))
            return false;
    return true;
}

static const char *stack_guard(struct arena *a, const char *root,
                               const struct module_system *system)
{
    return system->stack_guard(a, tree_dir(a, root, ""));
}

bool helpers_write(struct arena *a, const char *root, struct diag *d)
{
    const char *arch = target_host_arch();
    new_files files = {0};
    PUSH(
        a, files,
        {helpers_refusal_path(a, root, "tcl"), str_fmt(a, "#" MODULE_SIGNATURE "%s", TCL_REFUSAL)});
    PUSH(a, files,
         {helpers_refusal_path(a, root, "lua"),
          str_fmt(a, "--" MODULE_SIGNATURE "%sreturn require_cpu\n", LUA_REFUSAL)});
    /* Every module asks for the architecture. */
    PUSH(a, files,
         {helpers_path(a, root, "tcl"), str_fmt(a, "%s\n%srequire-cpu %s\n\n%s", TCL, TCL_REFUSAL,
                                                arch, stack_guard(a, root, &TCL_MODULES))});
    PUSH(a, files,
         {helpers_path(a, root, "lua"),
          str_fmt(a, "%s\n%srequire_cpu(\"%s\")\n\n%s\nreturn hpcpkg\n", LUA, LUA_REFUSAL, arch,
                  stack_guard(a, root, &LUA_MODULES))});
    EACH (file, files)
        if (!fs_update(a, file->path, file->text, d))
            return false;
    return true;
}

/* It reads no further than it must, since the folder may have thousands of names. */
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

void helpers_remove_if_unused(struct arena *a, const char *root)
{
    for (size_t i = 0; i < COUNT(SYSTEMS); i++)
        if (is_empty_folder(level_dir(a, tree_dir(a, root, NULL), SYSTEMS[i], CORE_LEVEL))) {
            unlink(helpers_path(a, root, SYSTEMS[i]));
            unlink(helpers_refusal_path(a, root, SYSTEMS[i]));
        }
}
