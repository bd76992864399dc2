/* Commands and options. Parsing, help, man pages and completion all come from these tables. */
#ifndef HPCPKG_CLI_COMMAND_H
#define HPCPKG_CLI_COMMAND_H

#include "util/diag.h"

enum option_id {
    OPT_ROOT,
    OPT_CONFIG,
    OPT_OFFLINE,
    OPT_HELP,
    OPT_VERSION,
    OPT_JSON,
    OPT_CSV,
    OPT_FILE,
    OPT_LOCKED,
    OPT_SELECT,
    OPT_STACK,
    OPT_UPDATE,
    OPT_FRESH,
    OPT_JOBS,
    OPT_DRY_RUN,
    OPT_KEEP_GOING,
    OPT_TEST,
    OPT_PREFIX,
    OPT_TESTS,
    OPT_RESUME,
    OPT_SOURCE,
    OPT_VERBOSE,
    OPT_KEEP_STAGE,
    OPT_UNTIL,
    OPT_ONLY,
    OPT_FOLLOW,
    OPT_REBUILD,
    OPT_NO_SANDBOX,
    OPT_CACHE_ONLY,
    OPT_NO_CACHE,
    OPT_KEY,
    OPT_JUNIT,
    OPT_SUMMARY,
    OPT_LOGS,
    OPT_MATCH,
    OPT_HOSTS,
    OPT_SLURM,
    OPT_ACCOUNT,
    OPT_PARTITION,
    OPT_TIME,
    OPT_JOB,
    OPT_YES,
    OPT_DEPENDENTS,
    OPT_ALL,
    OPT_CHECK,
    OPT_RELINK,
    OPT_REPLACED,
    OPT_ASKED,
    OPT_DEPENDENCY,
    OPT_REMOVE,
    OPT_ADD,
    OPT_OCI,
    OPT_BASE,
    OPT_SPACK,
    OPT_EASYBUILD,
    OPT_DOWNLOADS,
    OPT_DOT,
    OPT_SYSFS,
    OPT_SHELL,
    OPT_MARKDOWN,
    OPT_MAN,
    OPT_COUNT
};

_Static_assert(OPT_COUNT <= 64, "a command has a bit for each option");
#define OPT(name) (1ULL << OPT_##name)
#define GLOBAL_OPTIONS (OPT(ROOT) | OPT(CONFIG) | OPT(OFFLINE) | OPT(HELP) | OPT(VERSION))
#define STACK_OPTIONS (OPT(FILE) | OPT(LOCKED))

struct option_info {
    const char *name;
    char letter;
    const char *value; /* what it takes, or NULL */
    const char *help;
};

extern const struct option_info OPTIONS[OPT_COUNT];

struct session;

/* What has to be opened before a command runs. Each includes those before it. */
enum command_needs {
    NEEDS_NOTHING,
    NEEDS_RECIPES,
    NEEDS_TO_READ_STORE, /* which may then be another kind of machine's */
    NEEDS_STORE
};

struct command {
    const char *name; /* one word or two */
    const char *arguments, *summary, *details;
    const char *examples; /* a line each, without the program's name */
    unsigned long long options;
    size_t least, most;  /* arguments; 0 for `most` is any number */
    size_t before_specs; /* arguments that are not specs */
    bool takes_command;  /* what follows `--` is a command to run */
    bool of_installs;    /* its specs name installs, which completion then offers */
    bool of_host_copies; /* or else those copies of the host's that can have modules */
    enum command_needs needs;
    bool (*run)(struct session *s);
};

struct command_group {
    const char *title;
    const struct command *commands[16]; /* NULL-terminated */
};

/* Every command, in the order of the help. A group with no title ends it. */
extern const struct command_group COMMAND_GROUPS[];

typedef VEC(const struct command *) commands;
commands command_list(struct arena *a);

struct invocation {
    const struct command *command;  /* NULL if there was none */
    const char *options[OPT_COUNT]; /* NULL if not given; empty for one that takes no value */
    strs argv;                      /* all that followed the program's name */
    strs words;
    strs command_words;
};

bool command_line_parse(struct arena *a, strs argv, struct invocation *out, struct diag *d);
/* The command whose name the words start with. */
bool command_find(struct arena *a, strs words, const struct command **out, struct diag *d);

extern const struct command CMD_ADVISORIES, CMD_ADVISORIES_IMPORT;
extern const struct command CMD_SPEC, CMD_WHY, CMD_GRAPH, CMD_LIST, CMD_INFO, CMD_FIND,
    CMD_LOCATION, CMD_LOG, CMD_FETCH, CMD_MIRROR_CREATE, CMD_MIRROR_ADD, CMD_INSTALL, CMD_UNINSTALL,
    CMD_MODULE_NAME, CMD_MODULE_REFRESH, CMD_TEST, CMD_CHECK, CMD_VERIFY, CMD_GC, CMD_CLEAN,
    CMD_REINDEX, CMD_DOCTOR, CMD_EXTERNAL_FIND, CMD_CREATE, CMD_CHECKSUM, CMD_BUILD_ENV, CMD_LINT,
    CMD_HELP, CMD_ENV, CMD_RUN, CMD_CONFIG, CMD_COMPLETE, CMD_LOCK, CMD_DIFF, CMD_SBOM,
    CMD_CACHE_KEYGEN, CMD_CACHE_PUSH, CMD_CACHE_LIST, CMD_CACHE_PRUNE, CMD_OUTDATED, CMD_UPGRADE,
    CMD_ROLLBACK, CMD_MARK, CMD_VIEW, CMD_EXPORT, CMD_IMPORT_SPACK, CMD_HISTORY, CMD_STACK_LIST,
    CMD_STACK_DEFAULT;

/* If the words start with a command of Spack, of another package manager or of `module`, replaces
 * the error's hints with what to use here. */
void hint_for_foreign_command(strs words, struct diag *d);

#endif
