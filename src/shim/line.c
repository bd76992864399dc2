#include "shim/line.h"

#include "util/fs.h"

#include <ctype.h>

#define OPTIONS_WITH_VALUES                                                                        \
    "-I* -L* -D* -U* -J* -l* -x* -isystem* -iquote* -idirafter* -MF* -MT* -MQ* -o -include "       \
    "-imacros -isysroot -target -mllvm --param -Xclang -Xlinker -Xassembler -Xpreprocessor"
#define READING "-E -M -MM -fsyntax-only"
#define COMPILING "-c -S -r"
#define THIS_CPU "-march=native -mcpu=native -xHost -tp=native -tp=host"
#define CPUS "-march=* -mcpu=* -tp=*"
#define EXTENSIONS                                                                                 \
    "-mavx* -msse3* -msse4* -mssse3 -mfma* -mbmi* -mf16c -mpopcnt -mlzcnt -maes -mpclmul -msha "   \
    "-mamx*"

/* The length of the first item that fits the word, without its `*`; or 0. */
static size_t fitting(const char *word, const char *list)
{
    for (const char *item = list; *item;) {
        size_t length = strcspn(item, " "), fixed = length - (item[length - 1] == '*');
        if (!strncmp(word, item, fixed) && (fixed < length || !word[fixed]))
            return fixed;
        item += length + (item[length] == ' ');
    }
    return 0;
}

bool word_fits(const char *word, const char *list)
{
    return fitting(word, list);
}

arguments arguments_parse(struct arena *a, strs words, const char *options)
{
    arguments list = {0};
    for (size_t i = 0; i < words.n; i++) {
        const char *word = words.at[i];
        size_t length = *word == '-' ? fitting(word, options) : 0;
        bool is_pair = length && !word[length] && i + 1 < words.n;
        PUSH(a, list,
             {length ? str_ndup(a, word, length) : NULL,
              is_pair ? words.at[i + 1] : word + length,
              {.at = words.at + i, .n = 1U + is_pair}});
        i += is_pair;
    }
    return list;
}

strs arguments_words(struct arena *a, arguments list)
{
    strs words = {0};
    EACH (argument, list)
        strs_extend(a, &words, argument->words);
    return words;
}

/* As gcc and ld read a response file: quotes group, and a backslash escapes anywhere. */
static strs response_words(struct arena *a, const char *text)
{
    strs words = {0};
    for (const char *at = text; *(at += strspn(at, " \t\r\n"));) {
        struct buf word = {.arena = a};
        for (char quote = 0; *at && (quote || !isspace((unsigned char)*at)); at++) {
            if (*at == '\\' && at[1])
                buf_char(&word, *++at);
            else if (quote ? *at == quote : *at == '"' || *at == '\'')
                quote = (char)(quote ? 0 : *at);
            else
                buf_char(&word, *at);
        }
        at += isspace((unsigned char)*at) != 0;
        PUSH(a, words, buf_text(&word));
    }
    return words;
}

static void expand(struct arena *a, strs words, unsigned depth, strs *out)
{
    enum { DEEPEST = 8, LARGEST = 1 << 28 };
    EACH (word, words) {
        struct buf text = {.arena = a};
        if (**word == '@' && depth < DEEPEST &&
            fs_read(*word + 1, LARGEST, &text, &(struct diag){.arena = a}))
            expand(a, response_words(a, buf_text(&text)), depth + 1, out);
        else
            PUSH(a, *out, *word);
    }
}

strs words_expanded(struct arena *a, strs words)
{
    strs all = {0};
    expand(a, words, 0, &all);
    return all;
}

bool words_contain(strs words, strs wanted)
{
    for (size_t start = 0; start + wanted.n <= words.n; start++) {
        size_t same = 0;
        while (same < wanted.n && str_eq(words.at[start + same], wanted.at[same]))
            same++;
        if (same == wanted.n)
            return true;
    }
    return false;
}

static bool has_ending(const char *path, const char *endings)
{
    const char *dot = strrchr(path, '.');
    return dot && fitting(dot + 1, endings);
}

enum language source_language(const char *path, enum language driver)
{
    if (has_ending(path, "c i"))
        return driver == LANG_CXX ? LANG_CXX : LANG_C;
    if (has_ending(path, "cc cpp cxx C c++ ii"))
        return LANG_CXX;
    return has_ending(path, "f F f77 F77 f90 F90 f95 F95 f03 F03 f08 F08 f18 F18 for FOR fpp FPP")
               ? LANG_FORTRAN
               : LANG_COUNT;
}

bool path_is_code(const char *path)
{
    return source_language(path, LANG_C) != LANG_COUNT ||
           has_ending(path,
                      "h H hh hpp hxx h++ inc inl ipp tcc tpp icc txx def fh s S asm cu cuh hip "
                      "y yy l ll pyx pxd pxi xs rs go");
}

enum language driver_language(const char *path)
{
    const char *name = path_base(path);
    return strstr(name, "++") ? LANG_CXX : strstr(name, "fortran") ? LANG_FORTRAN : LANG_C;
}

bool word_names_this_cpu(const char *word)
{
    return fitting(word, THIS_CPU);
}

/* Intel's compilers have -xCORE-AVX2, beside the -xc that all have. */
bool word_names_cpu(const char *word)
{
    return fitting(word, CPUS) || (str_starts(word, "-x") && isupper((unsigned char)word[2]));
}

/* What an -x says of the files after it; LANG_COUNT if their names decide. */
static enum language stated_language(const char *name)
{
    return fitting(name, "c c-header")       ? LANG_C
           : fitting(name, "c++ c++-header") ? LANG_CXX
           : fitting(name, "f77* f95*")      ? LANG_FORTRAN
                                             : LANG_COUNT;
}

static void add_input(struct arena *a, struct line *line, const char *path, const char *stated,
                      enum language driver)
{
    enum language language = stated_language(stated);
    language = language == LANG_COUNT ? source_language(path, driver) : language;
    line->has_files = true;
    if (str_ends(stated, "-header") || (language == LANG_COUNT && has_ending(path, "h hh hpp"))) {
        line->work = line->work == LINE_LINKS ? LINE_COMPILES : line->work;
    } else if (str_starts(stated, "assembler") ? !strstr(stated, "cpp") : has_ending(path, "s")) {
        line->is_assembly = !line->sources.n;
    } else if (language != LANG_COUNT || str_eq(path, "-")) {
        PUSH(a, line->sources, path);
        line->is_assembly = false;
    }
    line->language = language == LANG_COUNT ? line->language : language;
}

struct line line_parse(struct arena *a, strs words, enum language driver)
{
    struct line line = {.arguments = arguments_parse(a, words, OPTIONS_WITH_VALUES),
                        .language = driver};
    const char *stated = "";
    EACH (argument, line.arguments) {
        const char *word = argument->words.at[0];
        if (*word != '-' || !word[1])
            add_input(a, &line, word, stated, driver);
        else if (word_names_cpu(word))
            line.cpu = word;
        else if (str_eq(argument->option, "-x"))
            stated = argument->value;
        else if (str_eq(argument->option, "-o"))
            line.has_files = true;
        else if (fitting(word, EXTENSIONS))
            PUSH(a, line.extensions, word);
        else if (fitting(word, READING))
            line.work = LINE_READS;
        else if (fitting(word, COMPILING) && line.work == LINE_LINKS)
            line.work = LINE_COMPILES;
    }
    return line;
}
