/* Whether an object follows from nothing but the line and the preprocessed source, which are all
 * that the compile cache sees. */
#include "shim/shim.h"

#include "util/fs.h"
#include "util/proc.h"

#include <ctype.h>

/* These are known to read no file and to write none but the object. Any other option is in doubt,
 * as are those for profiles, plugins, specs, sanitizers, modules and link-time optimisation. */
#define HARMLESS                                                                                   \
    "-c -o -O* -W* -w -m* -std=* -stdlib=* -ansi -pedantic* -pipe -pthread -p -pg --param* "       \
    "-nostd* -shared -static* -pie -no-pie -rdynamic -Qunused-arguments -g -g0 -g1 -g2 -g3 "       \
    "-ggdb* -gdwarf* -gno-* -gline-tables-only -gstrict-dwarf -fno-* -fPIC -fpic -fPIE -fpie "     \
    "-fvisibility* -fstack-protector* -fstack-clash-protection -fcf-protection* -fexceptions "     \
    "-funwind-tables -fasynchronous-unwind-tables -fomit-frame-pointer -fcommon -finline* "        \
    "-fstrict-* -fwrapv -ftrapv -fsigned-* -funsigned-* -fshort-* -ffunction-sections "            \
    "-fdata-sections -fopenmp -fopenmp-simd -ffast-math -ffp-* -funroll-* -ftree-* -fvect* "       \
    "-falign-* -fdiagnostics-color* -fdiagnostics-show-* -fmessage-length=* -fmax-errors=* "       \
    "-fpermissive -frtti -ftemplate-* -fconstexpr-* -fms-extensions -fgnu89-inline -fbuiltin "     \
    "-ffreestanding -ftls-model=* -fexcess-precision=* -frounding-math -ffloat-store "             \
    "-ffile-prefix-map=* -fdebug-prefix-map=* -fmacro-prefix-map=*"
#define HARMFUL_AMONG_THOSE "-Wa,* -Wp,* -mllvm* -module* -mprofile*"
/* The preprocessed source shows all that these do to an object. */
#define SHOWN_BY_THE_TEXT                                                                          \
    "-I* -D* -U* -isystem* -iquote* -idirafter* -include -imacros -MD -MMD -MP -MF* -MT* -MQ* "    \
    "-Wp,-D* -Wp,-U* -L* -l* -Wl,*"

static const char *const STEERING_VARIABLES[] = {
    "COMPILER_PATH",       "GCC_EXEC_PREFIX",     "GCC_COMPARE_DEBUG", "CCC_OVERRIDE_OPTIONS",
    "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES", "LD_PRELOAD"};

bool cacheable_shows_in_text(const char *word)
{
    return word_fits(word, SHOWN_BY_THE_TEXT) &&
           !(str_starts(word, "-Wp,") && strchr(word + strlen("-Wp,"), ','));
}

bool cacheable_is_stream(const char *path)
{
    struct stat st;
    return word_fits(path, "- /dev/std* /dev/fd/* /proc/*") ||
           (stat(path, &st) == 0 && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode));
}

static bool is_harmless(struct arena *a, const struct argument *argument)
{
    const char *word = argument->words.at[0];
    if (str_eq(argument->option, "-x"))
        return word_fits(argument->value, "c c++ none");
    /* clang takes a precompiled header in the named one's place. */
    if (word_fits(word, "-include -imacros"))
        return !cacheable_is_stream(argument->value) &&
               !fs_exists(str_fmt(a, "%s.pch", argument->value)) &&
               !fs_exists(str_fmt(a, "%s.gch", argument->value));
    return cacheable_shows_in_text(word) || str_eq(word, "-Wa,--noexecstack") ||
           (word_fits(word, HARMLESS) && !word_fits(word, HARMFUL_AMONG_THOSE) &&
            !str_ends(word, "=native") && !word_names_this_cpu(word));
}

/* gcc reads a file `specs` in any folder of LIBRARY_PATH. */
static bool is_steered(struct arena *a)
{
    strs dirs = str_split(a, str_or(env_value("LIBRARY_PATH"), ""), ":");
    EACH (dir, dirs)
        if (fs_exists(path_join(a, *dir, "specs")))
            return true;
    for (size_t i = 0; i < COUNT(STEERING_VARIABLES); i++)
        if (env_value(STEERING_VARIABLES[i]))
            return true;
    return false;
}

bool cacheable_line(struct arena *a, const struct line *line)
{
    if (line->work != LINE_COMPILES || line->language == LANG_FORTRAN || line->sources.n != 1 ||
        cacheable_is_stream(line->sources.at[0]) || str_ends(line->sources.at[0], ".i") ||
        str_ends(line->sources.at[0], ".ii"))
        return false;
    EACH (argument, line->arguments)
        if (argument->words.at[0] != line->sources.at[0] && !is_harmless(a, argument))
            return false;
    return !is_steered(a);
}

/* gcc's pragmas for the target and for optimising set macros, but not while it only preprocesses.
 * The host's headers take them back at their ends. Other compilers expand macros in most pragmas,
 * and again not while they only preprocess. */
bool cacheable_pragma(struct arena *a, const char *line, bool is_gccs, bool is_hosts)
{
    strs words = str_split(a, line, " \t(");
    bool has_space = words.n > 2 && word_fits(words.at[1], "GCC clang");
    const char *name = words.n > 1 ? words.at[1 + has_space] : "once";
    if (is_gccs)
        return is_hosts || !word_fits(name, "target* optimize*");
    return word_fits(name, "once diagnostic visibility system_header poison message warning STDC");
}

static bool is_of_a_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$';
}

/* Past white space, and the lines that the preprocessor leaves for itself. */
static const char *next_token(const char *at)
{
    for (; isspace((unsigned char)*at); at++)
        if (at[0] == '\n' && at[1] == '#')
            at = strchrnul(at + 1, '\n') - 1;
    return at;
}

/* Past a name or a number, which may have C++'s separators, as in 1'000. */
static const char *after_word(const char *at)
{
    bool is_number = isdigit((unsigned char)*at);
    while (is_of_a_name(*at) || (is_number && *at == '\'' && is_of_a_name(at[1])))
        at++;
    return at;
}

/* `at` follows a backslash. */
static const char *read_escape(const char *at, struct buf *out)
{
    unsigned value = 0;
    if (*at == 'x' || *at == 'u' || *at == 'U') {
        size_t most = *at == 'x' ? SIZE_MAX : *at == 'u' ? 4 : 8;
        for (at++; most-- && isxdigit((unsigned char)*at); at++)
            value = value * 16 + (unsigned)(*at <= '9' ? *at - '0' : tolower(*at) - 'a' + 10);
    } else if (*at >= '0' && *at <= '7') {
        for (int digits = 0; digits < 3 && *at >= '0' && *at <= '7'; digits++)
            value = value * 8 + (unsigned)(*at++ - '0');
    } else if (*at) {
        value = strchr("abfnrtv", *at) ? ' ' : (unsigned char)*at;
        at++;
    }
    buf_char(out, (char)(value & 0xff ? value : ' '));
    return at;
}

static const char *read_quoted(const char *at, struct buf *out)
{
    char quote = *at++;
    while (*at && *at != quote && *at != '\n')
        if (*at == '\\')
            at = read_escape(at + 1, out);
        else
            buf_char(out, *at++);
    return at + (*at == quote);
}

static const char *read_raw(const char *at, struct buf *out)
{
    size_t length = strcspn(++at, "(");
    const char *closing = str_fmt(out->arena, ")%.*s\"", (int)length, at);
    const char *end = strstr(at + length, closing);
    if (!end)
        return at;
    buf_add_n(out, at + length + 1, (size_t)(end - at) - length - 1);
    return end + strlen(closing);
}

static bool word_is(const char *start, const char *end, const char *list)
{
    char word[sizeof "__volatile__"] = "";
    if ((size_t)(end - start) < sizeof word)
        memcpy(word, start, (size_t)(end - start));
    return *word && word_fits(word, list);
}

/* Reads the strings that stand side by side at `at`, if any, as the one that they make. */
static const char *read_strings(const char *at, struct buf *out)
{
    for (const char *quote; *(quote = after_word(at)) == '"';) {
        if (quote > at && !word_is(at, quote, "L u U u8 R LR uR UR u8R"))
            break;
        at = next_token(quote > at && quote[-1] == 'R' ? read_raw(quote, out)
                                                       : read_quoted(quote, out));
    }
    return at;
}

/* The assembler reads a file for two directives, which need its name in quotes. Its own macros can
 * put those together, and so can the operands and alternatives of a template. Any string may reach
 * it, as a section's name does. */
static bool may_read_a_file(const char *string, bool is_template)
{
    static const char *const directives[] = {".incbin", ".include", ".macro", ".irp", ".mri"};
    for (size_t i = 0; i < COUNT(directives); i++)
        if (strcasestr(string, directives[i]))
            return true;
    return is_template && strchr(string, '"') && strpbrk(string, "%{");
}

bool cacheable_text(struct arena *a, const char *text)
{
    /* The text shows neither a precompiled header, nor the columns and paths that these give. */
    static const char *const unseen[] = {"#pragma GCC pch_preprocess", "__builtin_FILE",
                                         "__builtin_COLUMN", "__builtin_source_location"};
    for (size_t i = 0; i < COUNT(unseen); i++)
        if (strstr(text, unseen[i]))
            return false;
    struct buf string = {.arena = a};
    bool is_in_asm = false, wants_template = false;
    for (const char *at = next_token(text), *end; *at; at = next_token(end)) {
        string.n = 0;
        if ((end = read_strings(at, &string)) > at) {
            if (may_read_a_file(buf_text(&string), wants_template))
                return false;
            is_in_asm = wants_template = false;
        } else if (wants_template) {
            return false; /* C++ can work one out */
        } else if ((end = after_word(at)) > at) {
            is_in_asm |= word_is(at, end, "asm __asm __asm__");
        } else {
            end = *at == '\'' ? read_quoted(at, &string) : at + 1;
            wants_template = is_in_asm && *at == '(';
            is_in_asm = false;
        }
    }
    return true;
}
