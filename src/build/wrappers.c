#include "build/wrappers.h"

#include "build/flags.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The first of each language is also looked for after a triplet, as in x86_64-linux-gnu-gcc. */
static const char *const USUAL_NAMES[LANG_COUNT] = {
    "gcc cc clang icx icc nvc", "g++ c++ clang++ icpx icpc nvc++",
    "gfortran f77 f90 f95 flang flang-new ifx ifort nvfortran"};
static const char TRIPLETS[] = "linux-gnu pc-linux-gnu unknown-linux-gnu redhat-linux suse-linux";

/* The scripts run at each compilation, so in the usual case they start no other program. Their
 * variables have a prefix, since they would change those of the same name that a build exports. */

/* Such flags are how a library chooses code at run time. A program that has them on its `main`
 * has no chance to choose. */
#define CPU_CASES                                                                                     \
    "    -march=* | -mcpu=* | -x[A-Z][A-Z]* | -tp=*) hp_cpu=$hp_word ;;\n"                            \
    "    -mavx* | -msse[34]* | -mssse3 | -mfma* | -mbmi* | -mf16c | -mpopcnt | -mlzcnt | -maes |\\\n" \
    "        -mpclmul | -msha | -mamx*) hp_more=\"$hp_more $hp_word\" ;;\n"
#define MAKE_MARK                                                                                  \
    "hp_source=${hp_source##*/}\n"                                                                 \
    "case $hp_source in '' | *[!A-Za-z0-9._+-]*) hp_source=- ;; esac\n"                            \
    "hp_mark=\"" MARK_WORD " $hp_source${hp_cpu:+ $hp_cpu}$hp_more\"\n"
/* Sets hp_driver to the gcc that runs us, and hp_tool to what it would have run in our place. */
#define FIND_TOOL                                                                                                          \
    "hp_driver=$COLLECT_GCC\n"                                                                                             \
    "case $hp_driver in '' | /*) ;; */*) hp_driver=$PWD/$hp_driver ;; *) hp_driver=$(command -v \"$hp_driver\") ;; esac\n" \
    "hp_tool=$(unset COMPILER_PATH; \"$hp_driver\" -print-prog-name=\"${0##*/}\" 2>/dev/null) || hp_tool=${0##*/}\n"

/* The real compiler may look for another on PATH, as ccache and Cray's drivers do. */
static const char WRAPPER[] =
    "while :; do\n"
    "    case $PATH in\n"
    "    *\"$hp_bin\":*) PATH=${PATH%%\"$hp_bin\":*}${PATH#*\"$hp_bin\":} ;;\n"
    "    *) break ;;\n"
    "    esac\n"
    "done\n"
    "case $COMPILER_PATH in\n"
    "\"$hp_dir\") unset COMPILER_PATH ;;\n"
    "\"$hp_dir\":*) COMPILER_PATH=${COMPILER_PATH#*:} ;;\n"
    "esac\n"
    "unset CC_PRINT_OPTIONS\n"
    "hp_cpu= hp_more= hp_macros= hp_source= hp_input= hp_native= hp_does=link\n"
    "for hp_word; do\n"
    "    case $hp_word in\n"
    "    -march=native | -mcpu=native | -xHost | -tp=native | -tp=host) hp_native=1 ;;\n" CPU_CASES
    "    -c | -S | -r) [ $hp_does = read ] || hp_does=compile ;;\n"
    "    -E | -M | -MM | -fsyntax-only) hp_does=read ;;\n"
    "    *.gch | *.pch | c-header | c++-header) hp_input=1; [ $hp_does = read ] || hp_does=compile ;;\n"
    "    -[DUI]?*) hp_macros=\"$hp_macros $hp_word\" ;;\n"
    "    -Xclang | -target | --target=* | -emit-llvm | --offload-arch=* | --cuda-gpu-arch=*)\n"
    "        case ${0##*/} in \"${hp_real##*/}\") ;; clang*) exec \"${0##*/}\" \"$@\" ;; esac ;;\n"
    "    -xc++) hp_language=cxx ;;\n"
    "    -) hp_input=1 hp_source=- ;;\n"
    "    -*) ;;\n"
    "    *.c) hp_input=1 hp_source=$hp_word; [ $hp_language != fortran ] || hp_language=c ;;\n"
    "    c++ | *.cc | *.cpp | *.cxx | *.C | *.c++) hp_input=1 hp_source=$hp_word hp_language=cxx ;;\n"
    "    *.[fF] | *.[fF][0-9][0-9]) hp_input=1 hp_source=$hp_word hp_language=fortran ;;\n"
    "    *.s) hp_input=1; [ \"$hp_source\" ] || hp_language=assembly ;;\n"
    "    *) hp_input=1 ;;\n"
    "    esac\n"
    "done\n"
    "[ \"$hp_input\" ] || exec \"$hp_real\" \"$@\"\n"
    "if [ $hp_language = assembly ]; then\n"
    "    [ $hp_does = link ] || exec \"$hp_real\" \"$@\"\n"
    "    hp_language=c\n"
    "fi\n"
    /* Fortran cannot be marked, and has no intrinsics that would need the CPU. */
    "[ $hp_language$hp_cpu = fortran ] || [ $hp_language != fortran ] || hp_native=1 hp_cpu= hp_more=\n"
    "[ -z \"$hp_native\" ] || for hp_word; do\n"
    "    shift\n"
    "    case $hp_word in\n"
    "    -march=native | -mcpu=native | -xHost | -tp=native | -tp=host) continue ;;\n"
    "    -march=* | -mcpu=*) [ $hp_language != fortran ] || continue ;;\n"
    "    esac\n"
    "    set -- \"$@\" \"$hp_word\"\n"
    "done\n"
    "case \" $hp_recorded_cpus \" in *\" $hp_cpu \"*) hp_cpu= ;; esac\n"
    "if [ \"$hp_cpu$hp_more\" ] && [ \"$hp_source\" ] &&\n"
    "    [ $hp_does != read ] && [ $hp_language != fortran ]; then\n"
    "    hp_main='(^|(int|void) +)main *\\('\n"
    "    grep -Eqs \"$hp_main\" \"$hp_source\" </dev/null && {\n"
    "        \"$hp_real\" -E $hp_macros $hp_more \"$hp_source\" 2>/dev/null </dev/null || echo 'main('\n"
    "    } | grep -Eq \"$hp_main\" || hp_more=\n" MAKE_MARK "    if [ \"$hp_cpu$hp_more\" ]; then\n"
    "        printf '%s\\n' \"$hp_mark\" >>\"$hp_dir/marks\"\n"
    "        set -- \"$@\" \"-DHPCPKG_MARK=\\\"$hp_mark\\\"\" -include \"$hp_dir/mark.h\"\n"
    "    fi\n"
    "fi\n";

static const char MARK_HEADER[] = "#pragma GCC system_header\n"
                                  "#ifndef __ASSEMBLER__\n"
                                  "__asm__(\".ident \\\"\" HPCPKG_MARK \"\\\"\");\n"
                                  "#endif\n";

/* gcc's assembly starts with the name of its source. Under -pipe, the last words are -o FILE. */
static const char ASSEMBLER[] =
    "[ \"$COLLECT_GCC\" ] || exec \"$hp_tool\" \"$@\"\n"
    "hp_cpu= hp_more= hp_source= hp_input= hp_before= IFS=\" '\"\n"
    "set -f\n"
    "for hp_word in $COLLECT_GCC_OPTIONS; do\n"
    "    case $hp_word in\n" CPU_CASES "    esac\n"
    "done\n"
    "[ \"$hp_cpu\" != \"$hp_default_cpu\" ] || hp_cpu=\n"
    "hp_driver=$COLLECT_GCC\n"
    "[ \"$hp_cpu$hp_more\" ] || ! hp_is_recorded || exec \"$hp_tool\" \"$@\"\n"
    "for hp_word; do hp_before=$hp_input hp_input=$hp_word; done\n"
    "if [ \"$hp_before\" = -o ]; then\n"
    "    set -- \"$@\" -\n"
    "    hp_more=\n"
    "elif [ \"$hp_input\" = - ]; then\n"
    "    hp_more=\n"
    "else\n"
    "    IFS='\t\" ' read -r hp_word hp_source hp_before <\"$hp_input\"\n"
    "    [ \"$hp_word\" = .file ] || grep -q '^\t\\.ident\t\"GCC' \"$hp_input\" || hp_skip=1\n"
    "    [ \"$hp_word\" = .file ] || hp_source=$(sed -n 's/^\t\\.file\t\"\\(.*\\)\"$/\\1/p' \"$hp_input\")\n"
    "    [ -z \"$hp_more\" ] || grep -q '^main:' \"$hp_input\" || hp_more=\n"
    "fi\n"
    "if ! hp_is_recorded; then\n" FIND_TOOL "elif [ -z \"$hp_cpu$hp_more\" ]; then\n"
    "    hp_skip=1\n"
    "fi\n"
    "[ -z \"$hp_skip\" ] || exec \"$hp_tool\" \"$@\"\n" MAKE_MARK
    "printf '%s\\t%s\\t%s\\n' \"$hp_mark\" \"$hp_driver\" \"$COLLECT_GCC_OPTIONS\" >>\"$hp_dir/marks\"\n"
    "exec \"$hp_tool\" \"$@\" /dev/fd/3 3<<END\n"
    ".ident \"$hp_mark\"\n"
    "END\n";

/* It is there only if the spec has flags for the linker. */
static const char LINKER[] =
    FIND_TOOL "case \" $* \" in *' -r '*) hp_lacks= ;; esac\n"
              "[ \"$hp_lacks\" ] || exec \"$hp_tool\" \"$@\"\n"
              "hp_mark=\"" MARK_WORD " " MARK_OF_LINK "$hp_lacks\"\n"
              "printf '%s\\t%s\\n' \"$hp_mark\" \"$hp_driver\" >>\"$hp_dir/marks\"\n"
              "echo \".ident \\\"$hp_mark\\\"\" | as --noexecstack -o \"$hp_dir/$$.o\"\n"
              "exec \"$hp_tool\" \"$@\" \"$hp_dir/$$.o\"\n";

struct maker {
    struct arena *arena;
    const struct plan *plan;
    const struct node *node;
    struct wrappers *w;
    const char *programs[LANG_COUNT];
    strs path;
    struct diag *diag;
};

static bool write_script(const char *path, struct buf *text, struct diag *d)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0777);
    bool ok = fd >= 0 && fs_write_all(fd, text->bytes, text->n);
    return (fd >= 0 && close(fd) == 0 && ok) || diag_errno(d, "cannot write %s", path);
}

static void set(struct buf *b, const char *name, const char *value)
{
    buf_fmt(b, "hp_%s=%s\n", name, str_shell_word(b->arena, value));
}

/* Words that the build has passed already are not given twice: -include would mind. */
static void add_unless_given(struct buf *b, strs words, bool last)
{
    struct arena *a = b->arena;
    const char *line = strs_shell_line(a, words);
    if (words.n)
        buf_fmt(b, "    case \" $* \" in *%s*) ;; *) set -- %s \"$@\" %s ;; esac\n",
                str_shell_word(a, str_fmt(a, " %s ", strs_join(a, words, " "))), last ? "" : line,
                last ? line : "");
}

/* The flags that a build could undo are said once more at the end. */
static strs last_words(struct arena *a, strs words)
{
    strs last = {0}, joined = flags_joined(a, words);
    for (size_t i = 0; i < joined.n; i++)
        if (str_starts(joined.at[i], "-X") || str_eq(joined.at[i], "-mllvm"))
            i++;
        else if (flag_subject(a, joined.at[i]))
            PUSH(a, last, joined.at[i]);
    return last;
}

/* The spec's libraries may be a dependency's, and a link without $LDFLAGS gets them too. */
static strs library_paths(struct maker *m)
{
    strs words = str_split(m->arena, str_or(env_get(m->plan->env, "LDFLAGS"), ""), " "),
         paths = {0};
    EACH (word, words)
        if (str_starts(*word, "-L/") || str_starts(*word, "-Wl,-rpath,/") ||
            str_eq(*word, "-Wl,--disable-new-dtags"))
            PUSH(m->arena, paths, *word);
    return paths;
}

/* Some flags harm a call that compiles nothing: -g3 prints macros, and clang warns of the unused.
 */
static void add_antidotes(struct buf *b, strs words, strs last)
{
    const char *line = strs_join(b->arena, words, "\n");
    if (pattern_find(b->arena, "^-(Wa,|Wp,|X|mllvm)", line))
        buf_add(b, "    [ \"$hp_source\" ] || set -- \"$@\" -Wno-unused-command-line-argument\n");
    if (pattern_find(b->arena, "^-g(gdb)?3$", line))
        buf_fmt(b, "    [ $hp_does != read ] || exec \"$hp_real\" \"$@\" %s -g0\n",
                strs_shell_line(b->arena, last));
}

/* The stage must leave the debugging information, or no object would suit another stage.
 * ccache does not see what the assembler includes. */
static void add_compile_cache(struct maker *m, struct buf *b, strs last)
{
    struct arena *a = m->arena;
    buf_fmt(b,
            "    [ $hp_does != compile ] || [ -z \"$CCACHE_STATSLOG\" ] ||\n"
            "        [ ! -f \"$hp_source\" ] || grep -qF .include \"$hp_source\" </dev/null ||\n"
            "        exec %s \"$hp_real\" \"$@\" %s \"-fdebug-prefix-map=$CCACHE_BASEDIR=.\"\n",
            str_shell_word(a, str_or(path_search(a, m->path, COMPILE_CACHE_PROGRAM), "false")),
            strs_shell_line(a, last));
}

static void add_flags(struct maker *m, struct buf *b)
{
    struct arena *a = m->arena;
    strs names = str_split(a, LANGUAGE_NAMES, " ");
    strs libraries = flags_of_kind(m->node, "ldlibs");
    buf_add(b, "if [ $hp_does = link ]; then :\n");
    add_unless_given(b, flags_of_kind(m->node, "ldflags"), false);
    add_unless_given(b, libraries.n ? library_paths(m) : libraries, false);
    add_unless_given(b, libraries, true);
    buf_add(b, "fi\ncase $hp_language in\n");
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        buf_fmt(b, "%s)\n", names.at[language]);
        add_unless_given(b, flags_of_language(m->node, language), false);
        add_unless_given(b, flags_of_kind(m->node, "cppflags"), false);
        add_unless_given(b, flags_of_target(m->plan, language), false);
        strs recorded = flags_recorded(a, m->plan, language), last = last_words(a, recorded);
        add_antidotes(b, recorded, last);
        if (m->plan->compile_cache && language != LANG_FORTRAN)
            add_compile_cache(m, b, last);
        buf_fmt(b, "    exec \"$hp_real\" \"$@\" %s ;;\n", strs_shell_line(a, last));
    }
    buf_add(b, "esac\n");
}

static bool write_wrapper(struct maker *m, enum language language, const char *path)
{
    struct arena *a = m->arena;
    struct buf b = {.arena = a};
    buf_add(&b, "#!/bin/sh\n");
    set(&b, "dir", m->w->dir);
    set(&b, "bin", m->w->bin);
    set(&b, "real", m->programs[language]);
    set(&b, "language", str_split(a, LANGUAGE_NAMES, " ").at[language]);
    const char *cpu = flags_cpu(flags_recorded(a, m->plan, language));
    set(&b, "recorded_cpus", str_or(cpu, strs_join(a, flags_of_target(m->plan, language), " ")));
    buf_add(&b, WRAPPER);
    add_flags(m, &b);
    return write_script(path, &b, m->diag);
}

/* No name is added that the host lacks: configure would take it for another compiler. */
static strs names_on_path(struct maker *m, enum language language)
{
    struct arena *a = m->arena;
    strs usual = str_split(a, USUAL_NAMES[language], " "), triplets = str_split(a, TRIPLETS, " ");
    strs names = {0};
    EACH (triplet, triplets)
        PUSH(a, usual, str_fmt(a, "%s-%s-%s", target_host_arch(), *triplet, usual.at[0]));
    EACH (name, usual)
        if (path_search(a, m->path, *name))
            PUSH(a, names, *name);
    return names;
}

static bool is_taken(const struct wrappers *w, const char *path)
{
    EACH (one, w->all)
        if (str_eq(one->path, path))
            return true;
    return false;
}

static bool add_wrappers(struct maker *m, bool named)
{
    struct arena *a = m->arena;
    const char *scripts[LANG_COUNT] = {0};
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        const char *real = m->programs[language];
        const char *path = real ? path_join(a, m->w->bin, path_base(real)) : NULL;
        if (!path || is_taken(m->w, path))
            continue;
        if (!write_wrapper(m, language, scripts[language] = path))
            return false;
        PUSH(a, m->w->all, {path, real});
        if (named)
            PUSH(a, m->w->named, {path, real});
    }
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        strs names = scripts[language] ? names_on_path(m, language) : (strs){0};
        EACH (name, names) {
            const char *path = path_join(a, m->w->bin, *name);
            if (is_taken(m->w, path))
                continue;
            if (link(scripts[language], path) != 0 && errno != EEXIST &&
                !write_wrapper(m, language, path))
                return false;
            PUSH(a, m->w->all, {path, m->programs[language]});
        }
    }
    return true;
}

/* `plain` is what the C compiler does when called by its own path, if that needs no wrapper. */
static bool add_assembler(struct maker *m, const struct compiler_call *plain)
{
    struct arena *a = m->arena;
    const char *path = path_join(a, m->w->dir, "as"), *real = plain ? plain->assembler : "as";
    struct buf b = {.arena = a}, header = {.arena = a};
    buf_add(&b, "#!/bin/sh\nhp_skip=\n");
    set(&b, "dir", m->w->dir);
    set(&b, "tool", real);
    set(&b, "default_cpu", plain ? str_or(flags_cpu(plain->options), "") : "");
    buf_add(&b, "hp_is_recorded() { false");
    for (unsigned language = 0; plain && language < LANG_COUNT; language++)
        if (m->programs[language])
            buf_fmt(&b, " || [ \"$COLLECT_GCC\" -ef %s ]",
                    str_shell_word(a, m->programs[language]));
    buf_fmt(&b, "; }\n%s", ASSEMBLER);
    buf_add(&header, MARK_HEADER);
    PUSH(a, m->w->all, {path, str_or(path_search(a, m->path, real), real)});
    return write_script(path, &b, m->diag) &&
           write_script(path_join(a, m->w->dir, "mark.h"), &header, m->diag);
}

static bool add_linker(struct maker *m)
{
    struct arena *a = m->arena;
    const char *path = path_join(a, m->w->dir, "ld");
    struct buf cases = {.arena = a}, b = {.arena = a};
    strs words = {0};
    strs_extend(a, &words, flags_of_kind(m->node, "ldflags"));
    strs_extend(a, &words, flags_of_kind(m->node, "ldlibs"));
    EACH (word, words) {
        const char *passed = str_starts(*word, "-l") ? *word : str_after(*word, "-Wl,");
        if (passed)
            buf_fmt(&cases, "case \" $* \" in *%s*) ;; *) hp_lacks=$hp_lacks%s ;; esac\n",
                    str_shell_word(a, str_fmt(a, " %s ", str_replace_chars(a, passed, ",", " "))),
                    str_shell_word(a, str_fmt(a, " %s", str_replace_chars(a, *word, "\"\\", ""))));
    }
    if (!cases.n)
        return true;
    buf_add(&b, "#!/bin/sh\nhp_lacks=\n");
    set(&b, "dir", m->w->dir);
    buf_fmt(&b, "%s%s", buf_text(&cases), LINKER);
    PUSH(a, m->w->all, {path, str_or(path_search(a, m->path, "ld"), "ld")});
    return write_script(path, &b, m->diag);
}

/* Whether $CC can stay the compiler's own path: nothing has to be added, and it is a gcc that will
 * run our `as`. */
static bool needs_no_wrapper(struct maker *m, struct compiler_call *plain)
{
    const char *cc = m->programs[LANG_C];
    if (!cc || m->plan->compile_cache || m->node->flags.n || m->node->toolchain.fortran ||
        flags_of_target(m->plan, LANG_C).n)
        return false;
    *plain = call_ask(m->arena, cc, (strs){0}, m->plan->env);
    return plain->assembler && call_same_program(plain->driver, cc);
}

const char *wrappers_in_text(struct arena *a, const struct wrappers *w, const char *text)
{
    struct buf out = {.arena = a};
    /* What is compiled for the build itself has to run here, whatever the target is. */
    if (!text || !w->named.n ||
        pattern_find(a, "^[A-Z_]*(_FOR_BUILD|HOSTCC|HOSTCXX|BUILD_CC|BUILD_CXX) *=", text))
        return text;
    for (const char *at = text; *at;) {
        const struct stand_in *found = NULL;
        EACH (one, w->named)
            if ((at == text || strchr("= \t\"'", at[-1])) && str_starts(at, one->real) &&
                strchr(" \t\n\"'", at[strlen(one->real)]))
                found = one;
        buf_add_n(&out, found ? found->path : at, found ? strlen(found->path) : 1);
        at += found ? strlen(found->real) : 1;
    }
    return buf_text(&out);
}

/* Shell text is left as it is written. */
static const char *in_word(struct arena *a, const struct wrappers *w, const char *word)
{
    size_t head = strcspn(word, "= \t\n");
    return !word[head] || word[head] == '=' ? wrappers_in_text(a, w, word) : word;
}

strs wrappers_in_command(struct arena *a, const struct wrappers *w, strs argv)
{
    strs words = {0};
    EACH (word, argv)
        PUSH(a, words, in_word(a, w, *word));
    return words;
}

static void prepend(struct arena *a, strs *env, const char *name, const char *dir)
{
    const char *old = env_get(*env, name);
    env_set(a, env, name, old ? str_fmt(a, "%s:%s", dir, old) : dir);
}

strs wrappers_in_env(struct arena *a, const struct wrappers *w, strs env)
{
    env = wrappers_in_command(a, w, env);
    prepend(a, &env, "PATH", w->bin);
    prepend(a, &env, "COMPILER_PATH", w->dir);
    env_set(a, &env, "CC_PRINT_OPTIONS", "1");
    env_set(a, &env, "CC_PRINT_OPTIONS_FILE", path_join(a, w->dir, "clang"));
    return env;
}

bool wrappers_make(struct arena *a, const struct plan *plan, struct wrappers *out, struct diag *d)
{
    struct maker m = {.arena = a, .plan = plan, .node = plan->node, .w = out, .diag = d};
    struct compiler_call plain;
    *out = (struct wrappers){.dir = path_join(a, plan->stage, "compilers")};
    out->bin = path_join(a, out->dir, "bin");
    m.path = str_split(a, str_or(env_get(plan->env, "PATH"), ""), ":");
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        m.programs[language] = toolchain_program(a, plan->node->toolchain, language);
        /* In a binary, the real path has to fit where the wrapper's was. */
        while (strlen(out->bin) < strlen(str_or(m.programs[language], "")))
            out->bin = str_fmt(a, "%s/bin", out->bin);
    }
    bool direct = needs_no_wrapper(&m, &plain);
    return fs_make_dirs(out->bin, d) && add_wrappers(&m, !direct) &&
           add_assembler(&m, direct ? &plain : NULL) && add_linker(&m);
}

static const char *read_log(struct arena *a, const struct wrappers *w, const char *name)
{
    struct buf text = {.arena = a};
    fs_read(path_join(a, w->dir, name), SIZE_MAX / 2, &text, &(struct diag){.arena = a});
    return buf_lines(&text);
}

compiler_calls wrappers_noted_calls(struct arena *a, const struct wrappers *w)
{
    compiler_calls calls = calls_from_marks(a, read_log(a, w, "marks"));
    compiler_calls clangs = calls_from_clang(a, read_log(a, w, "clang"));
    EACH (call, clangs)
        PUSH(a, calls, *call);
    return calls;
}
