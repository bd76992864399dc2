#include "host/memo.h"

#include "util/cache.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <time.h>

enum { MOST_ANSWERS = 300, PROBE_SECONDS = 20, RETRY_SECONDS = 60 };

/* An answer starts with one of these. */
#define FOUND "+"
#define NOTHING "-"

struct memo memo_open(struct arena *a, const char *cache_dir)
{
    return (struct memo){.arena = a, .path = path_join(a, cache_dir, "probes-1.json")};
}

static void remember(struct memo *m, const char *key, const char *answer)
{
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
    cache_store(m->path, text, strlen(text));
    m->dirty = false;
}

struct question {
    const char *key, *answer;
    bool worth_keeping;
};

/* False if there is no such file. */
static bool ask(struct memo *m, const char *file, const char *about, struct question *q)
{
    struct stat st;
    struct timespec now;
    if (stat(file, &st) != 0)
        return false;
    if (!m->loaded)
        load(m);
    clock_gettime(CLOCK_REALTIME, &now);
    q->key = str_fmt(m->arena, "%016" PRIx64 "%016" PRIx64, fs_stamp(&st),
                     hash_bytes(about, strlen(about)));
    q->answer = map_get(&m->answers, q->key);
    q->worth_keeping = !fs_too_new(&st, &now);
    return true;
}

static void answer(struct memo *m, struct question *q, const char *found)
{
    q->answer = found ? str_fmt(m->arena, FOUND "%s", found) : NOTHING;
    if (q->worth_keeping) {
        remember(m, q->key, q->answer);
        m->dirty = true;
    }
}

const char *memo_run(struct memo *m, strs argv, const char *pattern, const char *context)
{
    struct arena *a = m->arena;
    struct question q;
    if (!ask(m, argv.at[0], str_fmt(a, "%s\n%s\n%s", strs_join(a, argv, "\n"), pattern, context),
             &q))
        return NULL;
    /* A failure may be a licence server's, so it counts only until the minute is over. */
    const char *key = q.key,
               *key_of_failure = str_fmt(a, "%s@%lld", key, (long long)time(NULL) / RETRY_SECONDS);
    q.answer = str_or(q.answer, map_get(&m->answers, key_of_failure));
    if (!q.answer) {
        struct diag ignored = {.arena = a};
        strs env = env_current(a);
        env_set(a, &env, "LC_ALL", "C");
        struct proc proc = {.argv = argv, .env = &env, .dir = "/", .timeout = PROBE_SECONDS};
        bool ran = proc_run(a, &proc, &ignored);
        q.key = ran ? key : key_of_failure;
        answer(m, &q, ran ? pattern_find(a, pattern, proc.output) : NULL);
    }
    return str_after(q.answer, FOUND);
}

strs memo_list(struct memo *m, const char *dir, const char *glob)
{
    struct arena *a = m->arena;
    struct question q;
    if (!ask(m, dir, str_fmt(a, "%s\n%s", dir, glob), &q))
        return (strs){0};
    if (!q.answer) {
        struct diag ignored = {.arena = a};
        strs names, matches = {0};
        fs_list(a, dir, &names, &ignored);
        EACH (name, names)
            if (fnmatch(glob, *name, 0) == 0)
                PUSH(a, matches, *name);
        answer(m, &q, strs_join(a, matches, "/"));
    }
    return str_split(a, str_or(str_after(q.answer, FOUND), ""), "/");
}
