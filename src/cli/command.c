/* The tables, and reading a command line against them. */
#include "cli/command.h"

#include <ctype.h>

const struct option_info OPTIONS[OPT_COUNT] = {
    [OPT_ROOT] = {"root", 0, "DIR", "the store; else $HPCPKG_ROOT or ~/.local/share/hpcpkg"},
    [OPT_CONFIG] = {"config", 0, "FILE", "read this configuration last"},
    [OPT_OFFLINE] = {"offline", 0, NULL, "use no network, and only versions that are at hand"},
    [OPT_HELP] = {"help", 'h', NULL, "show help"},
    [OPT_VERSION] = {"version", 0, NULL, "show the version of hpcpkg"},
    [OPT_JSON] = {"json", 0, NULL, "print the result as JSON"},
    [OPT_CSV] = {"csv", 0, NULL, "print the result for a spreadsheet"},
    [OPT_FILE] = {"file", 'f', "FILE", "take the specs and configuration of this stack file"},
    [OPT_LOCKED] = {"locked", 0, NULL, "use exactly what the stack's lock has, or refuse"},
    [OPT_SELECT] = {"select", 0, "SPEC", "take only the stack file's roots that fit"},
    [OPT_STACK] = {"stack", 0, "NAME", "take this stack as the root has it, with no file"},
    [OPT_UPDATE] = {"update", 0, "NAMES", "resolve these packages anew, as in a,b; or all"},
    [OPT_FRESH] = {"fresh", 0, NULL, "resolve as if nothing were installed"},
    [OPT_JOBS] = {"jobs", 'j', "N", "run N jobs in all; the default is one for each CPU"},
    [OPT_DRY_RUN] = {"dry-run", 0, NULL, "print the plan, and change nothing"},
    [OPT_KEEP_GOING] = {"keep-going", 0, NULL, "after a failure, go on with what does not need it"},
    [OPT_TEST] = {"test", 0, NULL, "run the own test suites of the packages named"},
    [OPT_PREFIX] = {"prefix", 0, "DIR", "the folder that holds the copy"},
    [OPT_TESTS] = {"tests", 0, NULL, "also run the recipe's tests"},
    [OPT_RESUME] = {"resume", 0, NULL, "take a failed build up again at the phase that failed"},
    [OPT_SOURCE] = {"source", 0, "NAME=DIR", "build this package from a working tree"},
    [OPT_VERBOSE] = {"verbose", 0, NULL, "print the builds' output as it comes"},
    [OPT_KEEP_STAGE] = {"keep-stage", 0, NULL, "keep the build folders"},
    [OPT_UNTIL] = {"until", 0, "PHASE", "stop the packages named after this phase, uninstalled"},
    [OPT_ONLY] = {"only", 0, "dependencies", "install what the packages need, and not themselves"},
    [OPT_FOLLOW] = {"follow", 0, NULL, "go on printing until the build ends"},
    [OPT_REBUILD] = {"rebuild", 0, NULL,
                     "build it again beside the install, and compare the files"},
    [OPT_NO_SANDBOX] = {"no-sandbox", 0, NULL, "let builds write anywhere and use the network"},
    [OPT_CACHE_ONLY] = {"cache-only", 0, NULL, "restore from binary caches, and build nothing"},
    [OPT_NO_CACHE] = {"no-cache", 0, NULL, "use no binary cache"},
    [OPT_KEY] = {"key", 0, "KEY", "the key of the cache's index; private, to change it"},
    [OPT_JUNIT] = {"junit", 0, "FILE", "write the results as JUnit XML"},
    [OPT_SUMMARY] = {"summary", 0, "FILE", "write the results as JSON, even after a failure"},
    [OPT_LOGS] = {"logs", 0, "DIR", "copy the logs into this folder"},
    [OPT_MATCH] = {"match", 0, "REGEX", "run only the tests whose names match"},
    [OPT_HOSTS] = {"hosts", 0, "A,B", "also run the tests that need two nodes, on these, by ssh"},
    [OPT_SLURM] = {"slurm", 0, NULL, "do the work in Slurm jobs"},
    [OPT_ACCOUNT] = {"account", 0, "NAME", "the account of the Slurm jobs"},
    [OPT_PARTITION] = {"partition", 0, "NAME", "their partition"},
    [OPT_TIME] = {"time", 0, "LIMIT", "the time limit of each, as sbatch takes it"},
    [OPT_JOB] = {"job", 0, "FILE", "do the work of one such job; --slurm passes it"},
    [OPT_YES] = {"yes", 'y', NULL, "do not ask first"},
    [OPT_DEPENDENTS] = {"dependents", 0, NULL, "also remove the installs that need it"},
    [OPT_ALL] = {"all", 0, NULL, "take every install that matches"},
    [OPT_CHECK] = {"check", 0, NULL,
                   "exit with 1 if an install has an advisory or no longer works"},
    [OPT_RELINK] = {"relink", 0, NULL,
                    "copy the old binaries where only the code of shared libraries has changed"},
    [OPT_REPLACED] = {"replaced", 0, NULL, "also remove what upgrades have replaced"},
    [OPT_ASKED] = {"asked", 0, NULL, "keep it for its own sake"},
    [OPT_DEPENDENCY] = {"dependency", 0, NULL, "keep it only while something needs it"},
    [OPT_REMOVE] = {"remove", 0, NULL, "remove the view, and have the root forget it"},
    [OPT_ADD] = {"add", 0, NULL, "write the version into the site's repository"},
    [OPT_OCI] = {"oci", 0, "FILE", "write an OCI image archive"},
    [OPT_BASE] = {"base", 0, "IMAGE", "put the installs on top of this OCI image"},
    [OPT_SPACK] = {"spack", 0, NULL, "print a packages.yaml that declares them as externals"},
    [OPT_EASYBUILD] = {"easybuild", 0, NULL, "print a file for --external-modules-metadata"},
    [OPT_DOWNLOADS] = {"downloads", 0, NULL, "empty the download cache too"},
    [OPT_DOT] = {"dot", 0, NULL, "print Graphviz DOT"},
    [OPT_SYSFS] = {"sysfs", 0, "DIR", "look at this copy of /sys, such as a compute node's"},
    [OPT_SHELL] = {"shell", 0, "SHELL", "write code for sh, csh or fish"},
    [OPT_MARKDOWN] = {"markdown", 0, NULL, "print the whole reference as Markdown"},
    [OPT_MAN] = {"man", 0, "DIR", "write the man pages into this folder"},
};

const struct command_group COMMAND_GROUPS[] = {
    {"Daily use",
     {&CMD_INSTALL, &CMD_SPEC, &CMD_LIST, &CMD_INFO, &CMD_FIND, &CMD_LOG, &CMD_TEST, &CMD_UNINSTALL,
      &CMD_DOCTOR, &CMD_HELP}},
    {"Using installs",
     {&CMD_LOCATION, &CMD_MODULE_NAME, &CMD_MODULE_REFRESH, &CMD_ENV, &CMD_RUN, &CMD_VIEW}},
    {"Understanding a request", {&CMD_WHY, &CMD_GRAPH, &CMD_DIFF, &CMD_CONFIG, &CMD_EXTERNAL_FIND}},
    {"Stacks", {&CMD_LOCK, &CMD_STACK_LIST, &CMD_STACK_DEFAULT}},
    {"Fixes and upgrades",
     {&CMD_OUTDATED, &CMD_UPGRADE, &CMD_ROLLBACK, &CMD_HISTORY, &CMD_ADVISORIES,
      &CMD_ADVISORIES_IMPORT}},
    {"Upkeep", {&CMD_VERIFY, &CMD_GC, &CMD_MARK, &CMD_CLEAN, &CMD_REINDEX}},
    {"Sources and binary caches",
     {&CMD_FETCH, &CMD_MIRROR_CREATE, &CMD_MIRROR_ADD, &CMD_CACHE_KEYGEN, &CMD_CACHE_PUSH,
      &CMD_CACHE_LIST, &CMD_CACHE_PRUNE}},
    {"Writing recipes", {&CMD_CREATE, &CMD_CHECKSUM, &CMD_LINT, &CMD_BUILD_ENV, &CMD_CHECK}},
    {"Working with other tools", {&CMD_IMPORT_SPACK, &CMD_EXPORT, &CMD_SBOM, &CMD_COMPLETE}},
    {0}};

commands command_list(struct arena *a)
{
    commands all = {0};
    for (const struct command_group *group = COMMAND_GROUPS; group->title; group++)
        for (const struct command *const *c = group->commands; *c; c++)
            PUSH(a, all, *c);
    return all;
}

static size_t name_words(const struct command *command)
{
    return strchr(command->name, ' ') ? 2 : 1;
}

/* `advisories import` is a command, and so is `advisories`: the longer name wins. */
static const struct command *match_command(struct arena *a, strs words)
{
    const struct command *found = NULL;
    commands all = command_list(a);
    EACH (c, all) {
        strs first = {.at = words.at, .n = name_words(*c)};
        if (first.n <= words.n && str_eq(strs_join(a, first, " "), (*c)->name) &&
            (!found || first.n > name_words(found)))
            found = *c;
    }
    return found;
}

bool command_find(struct arena *a, strs words, const struct command **out, struct diag *d)
{
    if ((*out = match_command(a, words)))
        return true;
    strs firsts = {0}, seconds = {0};
    commands all = command_list(a);
    EACH (c, all) {
        strs name = str_split(a, (*c)->name, " ");
        strs_add_once(a, &firsts, name.at[0]);
        if (name.n > 1 && str_eq(name.at[0], words.at[0]))
            PUSH(a, seconds, name.at[1]);
    }
    if (seconds.n) {
        diag_input(d, "`%s` is followed by %s", words.at[0], strs_phrase(a, seconds, "or", 8));
        if (words.n > 1)
            diag_suggest(d, words.at[1], seconds, NULL);
        return false;
    }
    diag_input(d, "there is no command `%s`", words.at[0]);
    return diag_suggest(d, words.at[0], firsts, "commands");
}

struct parser {
    struct arena *arena;
    struct diag *diag;
    struct invocation *out;
    strs argv;
    size_t next;
};

static bool set_option(struct parser *p, size_t id, const char *attached)
{
    const struct option_info *option = &OPTIONS[id];
    if (!option->value && attached)
        return diag_input(p->diag, "--%s takes no value", option->name);
    if (option->value && !attached && p->next < p->argv.n)
        attached = p->argv.at[p->next++];
    if (option->value && (!attached || !*attached))
        return diag_input(p->diag, "--%s needs a value: --%s %s", option->name, option->name,
                          option->value);
    if (id == OPT_FILE && p->out->options[id])
        return diag_input(p->diag, "only one stack file can be given");
    if (id == OPT_SOURCE && p->out->options[id])
        attached = str_fmt(p->arena, "%s\n%s", p->out->options[id], attached);
    if (id == OPT_UPDATE && p->out->options[id])
        attached = str_fmt(p->arena, "%s,%s", p->out->options[id], attached);
    p->out->options[id] = str_or(attached, "");
    return true;
}

static bool in_specs(const struct parser *p)
{
    const struct command *command = match_command(p->arena, p->out->words);
    return command && p->out->words.n > name_words(command) + command->before_specs;
}

static bool parse_long(struct parser *p, const char *word)
{
    const char *equals = strchrnul(word, '='),
               *name = str_ndup(p->arena, word, (size_t)(equals - word));
    strs known = {0};
    for (size_t id = 0; id < OPT_COUNT; id++) {
        PUSH(p->arena, known, str_fmt(p->arena, "--%s", OPTIONS[id].name));
        if (str_eq(name, known.at[id]))
            return set_option(p, id, *equals ? equals + 1 : NULL);
    }
    diag_input(p->diag, "there is no option %s", name);
    diag_suggest(p->diag, name, known, NULL);
    if (!p->diag->hints.n && in_specs(p))
        diag_hint(p->diag, "to turn a variant off write -%s, or ~~%s for the dependencies too",
                  name + 2, name + 2);
    return false;
}

/* After the first spec, only -y, -j, -f and -h are options; -cuda turns a variant off. */
static bool parse_short(struct parser *p, const char *word)
{
    for (size_t id = 0; id < OPT_COUNT; id++) {
        bool has_number = id == OPT_JOBS && isdigit((unsigned char)word[2]);
        if (word[1] == OPTIONS[id].letter && (!word[2] || has_number))
            return set_option(p, id, word[2] ? word + 2 : NULL);
    }
    if (!in_specs(p)) {
        diag_input(p->diag, "there is no option %s", word);
        if (word[2])
            diag_hint(p->diag, "a variant is turned off after its package, as in `ucx %s`", word);
        return false;
    }
    PUSH(p->arena, p->out->words, word);
    return true;
}

static bool check_usage(const struct invocation *in, struct diag *d)
{
    const struct command *c = in->command;
    for (size_t id = 0; id < OPT_COUNT; id++)
        if (in->options[id] && !((c->options | GLOBAL_OPTIONS) & (1ULL << id))) {
            diag_input(d, "`%s` has no option --%s", c->name, OPTIONS[id].name);
            return diag_hint(d, "see `hpcpkg %s --help`", c->name);
        }
    bool from_file = in->options[OPT_FILE] || in->options[OPT_JOB] || in->options[OPT_REMOVE] ||
                     (in->options[OPT_STACK] && (c->options & OPT(FILE)));
    if (in->options[OPT_STACK] && in->options[OPT_FILE])
        return diag_input(d, "--stack takes a stack as the root has it, so it does not go with -f");
    if (in->options[OPT_REMOVE] &&
        (in->words.n > 1 || in->options[OPT_FILE] || in->options[OPT_STACK]))
        return diag_input(d, "--remove takes the view's folder alone");
    if ((in->options[OPT_LOCKED] || in->options[OPT_SELECT]) && !in->options[OPT_FILE])
        return diag_input(d, "--%s needs a stack file: -f FILE",
                          in->options[OPT_LOCKED] ? "locked" : "select");
    bool takes_specs = strstr(c->arguments, "SPEC");
    if (from_file && takes_specs && in->words.n > c->before_specs)
        return diag_input(d, "`%s` takes a stack%s or specs, but not both", c->name,
                          in->options[OPT_STACK] ? "" : " file");
    if (in->words.n >= (from_file ? c->before_specs : c->least) &&
        (*c->arguments || !in->words.n) && (!c->most || in->words.n <= c->most))
        return true;
    diag_input(d, "`%s` takes %s", c->name, *c->arguments ? c->arguments : "no arguments");
    return diag_hint(d, "for example: hpcpkg %.*s", (int)strcspn(c->examples, "\n"), c->examples);
}

bool command_line_parse(struct arena *a, strs argv, struct invocation *out, struct diag *d)
{
    struct parser p = {a, d, out, argv, 0};
    *out = (struct invocation){.argv = argv};
    for (bool options = true; p.next < argv.n;) {
        const char *word = argv.at[p.next++];
        const struct command *command = match_command(a, out->words);
        if (options && str_eq(word, "--"))
            options = false;
        else if (!options && command && command->takes_command)
            PUSH(a, out->command_words, word);
        else if (!options || word[0] != '-' || !word[1])
            PUSH(a, out->words, word);
        else if (!(word[1] == '-' ? parse_long(&p, word) : parse_short(&p, word)))
            return false;
    }
    if (!out->words.n || out->options[OPT_VERSION])
        return true;
    if (!command_find(a, out->words, &out->command, d))
        return out->options[OPT_HELP] && out->words.n == 1 && !d->hints.n; /* `mirror --help` */
    size_t used = name_words(out->command);
    out->words = (strs){out->words.at + used, out->words.n - used, out->words.n - used};
    return out->options[OPT_HELP] || check_usage(out, d);
}

static const struct {
    const char *words, *advice;
} FOREIGN[] = {
    {"load unload use activate",
     "use your shell's own `module` command, or `eval \"$(hpcpkg env SPEC)\"`"},
    {"avail ls installed", "`hpcpkg find` lists installs, and `hpcpkg list` lists recipes"},
    {"search", "use `hpcpkg list PATTERN`"},
    {"add build", "use `hpcpkg install SPEC`"},
    {"remove rm delete erase", "use `hpcpkg uninstall SPEC`"},
    {"show versions providers", "use `hpcpkg info NAME`"},
    {"concretize solve", "use `hpcpkg spec SPEC`"},
    {"dependencies deps", "use `hpcpkg graph SPEC`"},
    {"dependents", "use `hpcpkg find ^NAME`"},
    {"compiler compilers arch", "compilers on PATH need no set-up; `hpcpkg doctor` lists them"},
    {"logs", "use `hpcpkg log SPEC`"},
};

void hint_for_foreign_command(strs words, struct diag *d)
{
    size_t at = words.n > 1 && str_eq(words.at[0], "module");
    for (size_t i = 0; words.n && i < COUNT(FOREIGN); i++)
        if (strs_has(str_split(d->arena, FOREIGN[i].words, " "), words.at[at])) {
            d->hints.n = 0;
            diag_hint(d, "%s", FOREIGN[i].advice);
        }
}
