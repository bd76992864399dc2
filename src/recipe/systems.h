/* The build systems, as data. */
#ifndef HPCPKG_RECIPE_SYSTEMS_H
#define HPCPKG_RECIPE_SYSTEMS_H

#include "spec/spec.h"

/* What a draft has for its system, if `create` could not tell. It does not load. */
#define UNKNOWN_SYSTEM "unknown"
/* The file name of build/scripts/python.py, in a stage and in the folder where checks run. */
#define PYTHON_SCRIPT "hpcpkg-python.py"

enum phase {
    PHASE_BOOTSTRAP,
    PHASE_CONFIGURE,
    PHASE_BUILD,
    PHASE_TEST,
    PHASE_INSTALL,
    PHASE_COUNT
};
extern const char *const PHASE_NAMES[];

/* Who chooses an optimisation level, unless the spec does. */
enum optimiser {
    OPTIMISES_ITSELF,
    OPTIMISES_WITHOUT_FLAGS, /* only as long as CFLAGS and the like are unset */
    OPTIMISES_NEVER,
};

/* A package that a build system runs. Each recipe of that system depends on it. */
struct system_tool {
    const char *name;
    unsigned types; /* of the dependency */
};
enum { MOST_SYSTEM_TOOLS = 3 };

/* Where a system notes that a test program has died of an unknown instruction, and how a recipe
 * gives the answer instead. */
struct probe_log {
    const char *file, *sign, *answer;
};

/* Words end with NULL. {args}, {make_args} and {needed_args} stand for any number of words.
 * Within a word, {prefix}, {source}, {stage}, {configure}, {interpreter}, {prefixes}, {rpaths},
 * {language} and {libraries} are replaced; build/plan.c has their values. */
struct build_system {
    const char *name;
    struct system_tool tools[MOST_SYSTEM_TOOLS];
    const char *const *commands[PHASE_COUNT]; /* NULL where it does nothing */
    /* The {needed_args}. For each language: if the spec has a -O for it, and if it has ldlibs.
     * Once: if the prefix is under /opt. */
    const char *const *if_optimised, *const *if_libraries, *const *if_under_opt;
    /* For a language's own packages: the variable and the folder by which its interpreter, the
     * first of the tools, finds them. */
    const char *search_variable, *search_folder;
    /* A check that fails unless the install's modules load, or those whose names follow. */
    const char *const *import_check;
    struct probe_log probes;
    enum optimiser optimiser;
    bool makes_wheel; /* see build/python.h */
    bool out_of_tree;
    bool ignores_cppflags;
    bool publishes_cc;  /* it passes CPPFLAGS and LDFLAGS on, and programs often print its $CC */
    bool typed_options; /* -Dx=true for `define`, and -Dx=enabled for `with` and `enable` */
};

/* A recipe's `build.system` is a place in this. The first is for a recipe that cannot be built. */
extern const struct build_system BUILD_SYSTEMS[];
extern const size_t BUILD_SYSTEM_COUNT;
/* The names that a recipe may give, with spaces between. */
const char *build_system_names(struct arena *a);
strs build_system_search_variables(struct arena *a);
/* Whether the recipe's steps are all there is. They then get its `args`. */
bool build_system_is_bare(const struct build_system *system);

#endif
