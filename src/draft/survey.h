/* What is learnt of a source, and what the readers of its files share. */
#ifndef HPCPKG_DRAFT_SURVEY_H
#define HPCPKG_DRAFT_SURVEY_H

#include "recipe/repos.h"
#include "util/pattern.h"
#include "util/tree.h"

#define SP "[[:space:]]*"

/* What a build does about something that it looks for, with its options at their defaults. */
enum demand { DEMAND_NONE, DEMAND_OPTIONAL, DEMAND_REQUIRED };

enum need_kind {
    NEED_ANY,      /* a library or a program */
    NEED_TO_BUILD, /* a package of the same interpreter, as is the next */
    NEED_TO_RUN,
};

struct need {
    const char *name;     /* as the source has it */
    const char *versions; /* what would follow `@`, or NULL */
    enum demand demand;
    enum need_kind kind;
};

/* A switch of the build's that could be a variant. */
struct option_found {
    const char *kind; /* define, enable or with */
    const char *name, *description;
    const char *usual; /* "on", "off", or NULL if that is not known */
};

struct survey {
    struct arena *arena;
    const char *top;    /* the source's real path */
    tree_entries files; /* all below it */
    const char *dir;    /* of the build, under the top; "" for the top itself */
    unsigned reads;
    strs entered; /* the files that are being followed */

    const char *name, *version, *summary, *homepage;
    strs licenses;
    unsigned languages; /* a bit for each */
    const char *system; /* NULL if it cannot tell */
    bool bootstrap;
    strs args, imports;
    strs folders; /* under the prefix, that the install needs and does not make */
    strs check;   /* a command */
    strs notes;   /* for the `build` section; with no system, why */
    VEC(struct need) needs;
    VEC(struct option_found) options;
};

/* Paths start from the build's folder, or with a leading `/` from the top. */
bool survey_has(struct survey *s, const char *path);
/* Without a byte-order mark or carriage returns. "" if it is absent, huge or outside the source. */
const char *survey_read(struct survey *s, const char *path);
/* As survey_read, for a file that names others: "" too if it is reached from itself. Call
 * survey_leave once those are read. */
const char *survey_enter(struct survey *s, const char *path);
void survey_leave(struct survey *s);
/* The files in the whole source whose paths match, from the top and with a leading `/`, the least
 * deep first. Those in folders of tests, examples or documents are left out. */
strs survey_files(struct survey *s, const char *pattern);
/* Whether a folder's or an option's name says that it is for tests, examples or documents. */
bool survey_is_extra(struct arena *a, const char *name);
/* By the endings of its files. Beside C, another counts only if `build`, the text of a build file,
 * has a sign of it, or is NULL. */
unsigned survey_languages(struct survey *s, const char *build);
/* The bit for a build system's word such as `CXX` or `cpp`; 0 for any other. */
unsigned survey_language(const char *word);
/* Keeps the first value that is plain text, and not empty or one that a build has to work out. */
void survey_learn(struct survey *s, const char **field, const char *value);
void survey_learn_license(struct survey *s, const char *value);
void survey_need(struct survey *s, const char *name, enum demand demand);
void survey_option(struct survey *s, struct option_found option);

/* Each fills in what the files of one build system say. */
void read_autotools(struct survey *s);
void read_cmake(struct survey *s);
void read_make(struct survey *s);
void read_meson(struct survey *s);
void read_perl(struct survey *s);
void read_python(struct survey *s);
/* Whether the Makefile, with what it includes, has a rule `install`. */
bool make_installs(struct survey *s);
/* Fills what is still empty of the summary, homepage and licences from the files for people. */
void read_about(struct survey *s);

/* The lines of the recipe's `depends`. What is required and has no recipe is warned of. */
const char *depends_text(struct survey *s, struct repos *repos, const char *own_name,
                         struct diag *d);

#endif
