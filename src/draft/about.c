/* The summary, homepage and licence of a source whose build does not state them. */
#include "draft/survey.h"

enum { MOST_LICENSE_FILES = 12, TITLE_BYTES = 400, LICENSE_BYTES = 32 << 10 };

/* The first that fits counts. GNU's texts name one another, so only their titles tell them apart.
 */
static const struct {
    const char *id, *phrase;
    bool in_title;
} LICENSES[] = {
    {"LGPL-3.0", "gnu lesser general public license version 3", true},
    {"LGPL-2.1", "gnu lesser general public license version 2.1", true},
    {"LGPL-2.0", "gnu library general public license version 2", true},
    {"AGPL-3.0", "gnu affero general public license version 3", true},
    {"GPL-3.0", "gnu general public license version 3", true},
    {"GPL-2.0", "gnu general public license version 2", true},
    {"PSF-2.0", "python software foundation license version 2", false},
    {"MPL-2.0", "mozilla public license,? (version|v.) 2.0", false},
    {"Apache-2.0", "apache license,? version 2.0", false},
    {"BSL-1.0", "boost software license - version 1.0", false},
    {"MIT", "permission is hereby granted, free of charge, to any person obtaining a copy", false},
    {"BSD-4-Clause", "source and binary forms.*all advertising materials", false},
    {"BSD-3-Clause", "source and binary forms.*in binary form must.*endorse or promote", false},
    {"BSD-2-Clause", "in binary form must[^.]*\\. this software is provided", false},
    {"ISC", "with or without fee is hereby granted, provided that", false},
    {"0BSD", "with or without fee is hereby granted\\.", false},
    {"Zlib", "altered source versions must be plainly marked as such.*may not be removed", false},
    {"Unlicense", "free and unencumbered software released into the public domain", false},
};

static void read_license(struct survey *s, const char *text)
{
    struct arena *a = s->arena;
    text = str_ndup(a, text, strnlen(text, LICENSE_BYTES));
    const char *words = str_lower(a, strs_join(a, str_split(a, text, " \t\n*#"), " "));
    const char *title = str_ndup(a, words, strnlen(words, TITLE_BYTES));
    for (size_t i = 0; i < COUNT(LICENSES); i++)
        if (pattern_find(a, LICENSES[i].phrase, LICENSES[i].in_title ? title : words)) {
            survey_learn_license(s, LICENSES[i].id);
            return;
        }
}

/* The first sentence that says what something is, without its markup. */
static const char *first_sentence(struct arena *a, const char *text)
{
    static const char *const markup[][2] = {{"^ *([#=<|!:>+-]|\\[!|\\.\\. ).*", ""},
                                            {"\\[([^]]*)\\]\\([^)]*\\)", "\\1"},
                                            {" <http[^>]*>`_+|[*`]", ""},
                                            {"([^\n])\n", "\\1 "}};
    text = str_ndup(a, text, strnlen(text, 4096));
    for (size_t i = 0; i < COUNT(markup); i++)
        text = str_or(pattern_replace(a, markup[i][0], markup[i][1], text), text);
    strs paragraphs = pattern_lines(a, "^[^.]* (is an?|provides|implements) ", text);
    const char *end = paragraphs.n ? strstr(paragraphs.at[0], ". ") : NULL;
    return end ? str_ndup(a, paragraphs.at[0], (size_t)(end - paragraphs.at[0])) : NULL;
}

void read_about(struct survey *s)
{
    struct arena *a = s->arena;
    strs packaging = survey_files(s, "^(/[^/]+){1,2}\\.(pc|spec)(\\.in|\\.cmake(in)?)?$");
    for (size_t i = 0; i < packaging.n && i < 2; i++) {
        const char *text = survey_read(s, packaging.at[i]);
        survey_learn(s, &s->summary, pattern_find(a, "^Summary: *(.*)", text));
        survey_learn(s, &s->summary, pattern_find(a, "^Description: *(.*)", text));
        survey_learn(s, &s->homepage, pattern_find(a, "^U[Rr][Ll]: *(http.*)", text));
    }
    strs readmes = survey_files(s, "^/(README|Read[Mm]e|readme)(\\.md|\\.rst|\\.txt)?$");
    if (readmes.n)
        survey_learn(s, &s->summary, first_sentence(a, survey_read(s, readmes.at[0])));
    strs files =
        s->licenses.n
            ? (strs){0}
            : survey_files(s, "^/(LICEN[CS]E|[Ll]icen[cs]e|COPYING|COPYRIGHT|Copyright)[^/]*$");
    for (size_t i = 0; i < files.n && i < MOST_LICENSE_FILES; i++)
        read_license(s, survey_read(s, files.at[i]));
}
