/* A call that was noted counts only if its code is in the prefix. */
#include "audit/passes.h"
#include "build/cpu_features.h"
#include "build/flags.h"
#include "build/tools.h"
#include "elf/elf.h"
#include "graph/toolchain.h"
#include "util/fs.h"
#include "util/pattern.h"

#include <fnmatch.h>

enum fault { NO_COMPILER, OTHER_COMPILER, OTHER_FLAGS, OTHER_CPU, HOST_COPY, MIX, FAULT_COUNT };
static const char *const HINTS[FAULT_COUNT] = {
    "the recipe has to list what it compiles under `languages`",
    "have the build run $CC, $CXX and $FC, as with `make_args: [\"CC=${compiler.cc}\"]` or an `edit` "
    "step; `audit: {unrecorded: [FILE]}` lets a file be another compiler's",
    "have the build run $CC, $CXX and $FC, which bring the flags, and not the compiler's own path; "
    "`audit: {unrecorded: [FILE]}` lets a file go without",
    "take the build's own flag out, by an option or an `edit` step, or ask for that `target=`; code "
    "that runs only on a CPU that has it goes under `audit: {dispatch: [FILE]}`",
    "take the host's path out of the build, by an option or an `edit` step, or give it "
    "`${deps.NAME.prefix}` in its place, and have it run $CC, $CXX and $FC",
    "have the build compile each language in a call of its own, or give both the same flags",
};

struct proof {
    struct arena *arena;
    const struct plan *plan;
    const struct node *node;
    const struct shim *shim;
    struct map seen;   /* the names of the sources whose compilation was seen */
    struct map staged; /* of all files in the stage, once they are needed */
    struct compiler_call recorded[LANG_COUNT]; /* what a right call looks like */
    struct map features;                       /* by the build's own flags for the CPU */
    strs faults, hints;
};

static enum language language_of(const struct compiler_call *call)
{
    enum language driver = driver_language(str_or(call->driver, "")),
                  language = source_language(call->source, driver);
    return language == LANG_COUNT ? driver : language;
}

/* Empty if the compiler does not say. */
static const char *features(struct proof *p, strs flags)
{
    struct arena *a = p->arena;
    const char *key = strs_join(a, flags, " "), *known = map_get(&p->features, key);
    if (!known)
        map_put(a, &p->features, key, known = strs_join(a, cpu_features(a, p->plan, flags), "\n"));
    return known;
}

/* The build's own flags, if they give the code other instructions than the record's would. */
static const char *other_cpu(struct proof *p, const struct compiler_call *call,
                             enum language language)
{
    struct arena *a = p->arena;
    const char *cpu = flags_cpu(call->options), *usual = flags_cpu(p->recorded[language].options);
    if (!call->ident)
        return str_eq(cpu, usual) ? NULL : str_or(cpu, "no flag for the target");
    strs own = str_split(a, call->ident, " "), all = flags_recorded(a, p->plan, language);
    strs asked = {0}, used = {0};
    EACH (word, all)
        if (str_starts(*word, "-m") || strs_has(flags_of_target(p->plan, language), *word))
            PUSH(a, asked, *word);
    own = (strs){own.at + 2, own.n - 2, 0};
    /* A wrapper has put the record's flags first. Of any other call, all is known. */
    if (!call->driver)
        strs_extend(a, &used, asked);
    else
        EACH (word, asked)
            if (strs_has(call->options, *word))
                PUSH(a, used, *word);
    strs_extend(a, &used, own);
    const char *got = features(p, used);
    if (*got && str_eq(got, features(p, asked)))
        return NULL;
    return own.n ? strs_join(a, own, " ") : "no flag for the target";
}

static const char *last_on(struct arena *a, strs words, const char *subject)
{
    for (size_t i = words.n; i-- > 0;)
        if (str_eq(flag_subject(a, words.at[i]), subject))
            return words.at[i];
    return NULL;
}

/* Those of the recorded flags that the call lacks or undoes. With `macros`, those that a site's
 * wrapper adds instead: they tell it from the compiler that it wraps. */
static strs lost_flags(struct proof *p, const struct compiler_call *call, enum language language,
                       bool macros)
{
    struct arena *a = p->arena;
    strs asked = flags_joined(a, flags_recorded(a, p->plan, language)), lost = {0};
    strs right = p->recorded[language].options;
    /* At link time gcc compiles what was compiled with the flags before. */
    if (strs_has(call->options, "-fltrans"))
        return lost;
    EACH (word, right) {
        const char *subject = flag_subject(a, *word);
        bool counts =
            macros ? !strs_has(asked, *word) && str_starts(*word, "-D") && !str_starts(*word, "-D_")
                   : strs_has(asked, *word) && !flags_cpu(STRS(a, *word));
        bool undone = subject && str_eq(*word, last_on(a, right, subject)) &&
                      !str_eq(*word, last_on(a, call->options, subject));
        if (counts && (undone || !strs_has(call->options, *word)))
            strs_add_once(a, &lost, *word);
    }
    return lost;
}

static bool is_recorded_driver(struct proof *p, const struct compiler_call *call,
                               enum language language)
{
    for (unsigned each = 0; each < LANG_COUNT; each++)
        if (fs_same_file(call->driver, p->recorded[each].driver))
            return !lost_flags(p, call, language, true).n;
    return false;
}

/* A compiler builds its own libraries with itself, and code for a GPU is not the record's. */
static bool is_outside_the_record(struct proof *p, const struct compiler_call *call)
{
    struct arena *a = p->arena;
    const char *driver = call->driver ? path_real_or_same(a, call->driver) : "";
    const char *own[] = {p->plan->stage, p->node->install.prefix};
    for (size_t i = 0; i < COUNT(own); i++)
        if (path_within(driver, own[i]) || path_within(driver, path_real_or_same(a, own[i])))
            return true;
    return call->machine && pattern_find(a, "^(bpf|wasm|nvptx|amdgcn|r600|spir)", call->machine);
}

static bool is_named(strs globs, const char *file, const struct compiler_call *call)
{
    EACH (glob, globs)
        if (fnmatch(*glob, file, 0) == 0 || fnmatch(*glob, call->source, 0) == 0)
            return true;
    return false;
}

/* What gcc leaves to link time loses its ident and its name, and so may be in any file. */
static bool is_left_to_link_time(const struct compiler_call *call)
{
    EACH (option, call->options)
        if (str_eq(*option, "-flto") || str_starts(*option, "-flto="))
            return call->ident && !str_starts(call->source, "conftest");
    return false;
}

static void add_fault(struct proof *p, enum fault fault, const char *file,
                      const struct compiler_call *call, const char *how)
{
    struct arena *a = p->arena;
    strs_add_once(a, &p->faults,
                  str_fmt(a, "%s %s %s, compiled %s", file,
                          is_left_to_link_time(call) ? "may hold" : "holds",
                          str_eq(call->source, "-") ? "code" : call->source, how));
    strs_add_once(a, &p->hints, HINTS[fault]);
}

static void add_host_copy(struct proof *p, const char *file, const char *how, const char *copy)
{
    strs_add_once(
        p->arena, &p->faults,
        str_fmt(p->arena, "%s %s %s, the host's copy of a dependency's file", file, how, copy));
    strs_add_once(p->arena, &p->hints, HINTS[HOST_COPY]);
}

/* Of a clang that no wrapper has run, only the folders are known, and not what it read there. */
static const char *hidden_from_clang(struct proof *p, const struct compiler_call *call)
{
    struct line line = line_parse(p->arena, call->options, LANG_C);
    EACH (argument, line.arguments) {
        bool is_ahead = str_eq(argument->option, "-isystem") ||
                        (str_eq(argument->option, "-I") && !headers_are_standard(argument->value));
        const char *copy = is_ahead ? headers_hidden_by(p->shim, argument->value) : NULL;
        if (copy)
            return copy;
    }
    return NULL;
}

static bool took_host_copy(struct proof *p, const char *file, const struct compiler_call *call)
{
    const char *in_ident = call->ident ? strstr(call->ident, " " IDENT_OF_HOST) : NULL,
               *copy = in_ident      ? in_ident + strlen(" " IDENT_OF_HOST)
                       : call->ident ? NULL
                                     : hidden_from_clang(p, call);
    if (copy)
        add_host_copy(p, file,
                      str_eq(call->source, IDENT_OF_LINK)
                          ? "was linked with"
                          : str_fmt(p->arena, "holds %s, compiled %s", call->source,
                                    in_ident ? "with" : "with a folder in front that holds"),
                      copy);
    return copy;
}

static void check_call(struct proof *p, const char *file, const struct compiler_call *call)
{
    struct arena *a = p->arena;
    const struct recipe *recipe = p->node->today.recipe;
    enum language language = language_of(call);
    const struct node *compiler = toolchain_compiler(p->node->toolchain, language);
    if (is_named(recipe->unrecorded, file, call) || is_outside_the_record(p, call) ||
        took_host_copy(p, file, call))
        return;
    const char *unlinked =
        call->ident ? str_after(call->ident, IDENT_WORD " " IDENT_OF_LINK) : NULL;
    if (unlinked) {
        strs_add_once(a, &p->faults, str_fmt(a, "%s was linked without%s", file, unlinked));
        strs_add_once(a, &p->hints, HINTS[OTHER_FLAGS]);
        return;
    }
    const char *mixed = call->ident ? str_after(call->ident, IDENT_WORD " " IDENT_OF_MIX) : NULL;
    if (mixed) {
        strs_add_once(
            a, &p->faults,
            str_fmt(a, "%s holds two languages from one call, which lacked%s", file, mixed));
        strs_add_once(a, &p->hints, HINTS[MIX]);
        return;
    }
    if (!compiler || (call->driver && !is_recorded_driver(p, call, language))) {
        add_fault(p, compiler ? OTHER_COMPILER : NO_COMPILER, file, call,
                  str_fmt(a, "by %s, but the record says %s", call->driver,
                          compiler ? node_label(a, compiler) : "that nothing is compiled"));
        return;
    }
    strs lost = call->driver ? lost_flags(p, call, language, false) : (strs){0};
    if (lost.n)
        add_fault(p, OTHER_FLAGS, file, call,
                  str_fmt(a, "without the effect of %s", strs_join(a, lost, " ")));
    const char *cpu = is_named(recipe->dispatch, file, call) ? NULL : other_cpu(p, call, language);
    bool dropped = call->driver && flags_cpu(flags_recorded(a, p->plan, language)) &&
                   !strs_has(call->options, flags_cpu(flags_recorded(a, p->plan, language)));
    if (cpu)
        add_fault(p, dropped ? OTHER_FLAGS : OTHER_CPU, file, call,
                  str_fmt(a, "with %s, but the record says target=%s", cpu, p->node->target));
}

/* clang leaves no ident of ours. Its signature has to do, and the source's name among the symbols
 * unless those were stripped. */
static bool holds_clangs(struct elf_span file, strs comments, const struct compiler_call *call)
{
    bool is_signed = false;
    EACH (comment, comments)
        is_signed |= strstr(*comment, "clang version") || strstr(*comment, "Compiler");
    return is_signed && (memmem(file.bytes, file.size, call->source, strlen(call->source) + 1) ||
                         (!memmem(file.bytes, file.size, ".symtab", sizeof ".symtab") &&
                          !str_starts(call->source, "conftest")));
}

static bool holds(struct elf_span file, strs comments, const struct compiler_call *call)
{
    return call->ident ? strs_has(comments, call->ident) || is_left_to_link_time(call)
                       : holds_clangs(file, comments, call);
}

static bool is_in_the_stage(struct proof *p, const char *name)
{
    struct arena *a = p->arena;
    tree_entries entries = {0};
    if (map_add(a, &p->staged, "/"))
        tree_list(a, p->plan->stage, &entries, &(struct diag){.arena = a});
    EACH (entry, entries)
        map_add(a, &p->staged, path_base(entry->path));
    return map_get(&p->staged, name);
}

/* A source of the package's that the file holds, if nothing in the file was seen to be compiled. So
 * it is no mere copy, and the build has hidden its calls, as by emptying its environment. */
static const char *unseen_source(struct proof *p, struct elf_span file)
{
    strs sources = elf_parse_sources(p->arena, file.bytes, file.size);
    EACH (source, sources)
        if (map_get(&p->seen, path_base(*source)))
            return NULL;
    EACH (source, sources)
        if (source_language(*source, LANG_C) != LANG_COUNT &&
            is_in_the_stage(p, path_base(*source)))
            return path_base(*source);
    return NULL;
}

static bool is_signed_by(struct arena *a, strs comments, const struct node *compiler)
{
    EACH (comment, comments)
        if (strstr(*comment, str_fmt(a, " %s", compiler->version.text)))
            return true;
    return false;
}

/* Such a call got nothing from us, which is right only if there was nothing to give. */
static void check_unseen(struct proof *p, const char *file, strs comments, const char *source)
{
    struct arena *a = p->arena;
    const struct compiler_call call = {.source = source};
    enum language language = language_of(&call);
    const struct node *compiler = toolchain_compiler(p->node->toolchain, language);
    const char *copy = headers_hidden_by(p->shim, "/usr/include");
    if (is_named(p->node->today.recipe->unrecorded, file, &call))
        return;
    if (!compiler || !is_signed_by(a, comments, compiler))
        add_fault(p, compiler ? OTHER_COMPILER : NO_COMPILER, file, &call,
                  str_fmt(a, "out of sight by `%s`, but the record says %s",
                          comments.at[comments.n - 1],
                          compiler ? node_label(a, compiler) : "that nothing is compiled"));
    else if (p->node->flags.n || flags_of_target(p->plan, language).n)
        add_fault(p, OTHER_FLAGS, file, &call,
                  "out of sight, where the spec's flags and target cannot reach");
    else if (copy)
        add_host_copy(p, file,
                      str_fmt(a, "holds %s, compiled out of sight, where it may have read", source),
                      copy);
}

static void prove_file(struct proof *p, const char *relative, compiler_calls calls)
{
    struct elf_span file = elf_map(path_join(p->arena, p->node->install.prefix, relative));
    strs comments = elf_parse_comments(p->arena, file.bytes, file.size);
    EACH (call, calls)
        if (comments.n && holds(file, comments, call))
            check_call(p, relative, call);
    /* A compiler builds its libraries with itself and with its own choice of assembler. */
    const char *unseen =
        comments.n && !recipe_is_compiler(p->node->today.recipe) ? unseen_source(p, file) : NULL;
    if (unseen)
        check_unseen(p, relative, comments, unseen);
    elf_unmap(file);
}

bool prove_provenance(struct audit *au)
{
    struct arena *a = au->arena;
    compiler_calls calls = wrappers_noted_calls(a, au->wrappers);
    struct proof p = {.arena = a,
                      .plan = au->plan,
                      .node = au->node,
                      .shim = &au->wrappers->shim,
                      .seen = wrappers_seen_sources(a, au->wrappers)};
    for (unsigned language = 0; calls.n && language < LANG_COUNT; language++) {
        const char *program = toolchain_program(a, p.node->toolchain, language);
        if (program)
            p.recorded[language] = call_ask(a, program, flags_recorded(a, p.plan, language),
                                            tools_compiler_env(a, p.plan));
    }
    EACH (entry, au->entries)
        if (S_ISREG(entry->mode))
            prove_file(&p, entry->path, calls);
    if (!p.faults.n)
        return true;
    audit_refuse(au, "the install was not compiled as its record would say", p.faults);
    strs_extend(a, &au->diag->hints, p.hints);
    return false;
}
