/* The dependencies' folders of headers reach a compiler through C_INCLUDE_PATH and its kin. Those
 * come after every -I and -isystem and before the compiler's own folders, and an -I that repeats
 * one is ignored. What is left to do is to keep other folders of the host's from coming first. */
#include "shim/shim.h"

#include "util/fs.h"

#include <stdlib.h>

static const char *const VARIABLES[] = {"C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"};

static bool names_a_folder(const struct argument *argument)
{
    return str_eq(argument->option, "-I") || str_eq(argument->option, "-isystem") ||
           str_eq(argument->option, "-iquote");
}

static const char *plain_path(struct arena *a, const char *path)
{
    return *path == '/' ? path_absolute(a, "/", path) : path;
}

static bool is_a_dependencys(const struct shim *s, const char *dir)
{
    return strs_has(s->orders[ORDER_INCLUDE_DIRS], plain_path(s->arena, dir));
}

bool headers_are_standard(const char *dir)
{
    const char *below = str_after(dir, "/usr/include/");
    return str_eq(dir, "/usr/include") || str_eq(dir, "/usr/local/include") ||
           (below && !strchr(below, '/') && strstr(below, "-linux-"));
}

/* A file below `host` of which `own` has another by the same name. */
static const char *common_file(struct arena *a, const char *host, const char *own, unsigned depth)
{
    enum { DEEPEST = 4 };
    strs names = {0};
    fs_list(a, own, &names, &(struct diag){.arena = a});
    EACH (name, names) {
        const char *path = path_join(a, host, *name);
        struct stat st;
        if (stat(path, &st) != 0)
            continue;
        const char *twin = path_join(a, own, *name);
        if (S_ISDIR(st.st_mode))
            path = depth < DEEPEST ? common_file(a, path, twin, depth + 1) : NULL;
        else if (str_eq(path_real(a, path), path_real(a, twin)))
            path = NULL;
        if (path)
            return path;
    }
    return NULL;
}

/* "libxml2/tree.h" for /usr/include/libxml2/tree.h. */
static const char *below_include(const char *path)
{
    const char *include = strstr(path, "/include/");
    return include ? include + strlen("/include/") : NULL;
}

struct hiding {
    const char *file; /* the host's; NULL if it hides nothing */
    const char *own;  /* the dependency's folder that has one of its name */
};

static struct hiding hiding_of(const struct shim *s, const char *given)
{
    struct arena *a = s->arena;
    const char *dir = plain_path(a, given), *below = below_include(dir);
    if (!shim_is_hosts(s, dir) || is_a_dependencys(s, dir))
        return (struct hiding){0};
    EACH (top, s->orders[ORDER_INCLUDE_DIRS]) {
        strs twins = STRS(a, *top, below ? path_join(a, *top, below) : NULL);
        EACH (twin, twins) {
            const char *file = path_within(dir, *top) ? NULL : common_file(a, dir, *twin, 0);
            if (file)
                return (struct hiding){file, *twin};
        }
    }
    return (struct hiding){0};
}

const char *headers_hidden_by(const struct shim *s, const char *dir)
{
    return hiding_of(s, dir).file;
}

static struct argument include_argument(struct arena *a, const char *dir)
{
    return (struct argument){"-I", dir, STRS(a, str_fmt(a, "-I%s", dir))};
}

static strs dirs_in(struct arena *a, const char *variable)
{
    return str_split(a, str_or(getenv(variable), ""), ":");
}

static void set_variable(const struct shim *s, const char *variable, strs ours, strs hiders)
{
    struct arena *a = s->arena;
    strs given = dirs_in(a, variable), dirs = {0};
    EACH (dir, given)
        if (!shim_is_hosts(s, *dir) && !is_a_dependencys(s, *dir))
            PUSH(a, dirs, *dir);
    const strs rest[] = {ours, hiders, given};
    for (size_t i = 0; i < COUNT(rest); i++)
        EACH (dir, rest[i])
            strs_add_once(a, &dirs, *dir);
    shim_set_dirs(a, variable, dirs);
}

/* Fortran finds its modules only by -I, and by -J after all of those. */
void headers_steer(const struct shim *s, struct line *line)
{
    struct arena *a = s->arena;
    bool is_fortran = line->language == LANG_FORTRAN;
    strs ours = {0}, hiders = {0}, last = {0};
    arguments kept = {0};
    strs modules = is_fortran ? s->orders[ORDER_MODULE_DIRS] : (strs){0};
    strs_extend(a, &ours, s->orders[ORDER_INCLUDE_DIRS]);
    if (!(ours.n || modules.n) || !(line->sources.n || line->work != LINE_LINKS))
        return;
    EACH (argument, line->arguments) {
        const char *dir = plain_path(a, argument->value);
        if (is_fortran && str_eq(argument->option, "-J") && fs_is_dir(dir))
            PUSH(a, last, dir);
        if (!names_a_folder(argument)) {
            PUSH(a, kept, *argument);
        } else if (!is_fortran && headers_are_standard(dir)) {
            PUSH(a, kept, include_argument(a, dir));
        } else if (!is_fortran || !is_a_dependencys(s, dir)) {
            struct hiding hiding = hiding_of(s, dir);
            if (hiding.file)
                strs_add_once(a, &ours, hiding.own);
            if (hiding.file || (modules.n && shim_is_hosts(s, dir)))
                PUSH(a, hiders, dir);
            else
                PUSH(a, kept, *argument);
        }
    }
    strs_extend(a, &last, ours);
    EACH (dir, modules)
        strs_add_once(a, &last, *dir);
    strs_extend(a, &last, hiders);
    for (size_t i = 0; is_fortran && i < last.n; i++)
        PUSH(a, kept, include_argument(a, last.at[i]));
    for (size_t i = 0; i < COUNT(VARIABLES); i++)
        set_variable(s, VARIABLES[i], ours, hiders);
    line->arguments = kept;
}

/* Whether a source, or a header beside it that it includes, names a host's file by its full path.
 */
static bool includes_by_full_path(const struct shim *s, const char *source)
{
    enum { MOST_FILES = 32, LARGEST = 1 << 24 };
    struct arena *a = s->arena;
    strs files = STRS(a, source);
    for (size_t i = 0; i < files.n && i < MOST_FILES; i++) {
        struct buf text = {.arena = a};
        struct stat st;
        if (stat(files.at[i], &st) != 0 || !S_ISREG(st.st_mode) ||
            !fs_read(files.at[i], LARGEST, &text, &(struct diag){.arena = a}))
            continue;
        for (const char *at = buf_text(&text); (at = strstr(at, "include"));) {
            at += strlen("include");
            at += strspn(at, " \t");
            if (*at != '"' && *at != '<')
                continue;
            const char *name = str_ndup(a, at + 1, strcspn(at + 1, "\">\n"));
            if (shim_is_hosts(s, name))
                return true;
            if (*at == '"')
                strs_add_once(a, &files, path_join(a, path_dir(a, files.at[i]), name));
        }
    }
    return false;
}

/* Whether a dependency's header may be passed over. Few calls give cause to ask the compiler. */
static bool is_in_doubt(const struct shim *s, const struct line *line, const char *source)
{
    struct arena *a = s->arena;
    strs ahead = dirs_in(a, "CPATH"), given = dirs_in(a, VARIABLES[line->language == LANG_CXX]);
    EACH (dir, s->orders[ORDER_INCLUDE_DIRS])
        if (!strs_has(given, *dir))
            return true;
    for (size_t i = 0; i < given.n && !is_a_dependencys(s, given.at[i]); i++)
        PUSH(a, ahead, given.at[i]);
    EACH (argument, line->arguments) {
        if (str_eq(argument->option, "-include") && shim_is_hosts(s, argument->value))
            return true;
        if (names_a_folder(argument) && !(str_eq(argument->option, "-I") &&
                                          headers_are_standard(plain_path(a, argument->value))))
            PUSH(a, ahead, argument->value);
    }
    EACH (dir, ahead)
        if (headers_hidden_by(s, *dir))
            return true;
    return includes_by_full_path(s, source);
}

static strs files_read(const struct shim *s, const char *driver, const struct line *line,
                       const char *source)
{
    struct arena *a = s->arena;
    strs words = STRS(a, "-M", "-w");
    EACH (argument, line->arguments) {
        const char *word = argument->words.at[0];
        if (*word == '-'
                ? !str_eq(word, "-o") && !str_starts(word, "-M") && !str_starts(word, "-Wp,-M")
                : str_eq(word, source))
            strs_extend(a, &words, argument->words);
    }
    return str_split(a, str_or(shim_ask(a, driver, words), ""), " \\\n");
}

/* A dependency's header may itself pass on to the host's, by #include_next. */
static bool is_read_instead(const struct shim *s, strs read, const char *name)
{
    bool has_twin = false;
    EACH (dir, s->orders[ORDER_INCLUDE_DIRS]) {
        const char *twin = path_join(s->arena, *dir, name);
        if (!fs_exists(twin))
            continue;
        if (strs_has(read, twin) || strs_has(read, path_real(s->arena, twin)))
            return false;
        has_twin = true;
    }
    return has_twin;
}

/* To ask the compiler what it reads would write its modules again, so the folders have to tell. */
static const char *host_module(const struct shim *s, const struct line *line)
{
    struct arena *a = s->arena;
    strs ahead = {0};
    EACH (argument, line->arguments) {
        if (!str_eq(argument->option, "-I"))
            continue;
        const char *dir = plain_path(a, argument->value);
        PUSH(a, ahead, dir);
        EACH (own, s->orders[ORDER_MODULE_DIRS]) {
            strs names = {0};
            if (shim_is_hosts(s, dir) && !strs_has(ahead, *own))
                fs_list(a, *own, &names, &(struct diag){.arena = a});
            EACH (name, names)
                if (str_ends(*name, ".mod") && fs_exists(path_join(a, dir, *name)))
                    return path_join(a, dir, *name);
        }
    }
    return NULL;
}

const char *headers_host_copy(const struct shim *s, const char *driver, const struct line *line,
                              const char *source)
{
    struct arena *a = s->arena;
    if (line->language == LANG_FORTRAN)
        return host_module(s, line);
    if (!s->orders[ORDER_INCLUDE_DIRS].n || str_eq(source, "-") || !is_in_doubt(s, line, source))
        return NULL;
    strs read = files_read(s, driver, line, source), dirs = dirs_in(a, "CPATH");
    strs_extend(a, &dirs, dirs_in(a, VARIABLES[line->language == LANG_CXX]));
    EACH (argument, line->arguments)
        if (names_a_folder(argument))
            PUSH(a, dirs, plain_path(a, argument->value));
    EACH (file, read)
        *file = plain_path(a, *file);
    EACH (file, read) {
        strs names = STRS(a, below_include(*file));
        EACH (dir, dirs)
            if (path_within(*file, *dir) && strlen(*file) > strlen(*dir))
                PUSH(a, names, *file + strlen(*dir) + 1);
        EACH (name, names)
            if (shim_is_hosts(s, *file) && is_read_instead(s, read, *name))
                return *file;
    }
    return NULL;
}
