/* The one parser of a compiler's command line. The shims steer a build by it, and the audit reads
 * their notes with it. */
#ifndef HPCPKG_SHIM_LINE_H
#define HPCPKG_SHIM_LINE_H

#include "recipe/detect.h"

/* An option with its value, or an input. */
struct argument {
    const char *option; /* such as "-I", if the parser knows that it has a value; else NULL */
    const char *value;  /* or the whole word */
    strs words;         /* as it was written: one word, or two */
};
typedef VEC(struct argument) arguments;

enum line_work { LINE_LINKS, LINE_COMPILES, LINE_READS };

struct line {
    arguments arguments;
    enum line_work work;
    bool has_files;         /* else it only asks the compiler something */
    strs sources;           /* in C, C++ or Fortran; "-" is the standard input */
    bool is_assembly;       /* it has that, and no other source */
    enum language language; /* of the last source, or else the driver's */
    const char *cpu;        /* the last word that names one, as -march=znver3 does */
    strs extensions;        /* such as -mavx2 */
};

/* `words` lack the program's name. `driver` is the language that the program is for. */
struct line line_parse(struct arena *a, strs words, enum language driver);
/* Cuts any program's words up. `options` are those that have a value, with spaces between them. The
 * value of one that ends in `*` may also follow within the same word. */
arguments arguments_parse(struct arena *a, strs words, const char *options);
strs arguments_words(struct arena *a, arguments list);
/* With each @FILE replaced by the words in that file. */
strs words_expanded(struct arena *a, strs words);
/* Whether `wanted` stand one after another among `words`. */
bool words_contain(strs words, strs wanted);

/* The language in which a driver for `driver` compiles the file; LANG_COUNT if it is no source. */
enum language source_language(const char *path, enum language driver);
/* Whether a compiler reads it: a source in any language, or a header. */
bool path_is_code(const char *path);
/* The language that a driver is for, by its name. */
enum language driver_language(const char *path);
/* Whether it is one of the list's, which has spaces between them. A last `*` stands for any rest.
 */
bool word_fits(const char *word, const char *list);
bool word_names_cpu(const char *word);
/* As -march=native does. */
bool word_names_this_cpu(const char *word);

#endif
