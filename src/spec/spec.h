/* Specs: the syntax of requests, conditions and queries, such as `ucx@1.18+verbs ^rdma-core`. */
#ifndef HPCPKG_SPEC_SPEC_H
#define HPCPKG_SPEC_SPEC_H

#include "spec/version.h"

/* SPEC_MAX_PARTS limits one package's versions, settings, values or dependencies. */
enum { SPEC_MAX_LENGTH = 64 * 1024, SPEC_MAX_PARTS = 1000 };

/* No recipe or spec names DEP_COMPILER. It leads to a compiler in the store, whose libraries the
 * install needs at run time. */
enum dep_type { DEP_BUILD = 1, DEP_LINK = 2, DEP_RUN = 4, DEP_TEST = 8, DEP_COMPILER = 16 };
enum { DEP_RUNTIME = DEP_LINK | DEP_RUN | DEP_COMPILER, DEP_ANY = 31 };
#define DEP_TYPE_NAMES "build link run test"

enum truth { TRUTH_NONE, TRUTH_OFF, TRUTH_ON };

/* `+key`, `~key` or `key=value`. Compiler flags and `target=` are settings too. */
struct setting {
    const char *key;
    enum truth truth; /* also set by key=true and key=false */
    const char *text; /* the value as written; NULL for `+key` and `~key` */
    strs values;      /* `text` split at commas and sorted, or split into words for flags */
    bool propagate;
    bool implied; /* by an alias that `replaces` it: a request means it, and a query does not */
};

/* What a spec says about one package or virtual. */
struct term {
    const char *name; /* NULL in `+verbs` or `/abc123` */
    const char *repo; /* the `builtin` of `builtin.ucx` */
    bool caret;
    version_set versions;
    VEC(struct setting) settings;
    const char *compiler;
    version_set compiler_versions;
    const char *compiler_hash; /* of a compiler in the store; the text for it is `^NAME/HASH` */
    const char *fortran;       /* from `%fortran=gcc` */
    version_set fortran_versions;
    const char *hash;
    strs virtuals;      /* from `^[virtuals=mpi]` */
    unsigned dep_types; /* from `^[deptypes=build]` */
};

/* Terms in the order written. Each one without a caret starts a new root. */
struct spec {
    VEC(struct term) terms;
};

bool spec_parse(struct arena *a, const char *text, struct spec *out, struct diag *d);
/* Joins command-line words, restoring the quotes that the shell took off a value. */
const char *spec_join_words(struct arena *a, strs words);

/* The text can be pasted into a shell, and parses back to the same spec. */
const char *spec_text(struct arena *a, const struct spec *spec);
const char *term_text(struct arena *a, const struct term *term);
/* `+key`, `~key` or `key=value`. */
const char *setting_text(struct arena *a, const struct setting *setting);
/* A value quoted as the parser needs it. */
const char *spec_quote(struct arena *a, const char *value);

bool spec_is_name(const char *text);
bool spec_is_flag_key(const char *key);
/* The keys for compiler flags, NULL-terminated. */
extern const char *const SPEC_FLAG_KEYS[];

const struct setting *term_setting(const struct term *term, const char *key);
static inline bool term_names_compiler(const struct term *term)
{
    return term->compiler || term->fortran;
}
/* Gives `to` what `from` says about compilers. */
void term_take_compilers(struct term *to, const struct term *from);
/* Whether the term names a package and says nothing more. */
bool term_is_bare(const struct term *term);
/* The term cut into terms that say one thing each: the name alone first, then its versions, each
 * setting, its compiler and its hash. */
struct spec term_split(struct arena *a, const struct term *term);

strs dep_type_names(struct arena *a, unsigned types);
/* 0 if `name` is no dependency type. */
unsigned dep_type_from_name(const char *name);

typedef VEC(struct spec) spec_list;

/* Each root, with the `^` terms that follow it. */
spec_list spec_roots(struct arena *a, const struct spec *spec);

#endif
