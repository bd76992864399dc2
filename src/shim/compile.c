/* The shim as a compiler. */
#include "shim/shim.h"

#include "util/fs.h"
#include "util/pattern.h"

#include <stdlib.h>

#define MAIN_FUNCTION "(^|(int|void) +)main *\\("

/* The real compiler may look for another on PATH, as ccache and Cray's drivers do. Its objects need
 * no second look, but its links still go through our `ld`. */
static void step_aside(const struct shim *s, const struct line *line)
{
    struct arena *a = s->arena;
    strs path = STRS(a, shim_order(s, ORDER_COMPILER_DIR)), tools = {0};
    if (line->has_files && line->work == LINE_LINKS)
        PUSH(a, tools, path_join(a, s->dir, SHIM_LINKERS));
    strs_extend(a, &path, shim_foreign_dirs(s, "PATH"));
    strs_extend(a, &tools, shim_foreign_dirs(s, "COMPILER_PATH"));
    if (getenv("PATH"))
        shim_set_dirs(a, "PATH", path);
    shim_set_dirs(a, "COMPILER_PATH", tools);
    unsetenv("CC_PRINT_OPTIONS");
}

/* A build may run clang for what only clang does, whichever compiler is recorded. */
static bool needs_clang(const struct line *line)
{
    EACH (argument, line->arguments) {
        const char *word = argument->words.at[0];
        if (str_eq(word, "-Xclang") || str_eq(word, "-target") || str_starts(word, "--target=") ||
            str_eq(word, "-emit-llvm") || str_starts(word, "--offload-arch=") ||
            str_starts(word, "--cuda-gpu-arch="))
            return true;
    }
    return false;
}

/* Fortran cannot be given an ident, and has no intrinsics that would need another CPU. */
static struct line without_cpus(struct arena *a, const struct line *line, enum language driver)
{
    arguments kept = {0};
    EACH (argument, line->arguments) {
        const char *word = argument->words.at[0];
        if (!(line->language == LANG_FORTRAN ? word_names_cpu(word) : word_names_this_cpu(word)))
            PUSH(a, kept, *argument);
    }
    return line_parse(a, arguments_words(a, kept), driver);
}

static const char *text_of(struct arena *a, const char *source)
{
    struct buf text = {.arena = a};
    struct stat st;
    return stat(source, &st) == 0 && S_ISREG(st.st_mode) &&
                   fs_read(source, SIZE_MAX / 2, &text, &(struct diag){.arena = a})
               ? buf_lines(&text)
               : NULL;
}

static bool defines_main(struct arena *a, const char *real, const struct line *line,
                         const char *source)
{
    strs words = STRS(a, "-E", source);
    if (!pattern_find(a, MAIN_FUNCTION, str_or(text_of(a, source), "")))
        return false;
    EACH (argument, line->arguments)
        if (argument->option && strchr("DUI", argument->option[1]))
            strs_extend(a, &words, argument->words);
    strs_extend(a, &words, line->extensions);
    return pattern_find(a, MAIN_FUNCTION, str_or(shim_ask(a, real, words), "main("));
}

/* An extension is how a library chooses code at run time. A program that has one on its `main` has
 * no chance to choose. */
static const char *ident_for(const struct shim *s, const char *real, const struct line *line,
                             const char *source)
{
    struct arena *a = s->arena;
    const char *copy = headers_host_copy(s, real, line, source);
    strs details = {0};
    if (copy)
        return shim_ident(a, source, STRS(a, str_fmt(a, IDENT_OF_HOST "%s", copy)));
    if (line->cpu && !strs_has(s->orders[ORDER_TARGET_FLAGS + line->language], line->cpu) &&
        !strs_has(s->orders[ORDER_FLAGS + line->language], line->cpu))
        PUSH(a, details, line->cpu);
    if (line->extensions.n && defines_main(a, real, line, source))
        strs_extend(a, &details, line->extensions);
    return details.n ? shim_ident(a, source, details) : NULL;
}

/* A call gets the flags of its last source's language, whatever the others are in. */
static const char *ident_of_mix(const struct shim *s, const struct line *line, enum language driver)
{
    EACH (source, line->sources) {
        enum language own = source_language(*source, driver);
        if (own != LANG_COUNT && own != line->language && line->sources.n > 1 &&
            !words_contain(s->orders[ORDER_FLAGS + line->language], s->orders[ORDER_FLAGS + own]))
            return shim_ident(s->arena, IDENT_OF_MIX, s->orders[ORDER_FLAGS + own]);
    }
    return NULL;
}

/* Notes the sources, and returns the words that give the objects an ident if one is in doubt. */
static strs note_sources(const struct shim *s, const char *real, const struct line *line,
                         enum language driver)
{
    struct arena *a = s->arena;
    const char *ident = line->work == LINE_READS ? NULL : ident_of_mix(s, line, driver);
    for (size_t i = 0; line->work != LINE_READS && i < line->sources.n; i++) {
        shim_note(s, SHIM_SOURCES, path_base(line->sources.at[i]));
        if (!ident && line->language != LANG_FORTRAN)
            ident = ident_for(s, real, line, line->sources.at[i]);
    }
    if (!ident)
        return (strs){0};
    shim_note(s, SHIM_IDENTS, ident);
    return STRS(a, str_fmt(a, "-DHPCPKG_MARK=\"%s\"", ident), "-include",
                path_join(a, s->dir, SHIM_IDENT_HEADER));
}

/* Words that the build has passed already are not given twice: -include would mind. */
static void put_first(struct arena *a, strs *words, strs more)
{
    strs all = {0};
    if (words_contain(*words, more))
        return;
    strs_extend(a, &all, more);
    strs_extend(a, &all, *words);
    *words = all;
}

/* Some flags harm a call that compiles nothing: -g3 prints macros, and clang warns of the unused.
 */
static void soften_flags(const struct shim *s, const struct line *line, strs *words)
{
    const strs lists[] = {s->orders[ORDER_CPPFLAGS], s->orders[ORDER_FLAGS + line->language]};
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH (flag, lists[i]) {
            if (!line->sources.n && (str_starts(*flag, "-Wa,") || str_starts(*flag, "-Wp,") ||
                                     str_starts(*flag, "-X") || str_starts(*flag, "-mllvm")))
                PUSH(s->arena, *words, "-Wno-unused-command-line-argument");
            if (line->work == LINE_READS && (str_eq(*flag, "-g3") || str_eq(*flag, "-ggdb3")))
                PUSH(s->arena, *words, "-g0");
        }
}

static void add_flags(const struct shim *s, const struct line *line, strs *words)
{
    struct arena *a = s->arena;
    if (line->work == LINE_LINKS) {
        put_first(a, words, s->orders[ORDER_LDFLAGS]);
        strs_extend(a, words, link_options(s, *words));
        if (!words_contain(*words, s->orders[ORDER_LDLIBS]))
            strs_extend(a, words, s->orders[ORDER_LDLIBS]);
    }
    put_first(a, words, s->orders[ORDER_FLAGS + line->language]);
    put_first(a, words, s->orders[ORDER_CPPFLAGS]);
    put_first(a, words, s->orders[ORDER_TARGET_FLAGS + line->language]);
    strs_extend(a, words, s->orders[ORDER_LAST_FLAGS + line->language]);
    soften_flags(s, line, words);
}

void shim_compile(const struct shim *s, const char *name, enum language driver, strs given)
{
    struct arena *a = s->arena;
    const char *real = shim_order(s, ORDER_COMPILER + driver);
    struct line line = line_parse(a, words_expanded(a, given), driver);
    step_aside(s, &line);
    if (str_starts(name, "clang") && !str_eq(name, path_base(real)) && needs_clang(&line))
        shim_exec(s, name, given, (strs){0});
    if (!line.has_files || (line.is_assembly && line.work != LINE_LINKS))
        shim_exec(s, real, given, (strs){0});
    if (line.cpu)
        line = without_cpus(a, &line, driver);
    line.language = line.is_assembly ? LANG_C : line.language;
    headers_steer(s, &line);
    strs words = arguments_words(a, line.arguments);
    strs_extend(a, &words, note_sources(s, real, &line, driver));
    add_flags(s, &line, &words);
    if (cache_compile(s, real, words, driver))
        exit(0);
    shim_exec(s, real, words, given);
}
