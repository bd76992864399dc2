#include "host/compiler_needs.h"

#include "graph/env.h"
#include "graph/prefix.h"
#include "host/launcher.h"
#include "util/fs.h"
#include "util/proc.h"

#include <fnmatch.h>

struct experiment {
    struct memo *memo;
    struct question question;
    env_changes given; /* every time that the compiler is asked */
    const char *answer;
};

strs compiler_needs_env(const struct memo *m, const char *program, env_changes changes)
{
    struct arena *a = m->arena;
    strs env = STRS(a, str_fmt(a, "PATH=%s:/usr/bin:/bin:/usr/sbin:/sbin", path_dir(a, program)),
                    str_fmt(a, "HOME=%s", path_dir(a, m->path)));
    EACH (change, changes)
        if (!change->when.n && !strstr(str_or(change->value, ""), "${"))
            env_apply(a, &env, (env_changes){.at = change, .n = 1});
    return env;
}

static bool is_list(const char *name)
{
    return str_ends(name, "PATH");
}

/* One of our own installs, in view through its module, is no part of the host. */
static const char *hosts_folders(struct arena *a, const char *list)
{
    strs all = str_split(a, list, ":"), kept = {0};
    EACH (dir, all)
        if (**dir == '/' && !fs_exists(path_join(a, path_dir(a, *dir), PREFIX_META)))
            strs_add_once(a, &kept, *dir);
    return strs_join(a, kept, ":");
}

/* The user's variables whose names match, in order of name. */
static env_changes user_variables(struct arena *a, strs env, strs globs)
{
    strs names = {0};
    env_changes changes = {0};
    EACH (glob, globs)
        EACH (line, env) {
            const char *name = str_ndup(a, *line, strcspn(*line, "="));
            if (fnmatch(*glob, name, 0) == 0 && env_get(env, name) && !strstr(*line, "${"))
                strs_add_once(a, &names, name);
        }
    strs_sort(names);
    EACH (name, names) {
        const char *value = env_get(env, *name);
        PUSH(a, changes,
             {.action = is_list(*name) ? ENV_PREPEND : ENV_SET,
              .name = *name,
              .value = is_list(*name) ? hosts_folders(a, value) : value,
              .separator = ":",
              .is_private = true});
    }
    return changes;
}

/* Those that are given, and those of `more` that still have a value. */
static env_changes given_and(const struct experiment *t, env_changes more)
{
    env_changes all = {0};
    PUSH_ALL(t->memo->arena, all, t->given);
    EACH (change, more)
        if (change->value)
            PUSH(t->memo->arena, all, *change);
    return all;
}

static const char *ask_with(struct experiment *t, env_changes more)
{
    t->question.env = compiler_needs_env(t->memo, t->question.argv.at[0], given_and(t, more));
    return memo_ask(t->memo, t->question).found;
}

/* Drops one of `changes` if the answer stays, else cuts a list down to a folder that will do. */
static void cut_down(struct experiment *t, env_changes changes, struct env_change *change)
{
    const char *whole = change->value;
    strs folders = is_list(change->name) ? str_split(t->memo->arena, whole, ":") : (strs){0};
    for (size_t i = 0; i <= folders.n; i++) {
        change->value = i ? folders.at[i - 1] : NULL;
        if (str_eq(ask_with(t, changes), t->answer))
            return;
    }
    change->value = whole;
}

static bool leads_to_another_name(struct arena *a, const char *program)
{
    return !str_eq(path_base(path_real_or_same(a, program)), path_base(program));
}

struct compiler_needs compiler_needs_find(struct memo *m, strs argv, const char *pattern,
                                          strs variables)
{
    struct arena *a = m->arena;
    strs here = env_current(a);
    struct launcher program;
    struct experiment t = {
        m, {argv, pattern, .may_fail = true}, user_variables(a, here, variables), NULL};
    struct compiler_needs needs = {.env = t.given};
    if (!launcher_examine(a, argv.at[0], here, &program))
        return needs;
    if (!program.is_script || program.is_link) {
        t.question.env = compiler_needs_env(m, argv.at[0], t.given);
        env_set(a, &t.question.env, "PATH", "/nonexistent");
        needs.asked_in = t.question.env;
        struct answer alone = memo_ask(m, t.question);
        needs.answer = alone.found;
        needs.stands_alone = alone.ran && !program.is_script;
        needs.passes_on = !alone.ran && leads_to_another_name(a, argv.at[0]);
        if (needs.stands_alone)
            return needs;
    }
    strs names = STRS(a, "PATH", "LD_LIBRARY_PATH");
    strs_extend(a, &names, program.variables);
    env_changes changes = user_variables(a, here, names);
    t.question.may_fail = false;
    needs.answer = t.answer = ask_with(&t, changes);
    t.question.may_fail = true;
    needs.asked_in = t.question.env;
    if (!t.answer || str_eq(ask_with(&t, (env_changes){0}), t.answer))
        return needs;
    EACH (change, changes)
        cut_down(&t, changes, change);
    needs.env = given_and(&t, changes);
    needs.passes_on = true;
    return needs;
}
