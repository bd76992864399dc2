#include "host/memo.h"

#include "host/launcher.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/pattern.h"
#include "util/proc.h"
#include "util/user_cache.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <time.h>

enum { MOST_ANSWERS = 400, PROBE_SECONDS = 20, RETRY_SECONDS = 60 };

/* An answer starts with one of these. */
#define FOUND "+"
#define NOTHING "-"
#define FAILED "!"

struct memo memo_open(struct arena *a, const char *cache_dir)
{
    return (struct memo){.arena = a, .path = path_join(a, cache_dir, "probes-2.json")};
}

static void remember(struct memo *m, const char *key, const char *answer)
{
    if (!map_get(&m->answers, key))
        PUSH(m->arena, m->keys, key);
    map_put(m->arena, &m->answers, key, answer);
}

static void load(struct memo *m)
{
    struct diag ignored = {.arena = m->arena};
    json_t *pairs;
    m->loaded = true;
    if (!json_read(m->path, &pairs, &ignored))
        return;
    strs texts = json_strs(m->arena, pairs);
    for (size_t i = 0; i + 1 < texts.n; i += 2)
        remember(m, texts.at[i], texts.at[i + 1]);
    json_decref(pairs);
}

void memo_save(struct memo *m)
{
    if (!m->dirty)
        return;
    strs pairs = {0};
    for (size_t i = m->keys.n > MOST_ANSWERS ? m->keys.n - MOST_ANSWERS : 0; i < m->keys.n; i++) {
        PUSH(m->arena, pairs, m->keys.at[i]);
        PUSH(m->arena, pairs, map_get(&m->answers, m->keys.at[i]));
    }
    const char *text = json_compact(m->arena, json_texts(pairs));
    user_cache_write(m->path, text, strlen(text));
    m->dirty = false;
}

void memo_forget(struct memo *m)
{
    *m = (struct memo){.arena = m->arena, .path = m->path, .loaded = true, .dirty = true};
}

static const char *key_of(struct memo *m, uint64_t stamp, const char *about)
{
    if (!m->loaded)
        load(m);
    return str_fmt(m->arena, "%016" PRIx64 "%016" PRIx64, stamp, hash_bytes(about, strlen(about)));
}

static void keep(struct memo *m, const char *key, const char *answer)
{
    m->dirty |= !str_eq(map_get(&m->answers, key), answer);
    remember(m, key, answer);
}

/* The output after FOUND, or FAILED. */
static const char *run(struct memo *m, const struct question *q, strs env, const char *key)
{
    struct arena *a = m->arena;
    const char *output = q->afresh ? NULL : map_get(&m->outputs, key);
    if (output)
        return output;
    strs own = {0};
    strs_extend(a, &own, env);
    env_set(a, &own, "LC_ALL", "C");
    struct proc proc = {.argv = q->argv, .env = &own, .dir = "/", .timeout = PROBE_SECONDS};
    bool ran = proc_run(a, &proc, &(struct diag){.arena = a});
    output = ran ? str_fmt(a, FOUND "%s", proc.output) : FAILED;
    map_put(a, &m->outputs, key, output);
    return output;
}

struct answer memo_ask(struct memo *m, struct question q)
{
    struct arena *a = m->arena;
    struct launcher program;
    strs env = q.env.n ? q.env : env_current(a);
    if (!launcher_examine(a, q.argv.at[0], env, &program))
        return (struct answer){0};
    const char *command = str_fmt(a, "%s\n%s\n%s", strs_join(a, q.argv, "\n"),
                                  strs_join(a, q.env, "\n"), str_or(q.context, ""));
    const char *key = key_of(m, program.stamp, str_fmt(a, "%s\n%s", command, q.pattern));
    /* A failure may be a licence server's, so it counts only until the minute is over. */
    const char *key_of_failure =
        q.may_fail ? key : str_fmt(a, "%s@%lld", key, (long long)time(NULL) / RETRY_SECONDS);
    const char *answer = str_or(map_get(&m->answers, key), map_get(&m->answers, key_of_failure));
    if (!answer || q.afresh) {
        const char *output = str_after(run(m, &q, env, key_of(m, program.stamp, command)), FOUND);
        const char *found = output ? pattern_find(a, q.pattern, output) : NULL;
        answer = found ? str_fmt(a, FOUND "%s", found) : output ? NOTHING : FAILED;
        if (!program.too_new)
            keep(m, output ? key : key_of_failure, answer);
    }
    return (struct answer){!str_eq(answer, FAILED), str_after(answer, FOUND)};
}

strs memo_list(struct memo *m, const char *dir, const char *glob)
{
    struct arena *a = m->arena;
    struct stat st;
    struct timespec now;
    if (stat(dir, &st) != 0)
        return (strs){0};
    const char *key = key_of(m, fs_stamp(&st), str_fmt(a, "%s\n%s", dir, glob));
    const char *answer = map_get(&m->answers, key);
    if (answer)
        return str_split(a, answer, "/");
    strs names, matches = {0};
    clock_gettime(CLOCK_REALTIME, &now);
    fs_list(a, dir, &names, &(struct diag){.arena = a});
    EACH (name, names)
        if (fnmatch(glob, *name, 0) == 0)
            PUSH(a, matches, *name);
    if (!fs_too_new(&st, &now))
        keep(m, key, strs_join(a, matches, "/"));
    return matches;
}
