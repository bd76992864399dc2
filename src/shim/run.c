/* What the three kinds of shim share: their notes, their environment, and running the real thing.
 */
#include "shim/shim.h"

#include "util/fs.h"
#include "util/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CANNOT_RUN = 127 };

static _Noreturn void give_up(const char *verb, const char *path)
{
    fprintf(stderr, "hpcpkg: cannot %s %s: %s\n", verb, path, strerror(errno));
    _exit(CANNOT_RUN);
}

static void write_or_give_up(const char *path, int flags, const char *text)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (fd < 0 || !fs_write_all(fd, text, strlen(text)) || close(fd) != 0)
        give_up("write", path);
}

void shim_note(const struct shim *s, const char *log, const char *line)
{
    write_or_give_up(path_join(s->arena, s->dir, log), O_APPEND, str_fmt(s->arena, "%s\n", line));
}

const char *shim_ident(struct arena *a, const char *source, strs details)
{
    strs words = STRS(a, path_base(str_or(source, "-")));
    strs_extend(a, &words, details);
    EACH (word, words)
        *word = str_replace_chars(a, *word, "\"'\\ \t\n?", "_");
    return str_fmt(a, IDENT_WORD " %s", strs_join(a, words, " "));
}

/* The stage's tools are beside them, and are no shims. */
static bool is_of_shims(const struct shim *s, const char *dir)
{
    const char *bin = path_absolute(s->arena, "/", shim_order(s, ORDER_BIN));
    const char *plain =
        strstr(dir, "/" SHIM_DIR) && *dir == '/' ? path_absolute(s->arena, "/", dir) : "";
    return *plain && shim_is_within(s, ORDER_OWN_DIRS, plain) &&
           (str_eq(plain, bin) || str_ends(plain, "/" SHIM_DIR) ||
            str_ends(plain, "/" SHIM_DIR "/" SHIM_LINKERS));
}

strs shim_foreign_dirs(const struct shim *s, const char *variable)
{
    strs all = str_split(s->arena, str_or(getenv(variable), ""), ":"), dirs = {0};
    EACH (dir, all)
        if (!is_of_shims(s, *dir))
            PUSH(s->arena, dirs, *dir);
    return dirs;
}

void shim_set_dirs(struct arena *a, const char *variable, strs dirs)
{
    if (dirs.n)
        setenv(variable, strs_join(a, dirs, ":"), true);
    else
        unsetenv(variable);
}

const char *shim_driver(struct arena *a)
{
    const char *name = getenv("COLLECT_GCC");
    if (!name || *name == '/')
        return name;
    return strchr(name, '/') ? path_absolute(a, NULL, name)
                             : str_or(path_search(a, path_dirs(a), name), name);
}

const char *shim_ask(struct arena *a, const char *program, strs words)
{
    struct proc p = {.argv = STRS(a, program)};
    strs_extend(a, &p.argv, words);
    return proc_run(a, &p, &(struct diag){.arena = a}) ? p.output : NULL;
}

/* A line that came in a file may be too long for the kernel. */
static strs in_response_file(const struct shim *s, strs words)
{
    struct arena *a = s->arena;
    struct buf text = {.arena = a};
    EACH (word, words) {
        for (const char *c = *word; *c; c++)
            buf_fmt(&text, "%s%c", strchr(" \t\r\n\"'\\", *c) ? "\\" : "", *c);
        buf_add(&text, **word ? "\n" : "\"\"\n");
    }
    const char *path = str_fmt(a, "%s/%d.words", s->dir, (int)getpid());
    write_or_give_up(path, O_TRUNC, buf_text(&text));
    return STRS(a, str_fmt(a, "@%s", path));
}

void shim_exec(const struct shim *s, const char *program, strs words, strs given)
{
    enum { MOST_WORDS = 1000 };
    struct arena *a = s->arena;
    strs argv = STRS(a, program);
    bool came_in_a_file = false;
    EACH (word, given)
        came_in_a_file |= **word == '@';
    strs_extend(a, &argv,
                came_in_a_file && words.n > MOST_WORDS ? in_response_file(s, words) : words);
    PUSH(a, argv, NULL);
    execvp(program, (char **)argv.at);
    give_up("run", program);
}
