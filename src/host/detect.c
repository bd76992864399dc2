#include "host/detect.h"

#include "graph/prefix.h"
#include "host/compiler_needs.h"
#include "recipe/template.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <ctype.h>
#include <stdlib.h>

struct search {
    struct memo *memo;
    struct arena *arena;
    const struct detect *detect;
    strs seen; /* as file_id gives them, since /bin and /usr/bin are often one folder */
    found_copies found;
    const env_changes *declared; /* its `env`, when a declaration's prefix is searched */
    bool afresh;
};

/* The same for each name of one file. NULL if there is none. */
static const char *file_id(struct arena *a, const char *path)
{
    struct stat st;
    return stat(path, &st) == 0 ? str_fmt(a, "%jx:%jx", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino)
                                : NULL;
}

static bool is_compiler(const struct detect *detect)
{
    return detect->compilers[LANG_C].n || detect->compilers[LANG_FORTRAN].n;
}

/* The first of `names` that is beside the copy's program, with the same suffix; or NULL. */
static const char *sibling(struct arena *a, const struct found *found, strs names)
{
    const char *dir =
        found->program ? path_dir(a, found->program) : path_join(a, found->prefix, "bin");
    EACH (name, names) {
        const char *path = str_fmt(a, "%s/%s%s", dir, *name, str_or(found->suffix, ""));
        if (fs_is_program(path))
            return path;
    }
    return NULL;
}

/* It has no words if there is no such program. */
static strs command_of(struct search *s, const struct found *found, const struct probe *probe)
{
    strs argv = {0};
    strs_extend(s->arena, &argv, probe->argv);
    bool own = found->program && strs_has(s->detect->programs, argv.at[0]);
    argv.at[0] = own ? found->program : sibling(s->arena, found, STRS(s->arena, argv.at[0]));
    return argv.at[0] ? argv : (strs){0};
}

static const char *run_probe(struct search *s, const struct found *found, const struct probe *probe)
{
    struct arena *a = s->arena;
    if (probe->argv.n) {
        struct question question = {command_of(s, found, probe), probe->match, found->asked_in,
                                    .afresh = s->afresh};
        return question.argv.n ? memo_ask(s->memo, question).found : NULL;
    }
    if (!probe->file && !probe->name)
        return NULL;
    strs files = prefix_glob(a, found->prefix, str_or(probe->file, probe->name));
    EACH (file, files) {
        const char *text =
            probe->file ? fs_read_or_null(a, *file) : path_base(str_or(path_real(a, *file), ""));
        const char *match = text ? pattern_find(a, probe->match, text) : NULL;
        if (match)
            return match;
    }
    return NULL;
}

/* A switch whose evidence is missing is the other way. */
static void note_variants(struct search *s, struct found *found, const struct probe *probe)
{
    bool seen = run_probe(s, found, probe);
    EACH (term, probe->spec.terms)
        EACH (each, term->settings) {
            struct setting setting = *each;
            if (!seen && setting.text)
                continue;
            if (!seen)
                setting.truth = setting.truth == TRUTH_ON ? TRUTH_OFF : TRUTH_ON;
            PUSH(s->arena, found->variants.settings, setting);
        }
}

/* Settles the environment in which the copy is asked. */
static const char *first_answer(struct search *s, struct found *found, const char *id)
{
    const struct probe *probe = &s->detect->version;
    bool compiler = is_compiler(s->detect);
    strs argv = probe->argv.n ? command_of(s, found, probe) : (strs){0};
    if (argv.n && s->declared && (compiler || s->declared->n))
        found->asked_in = compiler_needs_env(s->memo, argv.at[0], *s->declared);
    if (!argv.n || s->declared || !compiler)
        return run_probe(s, found, probe);
    struct compiler_needs needs =
        compiler_needs_find(s->memo, argv, probe->match, s->detect->variables);
    found->env = needs.env;
    found->asked_in = needs.asked_in;
    found->passes_on = needs.passes_on;
    if (needs.stands_alone)
        PUSH(s->arena, s->seen, id);
    return needs.answer;
}

static bool is_anothers(struct search *s, const struct found *found)
{
    EACH (probe, s->detect->unless)
        if (!s->declared && run_probe(s, found, probe))
            return true;
    return false;
}

/* One that needs a variable of its own may well add flags, and is what the user means. */
static bool is_a_front(const struct found *found)
{
    EACH (change, found->env)
        if (!str_eq(change->name, "PATH"))
            return false;
    return found->passes_on;
}

/* A front such as ccache gives its place to the compiler behind it, which no build's PATH can
 * exchange for another. */
static void add(struct search *s, struct found found)
{
    EACH (earlier, s->found)
        if (is_a_front(earlier) && !found.passes_on &&
            str_eq(earlier->version.text, found.version.text)) {
            *earlier = found;
            return;
        }
    PUSH(s->arena, s->found, found);
}

static bool has_files(struct arena *a, const struct detect *detect, const char *prefix)
{
    EACH (file, detect->files)
        if (!prefix_glob(a, prefix, *file).n)
            return false;
    return true;
}

static void examine(struct search *s, struct found found)
{
    struct arena *a = s->arena;
    const char *id = file_id(a, str_or(found.program, found.prefix));
    /* One of our own installs, on PATH through its module or a view, is no copy of the host's. */
    if (!id || strs_has(s->seen, id) || !has_files(a, s->detect, found.prefix) ||
        prefix_is_ours(a, found.prefix))
        return;
    const char *version = first_answer(s, &found, id);
    if (!version || !version_is_valid(version) || is_anothers(s, &found))
        return;
    PUSH(a, s->seen, id);
    if (found.asked_in.n && found.program)
        found.asked_in =
            compiler_needs_env(s->memo, found.program, s->declared ? *s->declared : found.env);
    found.said = version;
    found.version = version_make(a, version);
    EACH (probe, s->detect->variants)
        note_variants(s, &found, probe);
    add(s, found);
}

static void examine_program(struct search *s, const char *dir, const char *name, const char *base)
{
    struct arena *a = s->arena;
    if (!fs_is_program(path_join(a, dir, name)))
        return;
    if (str_eq(dir, "/bin") || str_eq(dir, "/sbin"))
        dir = path_real_or_same(a, dir);
    examine(s, (struct found){.prefix = path_dir(a, dir),
                              .program = path_join(a, dir, name),
                              .suffix = name + strlen(base)});
}

static void examine_dirs(struct search *s, strs dirs)
{
    EACH (dir, dirs)
        EACH (name, s->detect->programs)
            examine_program(s, *dir, *name, *name);
    /* Compilers are installed side by side, as gcc-11 and gcc-12. */
    if (!is_compiler(s->detect))
        return;
    EACH (dir, dirs) {
        strs names = memo_list(s->memo, *dir, "*-[0-9]*");
        EACH (base, s->detect->programs)
            for (size_t i = names.n; i-- > 0;) {
                const char *suffix = str_after(names.at[i], *base);
                if (suffix && suffix[0] == '-' && isdigit((unsigned char)suffix[1]))
                    examine_program(s, *dir, names.at[i], *base);
            }
    }
}

/* NULL if the entry of `prefixes` is a variable, or names a version and there is none. */
static const char *entry_for(struct arena *a, const struct recipe *recipe, const char *entry,
                             const char *version)
{
    bool known = version || !strstr(entry, "${");
    return known && (*entry != '$' || str_starts(entry, "${")) &&
                   template_expand_release(a, entry, recipe->name, version, &entry,
                                           &(struct diag){.arena = a})
               ? entry
               : NULL;
}

static bool holds_copy(struct arena *a, const struct detect *detect, const char *prefix)
{
    bool has_program = !detect->programs.n;
    EACH (name, detect->programs)
        has_program = has_program || fs_is_program(str_fmt(a, "%s/bin/%s", prefix, *name));
    return has_program && has_files(a, detect, prefix);
}

static int highest_first(const void *x, const void *y)
{
    return strverscmp(*(const char *const *)y, *(const char *const *)x);
}

static const char *find_below(struct arena *a, const struct recipe *recipe, const char *top,
                              const char *version, unsigned depth)
{
    enum { DEEPEST = 3 };
    if (holds_copy(a, &recipe->detect, top))
        return top;
    EACH (entry, recipe->detect.prefixes) {
        const char *glob = **entry == '/' ? NULL : entry_for(a, recipe, *entry, version);
        strs dirs = glob && depth < DEEPEST ? prefix_glob(a, top, glob) : (strs){0};
        SORT(dirs, highest_first);
        EACH (dir, dirs) {
            const char *prefix = find_below(a, recipe, *dir, version, depth + 1);
            if (prefix)
                return prefix;
        }
    }
    return NULL;
}

const char *detect_prefix(struct arena *a, const struct recipe *recipe, const char *top,
                          const char *version)
{
    return str_or(find_below(a, recipe, top, version, 0), top);
}

const char *detect_usual_folder(struct arena *a, const struct recipe *recipe, const char *version)
{
    EACH (entry, recipe->detect.prefixes)
        if (**entry == '/' && !entry_for(a, recipe, *entry, NULL))
            return entry_for(a, recipe, *entry, version);
    return NULL;
}

/* `$NAME` is a variable of the environment; other entries may be globs. */
static strs list_prefixes(struct arena *a, const struct recipe *recipe, const strs *env)
{
    strs prefixes = {0};
    EACH (entry, recipe->detect.prefixes) {
        const char *value = **entry != '$' ? NULL
                            : env          ? env_get(*env, *entry + 1)
                                           : getenv(*entry + 1);
        if (value && *value == '/')
            PUSH(a, prefixes, path_absolute(a, NULL, value));
        else if (**entry == '/' && entry_for(a, recipe, *entry, NULL))
            strs_extend(a, &prefixes, prefix_glob(a, "/", *entry));
    }
    EACH (prefix, prefixes)
        *prefix = detect_prefix(a, recipe, *prefix, NULL);
    return prefixes;
}

found_copies detect_all(struct memo *m, const struct recipe *recipe, strs path, const strs *env)
{
    struct arena *a = m->arena;
    struct search s = {.memo = m, .arena = a, .detect = &recipe->detect};
    strs prefixes = list_prefixes(a, recipe, env), dirs = {0};
    strs_extend(a, &dirs, path);
    EACH (prefix, prefixes) {
        strs_add_once(a, &dirs, path_join(a, *prefix, "bin"));
        if (!s.detect->programs.n)
            examine(&s, (struct found){.prefix = *prefix});
    }
    examine_dirs(&s, dirs);
    return s.found;
}

struct found detect_at(struct memo *m, const struct recipe *recipe, const char *prefix,
                       version_set versions, env_changes env)
{
    struct arena *a = m->arena;
    struct search s = {.memo = m, .arena = a, .detect = &recipe->detect, .declared = &env};
    struct found copy = {.prefix = prefix};
    examine_dirs(&s, STRS(a, path_join(a, prefix, "bin")));
    for (size_t i = s.found.n; i-- > 0;)
        if (versions_contain(versions, s.found.at[i].version))
            copy = s.found.at[i];
    copy.env = env;
    return copy;
}

const char *detect_version(struct memo *m, const struct detect *detect, const struct found *found,
                           bool afresh)
{
    struct search s = {.memo = m, .arena = m->arena, .detect = detect, .afresh = afresh};
    return run_probe(&s, found, &detect->version);
}

const char *detect_version_at(struct memo *m, const struct recipe *recipe, const char *prefix)
{
    struct found found = {.prefix = prefix};
    found.program = sibling(m->arena, &found, recipe->detect.programs);
    return detect_version(m, &recipe->detect, &found, false);
}

/* What a compiler's program for another language says to the version's probe. */
static const char *siblings_version(struct memo *m, const struct detect *detect,
                                    const struct found *found, const char *program)
{
    struct found other = *found;
    other.program = program;
    other.asked_in = compiler_needs_env(m, program, found->env);
    return detect_version(m, detect, &other, false);
}

static bool is_one_program(struct arena *a, const struct found *found, const char *program)
{
    return str_eq(program, found->program) ||
           (!found->passes_on && str_eq(file_id(a, program), file_id(a, found->program)));
}

const char *detect_language(struct memo *m, const struct detect *detect, const struct found *found,
                            enum language language, strs *notes)
{
    struct arena *a = m->arena;
    const char *program = sibling(a, found, detect->compilers[language]);
    if (!program || !found->program || is_one_program(a, found, program))
        return program;
    const char *said = siblings_version(m, detect, found, program), *wanted = found->said;
    if (!said || !wanted || str_eq(said, wanted))
        return program;
    struct found numbered = *found;
    numbered.suffix = str_fmt(a, "-%.*s", (int)strcspn(wanted, "."), wanted);
    const char *better = sibling(a, &numbered, detect->compilers[language]);
    if (better && str_eq(siblings_version(m, detect, found, better), wanted))
        return better;
    strs_add_once(a, notes,
                  str_fmt(a, "%s is version %s, so it is not used with %s, which is %s", program,
                          said, found->program, wanted));
    return NULL;
}
