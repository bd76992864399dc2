/* What the files of Meson, of the autotools and of plain make say. */
#include "draft/calls.h"
#include "draft/survey.h"
#include "graph/prefix.h"
#include "util/fs.h"

enum { MOST_USES = 64, LONGEST_COMMANDS = 1 << 20 };
#define PREFIX_MARK "<prefix>"

static void read_meson_project(struct survey *s, const struct call *call)
{
    struct arena *a = s->arena;
    if (str_eq(call->name, "project")) {
        const char *version = call_keyword(a, call, "version");
        survey_learn(s, &s->name, call_arg(call, 0));
        survey_learn(s, &s->version, version && version_is_valid(version) ? version : NULL);
        strs licenses = str_split(a, str_or(call_keyword(a, call, "license"), ""), "',");
        EACH (license, licenses)
            survey_learn_license(s, *license);
    }
    EACH (arg, call->args) {
        strs words = strchr(*arg, ':') ? (strs){0} : str_split(a, *arg, "', ");
        EACH (word, words)
            s->languages |= survey_language(*word);
    }
}

static void read_meson_file(struct survey *s, const char *dir, bool is_always)
{
    struct arena *a = s->arena;
    calls found = calls_in(a, DIALECT_MESON,
                           "^(project|add_languages|subdir|dependency|find_library|find_program)$",
                           survey_enter(s, path_join(a, dir, "meson.build")));
    EACH (call, found) {
        const char *first = call_arg(call, 0), *required = call_keyword(a, call, "required");
        bool always = is_always && call->is_always, insists = !required || str_eq(required, "true");
        if (str_eq(call->name, "subdir")) {
            if (!survey_is_extra(a, first))
                read_meson_file(s, path_join(a, dir, first), always);
        } else if (!str_eq(call->name, "project") && !str_eq(call->name, "add_languages")) {
            survey_need(s, first, always && insists ? DEMAND_REQUIRED : DEMAND_OPTIONAL);
        } else if (insists) {
            read_meson_project(s, call);
        }
    }
    survey_leave(s);
}

void read_meson(struct survey *s)
{
    struct arena *a = s->arena;
    s->system = "meson";
    read_meson_file(s, ".", true);
    const char *file = survey_has(s, "meson.options") ? "meson.options" : "meson_options.txt";
    calls options = calls_in(a, DIALECT_MESON, "^option$", survey_read(s, file));
    EACH (call, options) {
        const char *name = call_arg(call, 0), *type = call_keyword(a, call, "type");
        bool is_boolean = str_eq(type, "boolean");
        const char *value = str_or(call_keyword(a, call, "value"), is_boolean ? "true" : "auto");
        bool is_on = str_eq(value, "true") || str_eq(value, "enabled");
        if (!is_boolean && !str_eq(type, "feature"))
            continue;
        if (!survey_is_extra(a, name))
            survey_option(s, (struct option_found){is_boolean ? "define" : "enable", name,
                                                   call_keyword(a, call, "description"),
                                                   str_eq(value, "auto") ? NULL
                                                   : is_on               ? "on"
                                                                         : "off"});
        else if (is_on)
            PUSH(a, s->args, str_fmt(a, "-D%s=%s", name, is_boolean ? "false" : "disabled"));
    }
}

/* Macros that stand for a program or a library. Some are needed only to make `configure`. */
static const struct {
    const char *macros, *name;
    bool to_bootstrap;
} MACROS[] = {
    {"^AC_INIT$", "autoconf", true},
    {"^AM_INIT_AUTOMAKE$", "automake", true},
    {"^(LT_INIT|A[CM]_PROG_LIBTOOL)$", "libtool", true},
    {"^AC_PROG_YACC$", "bison", true},
    {"^A[CM]_PROG_LEX$", "flex", true},
    {"^PKG_(PROG_PKG_CONFIG|CHECK_MODULES)$", "pkg-config", false},
    {"^(AC?X_MPI|AX_PROG_(CC|CXX|FC)_MPI|LX_FIND_MPI)$", "mpi", false},
    {"^AC?X_BLAS$", "blas", false},
    {"^AC?X_LAPACK$", "lapack", false},
    {"^AX_CHECK_ZLIB$", "zlib", false},
};

static void read_library_check(struct survey *s, const struct call *call)
{
    bool by_pkg_config = str_starts(call->name, "PKG_"), one = str_eq(call->name, "AC_CHECK_LIB");
    const char *if_absent = call_arg(call, 3);
    bool insists = strstr(if_absent, "AC_MSG_ERROR") || strstr(if_absent, "AC_MSG_FAILURE") ||
                   (by_pkg_config && !*if_absent);
    strs names = pattern_find_all(s->arena, "[A-Za-z$][A-Za-z0-9_.+{}-]*", call_arg(call, !one));
    EACH (name, names)
        survey_need(s, *name, call->is_always && insists ? DEMAND_REQUIRED : DEMAND_OPTIONAL);
}

static void read_configure_option(struct survey *s, const struct call *call)
{
    struct arena *a = s->arena;
    const char *help = call_arg(call, 1), *kind = str_ends(call->name, "WITH") ? "with" : "enable";
    calls strings = calls_in(a, DIALECT_M4, "_HELP_STRING$", help);
    const char *text = strings.n ? call_arg(strings.at, 1) : pattern_find(a, "--[^ ]+ +(.*)", help);
    survey_option(s, (struct option_found){
                         kind, call_arg(call, 0),
                         text ? str_or(pattern_replace(a, "@<:@|@:>@", "", text), text) : NULL,
                         pattern_find(a, "--(disable|without)-", help) ? "on" : NULL});
}

static void read_macro(struct survey *s, const struct call *call, unsigned by_files)
{
    struct arena *a = s->arena;
    for (size_t i = 0; i < COUNT(MACROS); i++)
        if ((s->bootstrap || !MACROS[i].to_bootstrap) &&
            pattern_find(a, MACROS[i].macros, call->name))
            survey_need(s, MACROS[i].name,
                        call->is_always || MACROS[i].to_bootstrap ? DEMAND_REQUIRED
                                                                  : DEMAND_OPTIONAL);
    if (str_eq(call->name, "AC_INIT") && call->args.n > 1) {
        survey_learn(s, &s->name, call_arg(call, *call_arg(call, 3) ? 3 : 0));
        survey_learn(s, &s->version, pattern_find(a, "^[0-9][0-9A-Za-z._-]*$", call_arg(call, 1)));
        survey_learn(s, &s->homepage, pattern_find(a, "^https?://.*", call_arg(call, 4)));
    } else if (pattern_find(a, "^(AC_CHECK_LIB|AC_SEARCH_LIBS|PKG_CHECK_MODULES)$", call->name)) {
        read_library_check(s, call);
    } else if (pattern_find(a, "^AC_ARG_(ENABLE|WITH)$", call->name)) {
        read_configure_option(s, call);
    } else if (str_eq(call->name, "AC_PROG_CC")) {
        s->languages |= 1U << LANG_C;
    } else if (str_eq(call->name, "AC_PROG_CXX") && call->is_always) {
        s->languages |= by_files & 1U << LANG_CXX;
    } else if (pattern_find(a, "^AC_PROG_F(C|77)$", call->name) && call->is_always) {
        s->languages |= by_files & 1U << LANG_FORTRAN;
    }
}

void read_autotools(struct survey *s)
{
    struct arena *a = s->arena;
    const char *text =
        survey_read(s, survey_has(s, "configure.ac") ? "configure.ac" : "configure.in");
    unsigned by_files = survey_languages(s, NULL);
    s->system = "autotools";
    s->bootstrap = !survey_has(s, "configure");
    calls found = calls_in(a, DIALECT_M4, "^(A[CMX]|ACX|L[TX]|PKG)_", text);
    EACH (call, found)
        read_macro(s, call, by_files);
    s->languages = s->languages ? s->languages : by_files;
    /* A configure that was written by hand has only its help to go by. */
    strs flags = pattern_find_all(a, "--(enable|disable|with|without)-([a-z][a-z0-9_-]*)",
                                  *text ? "" : survey_read(s, "configure"));
    EACH (flag, flags)
        survey_option(s, (struct option_found){.kind = **flag == 'w' ? "with" : "enable",
                                               .name = strchr(*flag, '.') + 1});
}

/* Adds it without its comments and with continued lines joined, and then what it includes. */
static void add_makefile(struct survey *s, const char *path, struct buf *all)
{
    struct arena *a = s->arena;
    const char *text = survey_enter(s, path);
    text = str_or(pattern_replace(a, "\\\\\n", " ", text), text);
    text = str_or(pattern_replace(a, "#.*", "", text), text);
    buf_fmt(all, "%s\n", text);
    strs included = pattern_find_all(a, "^ *-?include +(.*)", text);
    EACH (line, included) {
        const char *name = str_trim(a, *line),
                   *variable = pattern_find(a, "^\\$[({]([A-Za-z_]+)[)}]", name);
        const char *value =
            variable ? pattern_find(a, str_fmt(a, "^%s" SP "[?:]?=" SP "([^ ]+)", variable), text)
                     : NULL;
        if (variable)
            name = str_fmt(a, "%s%s", str_or(value, "."), name + strlen(variable) + 3);
        add_makefile(s, path_join(a, path_dir(a, path), name), all);
    }
    survey_leave(s);
}

static const char *own_makefile(struct survey *s)
{
    struct buf all = {.arena = s->arena};
    strs names = STRS(s->arena, "./GNUmakefile", "./makefile", "./Makefile");
    EACH (name, names)
        if (!all.n && survey_has(s, *name))
            add_makefile(s, *name, &all);
    return buf_text(&all);
}

static bool has_rule(struct arena *a, const char *text, const char *target)
{
    return pattern_find(a, str_fmt(a, "^([^\t=:.][^=:]* )?%s( [^=:]*)?::?($|[^=])", target), text);
}

bool make_installs(struct survey *s)
{
    return has_rule(s->arena, own_makefile(s), "install");
}

static void read_links(struct survey *s, const char *text)
{
    struct arena *a = s->arena;
    strs lines = str_split(a, text, "\n");
    int nesting = 0;
    EACH (line, lines) {
        const char *words = *line + strspn(*line, " ");
        nesting += pattern_find(a, "^if(n?def|n?eq)", words) ? 1 : -str_starts(words, "endif");
        /* A rule's own command may be one that is never asked for. */
        enum demand demand = nesting || **line == '\t' ? DEMAND_OPTIONAL : DEMAND_REQUIRED;
        if (strstr(*line, "$(MAKE)"))
            continue;
        strs names = pattern_find_all(a, "[ \t=]-l([A-Za-z][A-Za-z0-9_.+-]*)", *line);
        strs_extend(a, &names, pattern_find_all(a, "--libs +([A-Za-z][A-Za-z0-9_.+-]*)", *line));
        if (pattern_find(a, "^(CC|CXX|FC|F77|F90)" SP "[?:]?=" SP "mpi(cc|cxx|c\\+\\+|f)", words))
            PUSH(a, names, "mpi");
        EACH (name, names)
            survey_need(s, *name, demand);
    }
}

/* Sets the variables by which it would install in the system. False if there is no way to. */
static bool redirect_install(struct survey *s, const char *text)
{
    struct arena *a = s->arena;
    bool takes_prefix = pattern_find(a, "\\$[({](PREFIX|prefix)[)}]", text);
    strs lines = pattern_lines(
        a,
        "^[A-Za-z_]+" SP "[?:]?=" SP
        "(\\$.DESTDIR.)?/usr(/local)?(/(lib|include|man|share)[a-z0-9/]*|/s?bin/?|/)?" SP "$",
        text);
    EACH (line, lines) {
        const char *name = pattern_find(a, "^[A-Za-z_]+", *line);
        const char *rest = pattern_replace(a, ".*/usr(/local)?|/?" SP "$", "", *line);
        bool is_folder = pattern_find(a, "dir|dest|inst|prefix|^(bin|lib|man)", str_lower(a, name));
        if (!takes_prefix && (is_folder || !*rest) && !strs_has(s->args, name))
            strs_add_once(a, &s->args, str_fmt(a, "%s=${prefix}%s", name, rest));
    }
    if (!takes_prefix && !s->args.n &&
        pattern_find(a, "\\$[({]DESTDIR[)}]/(bin|lib|include)", text))
        PUSH(a, s->args, "DESTDIR=${prefix}");
    return takes_prefix || s->args.n;
}

/* The first value of each variable, or the one that the command line gives it. */
static struct map make_variables(struct survey *s, const char *text)
{
    struct arena *a = s->arena;
    struct map values = {0};
    strs lines = STRS(a, "PREFIX=${prefix}");
    strs_extend(a, &lines, s->args);
    strs_extend(a, &lines, pattern_lines(a, "^ *[A-Za-z0-9_]+[ \t]*[?:]?=", text));
    EACH (line, lines) {
        const char *name = str_trim(a, str_ndup(a, *line, strcspn(*line, "?:=")));
        if (!map_get(&values, name))
            map_put(a, &values, name, str_trim(a, strchr(*line, '=') + 1));
    }
    return values;
}

/* The prefix becomes PREFIX_MARK. `uses` bounds the work, since variables may name one another. */
static void expand(struct buf *out, const struct map *values, const char *text, unsigned *uses)
{
    for (const char *at = text; *at; at++) {
        bool opens = *at == '$' && (at[1] == '(' || at[1] == '{');
        size_t length = opens ? strcspn(at + 2, ")}") : 0;
        if (!length || !at[2 + length]) {
            buf_char(out, *at);
            continue;
        }
        const char *name = str_ndup(out->arena, at + 2, length), *value = map_get(values, name);
        if (str_eq(name, "prefix"))
            buf_add(out, PREFIX_MARK);
        else if (value && ++*uses < MOST_USES)
            expand(out, values, value, uses);
        at += 2 + length;
    }
}

/* Many a Makefile copies into folders that /usr/local always has, and that a new prefix lacks. */
static void find_unmade_folders(struct survey *s, const char *text)
{
    struct arena *a = s->arena;
    struct map values = make_variables(s, text);
    strs lines = pattern_lines(a, "^\t.*\\$[({]", text), used = {0}, made = {0};
    struct buf all = {.arena = a};
    EACH (line, lines) {
        if (all.n > LONGEST_COMMANDS)
            break;
        expand(&all, &values, *line, &(unsigned){0});
        buf_char(&all, '\n');
    }
    strs commands = str_split(a, buf_text(&all), "\n;&|");
    EACH (command, commands) {
        if (!strstr(*command, PREFIX_MARK))
            continue;
        strs words = str_split(a, *command, " \t\"'");
        if (pattern_find(a, "mkdir|mkinstalldirs|install.* -[a-z]*[dD]", *command))
            strs_extend(a, &made, words);
        else if (!pattern_find(a, "^[ \t@-]*(rm|echo|sed)", *command))
            PUSH(a, used, words.at[words.n - 1]);
    }
    EACH (path, used) {
        const char *folder = pattern_replace(
            a, "^" PREFIX_MARK "/+(" PREFIX_USUAL_FOLDER ")(/[^/]*)?$", "\\1", *path);
        bool is_made = !folder;
        EACH (other, made)
            is_made = is_made || path_within(*other, path_join(a, PREFIX_MARK, folder));
        if (!is_made)
            strs_add_once(a, &s->folders, folder);
    }
}

/* `make` alone then builds nothing, and `install` may take whatever is there. */
static bool only_helps(struct arena *a, const char *text)
{
    const char *goal = pattern_find(a, "^\\.DEFAULT_GOAL *[?:]?= *([a-z]+)", text);
    goal = goal ? goal : pattern_find(a, "^([^[:space:]=:.%][^\n=:]*):($|[^=:])", text);
    return goal && pattern_find(a, "^(help|usage)($|[ .])", goal);
}

void read_make(struct survey *s)
{
    struct arena *a = s->arena;
    const char *own = own_makefile(s);
    struct buf all = {.arena = a};
    buf_add(&all, own);
    /* Those one level down are the ones that it may run. */
    strs below =
        survey_files(s, str_fmt(a, "^%s%s/[^/]+/[mM]akefile$", *s->dir ? "/" : "", s->dir));
    EACH (path, below)
        if (strstr(buf_text(&all), path_base(path_dir(a, *path))))
            add_makefile(s, *path, &all);
    const char *text = buf_text(&all);
    s->languages = survey_languages(s, text);
    read_links(s, text);
    if (only_helps(a, own) && !has_rule(a, own, "all")) {
        PUSH(a, s->notes,
             "its Makefile only prints its help: write `system: make`, and under `args` the target "
             "that builds it");
    } else if (redirect_install(s, text)) {
        s->system = "make";
        find_unmade_folders(s, text);
        if (only_helps(a, own))
            PUSH(a, s->args, "all");
    } else {
        PUSH(a, s->notes,
             "its Makefile has no PREFIX: write `system: make`, and under `args` the variable that "
             "says where it installs, as in \"TOP=${prefix}\"");
    }
}
