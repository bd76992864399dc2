/* The shim as `ld`. Every way to link ends here, an mpicc's and libtool's too, and the line is
 * whole. */
#include "shim/shim.h"

#include "util/fs.h"
#include "util/map.h"

#include <stdlib.h>
#include <unistd.h>

#define OPTIONS_WITH_VALUES "-L* -l* -rpath --rpath -rpath=* --rpath=* -R* -o -soname -plugin"
/* Where `ld` looks after the folders that it is given. */
#define LINKERS_OWN_DIRS "/usr/local/lib64", "/usr/lib64", "/usr/local/lib", "/usr/lib"

static bool has_any(struct arena *a, strs words, const char *list)
{
    strs wanted = str_split(a, list, " ");
    EACH (word, wanted)
        if (strs_has(words, *word))
            return true;
    return false;
}

static bool is_rpath(const struct argument *argument)
{
    return argument->option && word_fits(argument->option, "-rpath* --rpath* -R");
}

/* The linker reads LD_RUN_PATH only if it is given no -rpath. */
static strs wanted_rpaths(const struct shim *s, bool has_one)
{
    strs dirs = has_one ? (strs){0} : str_split(s->arena, str_or(getenv("LD_RUN_PATH"), ""), ":");
    strs_extend(s->arena, &dirs, s->orders[ORDER_RPATHS]);
    return dirs;
}

/* These are for a compiler that runs a linker of its own choice, and so never our `ld`. */
strs link_options(const struct shim *s, strs words)
{
    struct arena *a = s->arena;
    strs options = {0}, lacking = {0};
    EACH (dir, s->orders[ORDER_LIBRARY_DIRS])
        PUSH(a, options, str_fmt(a, "-L%s", *dir));
    if (!has_any(a, words, "-static --static -static-pie")) {
        strs rpaths = wanted_rpaths(s, strstr(strs_join(a, words, " "), "-rpath"));
        PUSH(a, options, str_fmt(a, "-Wl,%s", shim_order(s, ORDER_RPATH_KIND)));
        EACH (dir, rpaths)
            PUSH(a, options, str_fmt(a, "-Wl,-rpath,%s", *dir));
    }
    EACH (option, options)
        if (!strs_has(words, *option))
            PUSH(a, lacking, *option);
    return lacking;
}

static void add_option(struct arena *a, arguments *list, const char *option, const char *dir)
{
    PUSH(a, *list,
         {option, dir,
          str_eq(option, "-L") ? STRS(a, str_fmt(a, "-L%s", dir)) : STRS(a, option, dir)});
}

/* The project's folders stay where they are. The dependencies' and then the host's follow the last
 * of them, since every -L counts for every -l. */
static arguments with_library_dirs(const struct shim *s, arguments given)
{
    struct arena *a = s->arena;
    strs ours = s->orders[ORDER_LIBRARY_DIRS], moved = {0};
    arguments list = {0};
    size_t last = given.n - 1;
    strs_extend(a, &moved, ours);
    for (size_t i = 0; i < given.n; i++)
        last = str_eq(given.at[i].option, "-L") ? i : last;
    for (size_t i = 0; i < given.n; i++) {
        const char *dir = given.at[i].value;
        if (str_eq(given.at[i].option, "-L") && *dir == '/' &&
            (strs_has(ours, path_absolute(a, "/", dir)) || shim_is_hosts(s, dir)))
            strs_add_once(a, &moved, dir);
        else
            PUSH(a, list, given.at[i]);
        for (size_t each = 0; i == last && each < moved.n; each++)
            add_option(a, &list, "-L", moved.at[each]);
    }
    return list;
}

/* The file that an -l stands for, or NULL if none of the folders has it. */
static const char *find_library(struct arena *a, strs dirs, const char *name, bool is_static)
{
    strs files = *name == ':' ? STRS(a, name + 1)
                              : STRS(a, str_fmt(a, "lib%s.so", name), str_fmt(a, "lib%s.a", name));
    EACH (dir, dirs)
        for (size_t i = is_static && *name != ':'; i < files.n; i++)
            if (fs_exists(path_join(a, *dir, files.at[i])))
                return path_join(a, *dir, files.at[i]);
    return NULL;
}

/* The libraries that the line names, where they will be found. */
static strs libraries_of(struct arena *a, arguments list)
{
    strs dirs = {0}, paths = {0};
    bool is_static = false;
    EACH (argument, list)
        if (str_eq(argument->option, "-L"))
            PUSH(a, dirs, argument->value);
    strs_extend(a, &dirs, STRS(a, LINKERS_OWN_DIRS));
    EACH (argument, list) {
        const char *path = NULL;
        if (str_eq(argument->option, "-l"))
            path = find_library(a, dirs, argument->value, is_static);
        else if (*argument->words.at[0] != '-')
            path = library_stem(a, argument->value) ? argument->value : NULL;
        else if (has_any(a, argument->words, "-static -Bstatic -Bdynamic --pop-state"))
            is_static = str_ends(argument->value, "static");
        if (path)
            PUSH(a, paths, path);
    }
    return paths;
}

/* Whether ours have to come first. The linker drops a folder that a list has named already, and
 * CMake takes its list out again when it installs. */
static bool has_to_wait(const struct shim *s, const char *rpath, strs wanted)
{
    strs dirs = str_split(s->arena, rpath, ":");
    EACH (dir, dirs)
        if (strs_has(wanted, *dir) ? !str_eq(*dir, rpath) : shim_is_hosts(s, *dir))
            return true;
    return false;
}

static void add_rpaths(struct arena *a, arguments *list, strs wanted, strs *there)
{
    EACH (dir, wanted)
        if (!strs_has(*there, *dir)) {
            add_option(a, list, "-rpath", *dir);
            PUSH(a, *there, *dir);
        }
}

/* The audit will write the libraries' paths over the RPATH, and a restore perhaps longer ones. This
 * makes room for that, and means nothing new: the loader drops the slashes that end a folder. */
static void add_room(const struct shim *s, arguments *list)
{
    enum { FOR_A_NAME = 48, MOST = 120000 /* Linux passes no word over 128 KiB */ };
    const char *dir = shim_order(s, ORDER_ROOM);
    struct buf room = {.arena = s->arena};
    struct map named = {0};
    if (!dir)
        return;
    buf_add(&room, dir);
    EACH (argument, *list)
        if ((str_eq(argument->option, "-l") || library_stem(s->arena, argument->value)) &&
            map_add(s->arena, &named, argument->value))
            for (size_t i = strlen(dir) + FOR_A_NAME; i > 0 && room.n < MOST; i--)
                buf_char(&room, '/');
    add_option(s->arena, list, "-rpath", buf_text(&room));
}

/* No RPATH is moved or cut up, since CMake looks for its own when it installs. A dependency may
 * keep a library in a folder of its own, which then joins them. That gets a last slash, or Meson
 * would take it for its own, and remove it as it installs. */
static arguments with_rpaths(const struct shim *s, arguments given, strs libraries)
{
    struct arena *a = s->arena;
    arguments list = {0};
    strs there = {0};
    bool has_one = false;
    EACH (argument, given)
        has_one |= is_rpath(argument);
    strs wanted = wanted_rpaths(s, has_one);
    EACH (library, libraries) {
        const char *dir = path_dir(a, path_absolute(a, "/", *library));
        if (!str_ends(*library, ".a") && shim_is_within(s, ORDER_LINKED_PREFIXES, *library) &&
            !strs_has(wanted, dir))
            strs_add_once(a, &wanted, str_fmt(a, "%s/", dir));
    }
    EACH (argument, given) {
        if (is_rpath(argument) && has_to_wait(s, argument->value, wanted))
            add_rpaths(a, &list, wanted, &there);
        if (is_rpath(argument))
            PUSH(a, there, argument->value);
        PUSH(a, list, *argument);
    }
    add_rpaths(a, &list, wanted, &there);
    add_room(s, &list);
    PUSH(a, list, {.value = "", .words = s->orders[ORDER_RPATH_KIND]});
    return list;
}

/* Those of the spec's flags for the linker that did not come through the driver. */
static strs lacking_flags(const struct shim *s, strs words)
{
    struct arena *a = s->arena;
    const strs lists[] = {s->orders[ORDER_LDFLAGS], s->orders[ORDER_LDLIBS]};
    strs lacking = {0};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (flag, lists[i]) {
            const char *passed = str_starts(*flag, "-l") ? *flag : str_after(*flag, "-Wl,");
            if (passed && !words_contain(words, str_split(a, passed, ",")))
                PUSH(a, lacking, *flag);
        }
    return lacking;
}

static strs host_copies(const struct shim *s, strs libraries)
{
    EACH (library, libraries)
        if (strs_has(s->orders[ORDER_LIBRARIES], library_stem(s->arena, *library)) &&
            shim_is_hosts(s, *library))
            return STRS(s->arena, str_fmt(s->arena, IDENT_OF_HOST "%s",
                                          path_absolute(s->arena, "/", *library)));
    return (strs){0};
}

/* A static library leaves no name in what it is linked into. Those in a folder of the RPATH are a
 * compiler's or an external's. */
static strs host_archives(const struct shim *s, strs libraries)
{
    struct arena *a = s->arena;
    strs found = {0};
    EACH (library, libraries)
        if (str_ends(*library, ".a") && !library_is_of_toolchain(a, *library) &&
            shim_is_hosts(s, *library) && !shim_is_within(s, ORDER_RPATHS, *library))
            strs_add_once(a, &found, path_absolute(a, "/", *library));
    return found;
}

/* An object that holds nothing but the idents. If it cannot be made, the link fails for lack of it.
 */
static const char *ident_object(const struct shim *s, strs idents)
{
    struct arena *a = s->arena;
    const char *name = str_fmt(a, "%d.s", (int)getpid()), *path = path_join(a, s->dir, name),
               *object = str_fmt(a, "%s.o", path);
    unlink(path);
    unlink(object);
    EACH (ident, idents)
        shim_note(s, name, str_fmt(a, ".ident \"%s\"", *ident));
    shim_ask(a, "as", STRS(a, "--noexecstack", path, "-o", object));
    return object;
}

/* What would have been run in our place. gcc has put its own folders on COMPILER_PATH, and clang
 * looks beside itself. A linker that came before us there has called us. */
static const char *real_linker(const struct shim *s, const char *name, bool by_driver)
{
    struct arena *a = s->arena;
    const char *cc = shim_order(s, ORDER_COMPILER + LANG_C);
    strs dirs = {0}, all = str_split(a, str_or(getenv("COMPILER_PATH"), ""), ":"),
         foreign = by_driver ? shim_foreign_dirs(s, "COMPILER_PATH") : (strs){0};
    for (size_t i = all.n; by_driver && i-- > 0 && strs_has(foreign, all.at[i]);)
        dirs = (strs){.at = all.at + i, .n = all.n - i};
    const char *found = path_search(a, dirs, name);
    if (!found && by_driver && cc && !getenv("COLLECT_GCC"))
        found = path_search(a, STRS(a, path_dir(a, path_real_or_same(a, cc))), name);
    found = found ? found : path_search(a, shim_foreign_dirs(s, "PATH"), name);
    return str_or(found, path_join(a, "/usr/bin", name));
}

static bool has_input(struct arena *a, arguments list)
{
    EACH (argument, list)
        if (str_eq(argument->option, "-o") || str_ends(argument->value, ".o") ||
            library_stem(a, argument->value))
            return true;
    return false;
}

/* The build's own shared libraries may need a dependency's. */
static void note_program(const struct shim *s, arguments list, strs libraries)
{
    const char *output = "a.out";
    bool reaches = false;
    EACH (library, libraries)
        reaches |= shim_is_within(s, ORDER_LINKED_PREFIXES, *library) ||
                   (!str_ends(*library, ".a") && !shim_is_hosts(s, *library));
    EACH (argument, list)
        output = str_eq(argument->option, "-o") ? argument->value : output;
    if (reaches && !fs_exists("confdefs.h")) /* which is there while configure runs */
        shim_note(s, SHIM_PROGRAMS, path_absolute(s->arena, NULL, output));
}

void shim_link(const struct shim *s, const char *name, bool by_driver, strs given)
{
    struct arena *a = s->arena;
    const char *real = real_linker(s, name, by_driver);
    strs words = words_expanded(a, given);
    arguments list = arguments_parse(a, words, OPTIONS_WITH_VALUES);
    if (!has_input(a, list) || has_any(a, words, "-r --relocatable -Ur"))
        shim_exec(s, real, given, (strs){0});
    if (s->orders[ORDER_LIBRARY_DIRS].n)
        list = with_library_dirs(s, list);
    strs libraries = libraries_of(a, list), archives = host_archives(s, libraries);
    /* A static program that has an RPATH does not start. */
    if (has_any(a, words, "-shared -Bshareable -dynamic-linker --dynamic-linker"))
        list = with_rpaths(s, list, libraries);
    if (s->orders[ORDER_LINKED_PREFIXES].n && !has_any(a, words, "-shared -Bshareable"))
        note_program(s, list, libraries);
    strs faults = host_copies(s, libraries);
    if (!faults.n && by_driver)
        faults = lacking_flags(s, words);
    words = arguments_words(a, list);
    strs idents = {0};
    if (faults.n) {
        PUSH(a, idents, shim_ident(a, IDENT_OF_LINK, faults));
        shim_note(s, SHIM_IDENTS, str_fmt(a, "%s\t%s", idents.at[0], str_or(shim_driver(a), "")));
    }
    if (archives.n && !strs_has(words, "elf_i386")) /* the idents' object has 64 bits */
        PUSH(a, idents, shim_ident(a, IDENT_OF_ARCHIVES, archives));
    if (idents.n)
        PUSH(a, words, ident_object(s, idents));
    shim_exec(s, real, words, given);
}
