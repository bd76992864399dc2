#include "host/launcher.h"

#include "util/fs.h"
#include "util/map.h"
#include "util/proc.h"

#include <ctype.h>
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

/* A longer script is a program in its own right. Only the variables at its start count. */
enum { MOST_BYTES = 8192, MOST_DEPTH = 3 };

/* These differ from one command to the next, and a probe sets its own. */
static const char *const PASSING[] = {"_", "OLDPWD", "PWD", "SHLVL"};

struct walk {
    struct arena *arena;
    const char *name; /* of the program */
    strs env, path;
    VEC(struct stat) visited;
    struct timespec now;
    struct launcher *out;
};

static void mix(struct walk *w, uint64_t value)
{
    const uint64_t both[] = {w->out->stamp, value};
    w->out->stamp = hash_bytes(both, sizeof both);
}

/* NULL for a file that is not text. */
static const char *start_of(struct arena *a, const char *path)
{
    char bytes[MOST_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    ssize_t n = read(fd, bytes, sizeof bytes);
    close(fd);
    return n > 0 && !memchr(bytes, 0, (size_t)n) ? str_ndup(a, bytes, (size_t)n) : NULL;
}

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

static bool names(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strstr(at, name)); at++)
        if ((at == text || !is_name_char(at[-1])) && !is_name_char(at[strlen(name)]))
            return true;
    return false;
}

static void follow(struct walk *w, const char *path, unsigned depth);

static void follow_variables(struct walk *w, const char *text, unsigned depth)
{
    EACH (line, w->env) {
        size_t length = strcspn(*line, "=");
        const char *name = str_ndup(w->arena, *line, length);
        bool wanted = (*line)[length] && names(text, name);
        for (size_t i = 0; i < COUNT(PASSING); i++)
            wanted &= !str_eq(name, PASSING[i]);
        if (!wanted)
            continue;
        strs_add_once(w->arena, &w->out->variables, name);
        if ((*line)[length + 1] == '/')
            follow(w, *line + length + 1, depth);
    }
}

/* Each absolute path but for one that is written to, and the program after each `exec`. */
static void follow_words(struct walk *w, const char *text, unsigned depth)
{
    static const char *const separators = " \t\r\n\"'`;|&(){}<>=:!,";
    bool written = false, executed = false;
    for (const char *at = text; *at;) {
        size_t length = strcspn(at, separators);
        if (!length) {
            written |= *at++ == '>';
            continue;
        }
        const char *word = at + (str_starts(at, "-/") ? 1 : 0); /* as in ${CC:-/usr/bin/gcc} */
        if (!written && (*word == '/' || executed)) {
            word = str_ndup(w->arena, word, length - (size_t)(word - at));
            follow(w, *word == '/' ? word : path_search(w->arena, w->path, word), depth);
        }
        executed = length == strlen("exec") && str_starts(at, "exec");
        written = false;
        at += length;
    }
}

static void follow_text(struct walk *w, const char *text, unsigned depth)
{
    follow_variables(w, text, depth);
    if (strlen(text) < MOST_BYTES)
        follow_words(w, text, depth);
}

static void mix_file(struct walk *w, const struct stat *st)
{
    mix(w, fs_stamp(st));
    w->out->too_new |= fs_too_new(st, &w->now);
}

/* Of a folder, it counts which one it is, and the program of the same name in it. */
static void follow(struct walk *w, const char *path, unsigned depth)
{
    struct arena *a = w->arena;
    struct stat st;
    if (!path || stat(path, &st) != 0)
        return;
    EACH (known, w->visited)
        if (known->st_ino == st.st_ino && known->st_dev == st.st_dev)
            return;
    PUSH(a, w->visited, st);
    if (S_ISDIR(st.st_mode) && depth < MOST_DEPTH) {
        mix(w, st.st_ino);
        follow(w, path_join(a, path, w->name), depth + 1);
        follow(w, str_fmt(a, "%s/bin/%s", path, w->name), depth + 1);
    } else if (S_ISREG(st.st_mode) && st.st_size) {
        const char *text = depth < MOST_DEPTH ? start_of(a, path) : NULL;
        mix_file(w, &st);
        if (text)
            follow_text(w, text, depth + 1);
    }
}

bool launcher_examine(struct arena *a, const char *program, strs env, struct launcher *out)
{
    struct stat st;
    if (lstat(program, &st) != 0)
        return false;
    *out = (struct launcher){.is_link = S_ISLNK(st.st_mode)};
    if (out->is_link && stat(program, &st) != 0)
        return false;
    const char *text = start_of(a, program);
    out->is_script = text && str_starts(text, "#!");
    struct walk w = {
        .arena = a, .name = path_base(program), .env = env, .path = env_path(a, env), .out = out};
    PUSH(a, w.visited, st);
    clock_gettime(CLOCK_REALTIME, &w.now);
    mix_file(&w, &st);
    if (out->is_script) {
        PUSH(a, out->variables, "PATH");
        follow_text(&w, text, 0);
    }
    /* It may run the next program of its own name. */
    for (size_t i = 0; (out->is_script || out->is_link) && i < w.path.n; i++)
        follow(&w, path_join(a, w.path.at[i], w.name), 1);
    strs_sort(out->variables);
    EACH (name, out->variables) {
        const char *line = str_fmt(a, "%s=%s", *name, str_or(env_get(env, *name), ""));
        mix(&w, hash_bytes(line, strlen(line)));
    }
    return true;
}
