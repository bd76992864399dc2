#include "host/compilers.h"

#include "graph/prefix.h"
#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/compiler_needs.h"
#include "host/detect.h"
#include "util/fs.h"

static const struct detect *detect_of(struct host *host, const struct node *compiler)
{
    static const struct detect none;
    const struct recipe *recipe = compiler ? compiler->today.recipe : NULL;
    if (compiler && !recipe)
        recipe = host_compiler_recipe(host, compiler->name);
    return recipe ? &recipe->detect : &none;
}

static const char *program_of(struct host *host, const struct node *compiler,
                              enum language language)
{
    return toolchain_program(host->arena, (struct toolchain){compiler, NULL}, language);
}

/* C, unless it has only other languages. */
static enum language first_language(const struct node *compiler)
{
    enum language language = LANG_C;
    while (language < LANG_FORTRAN && !compiler->install.programs[language])
        language++;
    return language;
}

static const char *ask(struct host *host, const struct node *compiler, enum language language,
                       struct question question)
{
    const char *program = program_of(host, compiler, language);
    if (!program)
        return NULL;
    strs argv = STRS(host->arena, program);
    strs_extend(host->arena, &argv, question.argv);
    question.argv = argv;
    question.env = compiler_needs_env(&host->memo, program, compiler->today.env);
    return memo_ask(&host->memo, question).found;
}

static const struct target_rule *rule_for(const struct host *host, const struct detect *detect,
                                          const char *target)
{
    EACH (rule, detect->targets) {
        if (!rule->targets.n)
            return rule;
        EACH (range, rule->targets)
            if (target_matches(target, host->arch, *range))
                return rule;
    }
    return NULL;
}

strs host_target_flags(struct host *host, const struct node *compiler, enum language language,
                       const char *target)
{
    struct arena *a = host->arena;
    const struct detect *detect = detect_of(host, compiler);
    if (!detect->targets.n)
        return STRS(a, target_flag(a, target, host->arch));
    const struct target_rule *rule = rule_for(host, detect, target);
    strs written = rule ? rule->flags[language] : (strs){0}, flags = {0};
    EACH (flag, written) {
        const char *name = strstr(*flag, CPU_NAME);
        PUSH(a, flags,
             name ? str_fmt(a, "%.*s%s%s", (int)(name - *flag), *flag, target_cpu(a, target),
                            name + strlen(CPU_NAME))
                  : *flag);
    }
    return flags;
}

const char *host_compiler_native(struct host *host, const struct node *compiler)
{
    const struct probe *native = &detect_of(host, compiler)->native;
    if (!native->argv.n)
        return NULL;
    strs words = host_target_flags(host, compiler, LANG_C, "native");
    strs_extend(host->arena, &words, native->argv);
    const char *name = ask(host, compiler, LANG_C,
                           (struct question){words, native->match, .context = fs_host_name()});
    return name ? target_name(host->arena, name) : NULL;
}

static bool knows(struct host *host, const struct node *compiler, const char *target)
{
    struct arena *a = host->arena;
    const struct detect *detect = detect_of(host, compiler);
    const char *cc = program_of(host, compiler, LANG_C);
    if (target_is_baseline(target))
        return true;
    if (detect->targets.n && !rule_for(host, detect, target))
        return false;
    if (!cc || !fs_exists(cc))
        return true;
    strs words = host_target_flags(host, compiler, LANG_C, target);
    strs_extend(a, &words,
                detect->target_test.n ? detect->target_test
                                      : STRS(a, "-E", "-x", "c", "/dev/null"));
    return ask(host, compiler, LANG_C, (struct question){words, .pattern = "^"});
}

/* The loader looks in these by itself, or the distribution has seen to it. */
static bool is_systems(const char *dir)
{
    static const char *const tops[] = {"/lib", "/lib64", "/usr/lib", "/usr/lib64"};
    for (size_t i = 0; i < COUNT(tops); i++)
        if (path_within(dir, tops[i]))
            return true;
    return false;
}

strs host_runtime_dirs(struct host *host, const struct node *compiler)
{
    struct arena *a = host->arena;
    if (compiler->hash)
        return prefix_dirs(a, compiler->install.prefix, "lib");
    const struct detect *detect = detect_of(host, compiler);
    strs found = {0}, dirs = {0};
    for (unsigned language = 0; language < LANG_COUNT; language++)
        EACH (library, detect->runtime[language]) {
            strs words = STRS(a, str_fmt(a, "-print-file-name=%s", *library));
            const char *file =
                ask(host, compiler, language, (struct question){words, .pattern = "^/.*"});
            if (file && (file = path_real(a, file)))
                PUSH(a, found, path_dir(a, file));
        }
    memo_save(&host->memo); /* a build's process ends without doing so */
    /* Some libraries are not in its recipe, and some compilers cannot be asked. */
    const char *program = program_of(host, compiler, first_language(compiler));
    const char *real = program ? path_real(a, program) : NULL;
    const char *home = real ? path_dir(a, path_dir(a, real)) : "/";
    if (!prefix_is_system(home))
        strs_extend(a, &found, prefix_dirs(a, home, "lib"));
    EACH (dir, found)
        if (!is_systems(*dir))
            strs_add_once(a, &dirs, *dir);
    return dirs;
}

/* 13 and 13.2.0 agree, and so do 13.2.0 and 13.2.0-site. */
static bool agree(const char *x, const char *y)
{
    const char *rest = str_or(str_after(x, y), str_after(y, x));
    return rest && !(*rest >= '0' && *rest <= '9');
}

/* What the program for a language says that its version is, unless that is the node's. */
static const char *other_version(struct host *host, const struct node *compiler,
                                 enum language language, bool afresh)
{
    struct arena *a = host->arena;
    const char *program = program_of(host, compiler, language);
    if (!program)
        return NULL;
    struct found found = {
        .prefix = str_or(compiler->install.prefix, path_dir(a, path_dir(a, program))),
        .program = program,
        .asked_in = compiler_needs_env(&host->memo, program, compiler->today.env)};
    const char *said = detect_version(&host->memo, detect_of(host, compiler), &found, afresh);
    return said && !agree(said, compiler->version.text) ? said : NULL;
}

bool host_compiler_says_otherwise(struct host *host, const struct node *compiler)
{
    return other_version(host, compiler, first_language(compiler), false);
}

static bool is_as_stated(struct host *host, const struct node *compiler, bool afresh,
                         struct diag *d)
{
    struct arena *a = host->arena;
    const char *program = program_of(host, compiler, first_language(compiler));
    const char *said = other_version(host, compiler, first_language(compiler), afresh);
    if (!said)
        return true;
    if (!compiler->today.declared_at.file) {
        diag_fail(d, "%s was %s, and now says that it is %s", program, node_label(a, compiler),
                  said);
        memo_forget(&host->memo);
        return diag_hint(d, "run the command again, and it is taken for what it is now");
    }
    diag_at(d, compiler->today.declared_at, "this declares %s, but %s says that it is %s",
            node_label(a, compiler), program, said);
    return diag_hint(d, "declare it as `%s@%s`, or mend its `prefix` or `env`", compiler->name,
                     said);
}

bool host_check_compiler(struct host *host, const struct node *compiler, const char *target,
                         struct diag *d)
{
    struct diag stale = {.arena = host->arena};
    if (compiler->today.declared_at.file && !is_as_stated(host, compiler, false, &stale))
        strs_add_once(d->arena, &d->warnings, diag_line(&stale));
    return knows(host, compiler, target) || diag_input(d, "%s does not know the target `%s`",
                                                       node_label(d->arena, compiler), target);
}

bool host_confirm_compilers(struct host *host, nodes to_build, struct diag *d)
{
    struct arena *a = host->arena;
    strs asked = {0};
    EACH (node, to_build) {
        nodes members = toolchain_members(a, (*node)->toolchain);
        EACH (compiler, members) {
            const char *label = node_label(a, *compiler);
            if ((*compiler)->hash || strs_has(asked, label))
                continue;
            PUSH(a, asked, label);
            if (!is_as_stated(host, *compiler, true, d))
                return diag_note(d, "%s was to be built with it", node_label(a, *node));
        }
    }
    return true;
}

bool host_prove_compiler(struct host *host, const struct node *built, struct diag *d)
{
    for (unsigned language = 0; language < LANG_COUNT; language++) {
        const char *said = other_version(host, built, language, true);
        if (said)
            return diag_fail(d, "%s says that it is version %s, but the record would say %s",
                             built->install.programs[language], said,
                             node_label(host->arena, built));
    }
    return true;
}
