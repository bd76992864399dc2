#include "install/jobserver.h"

#include "util/fs.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* A make that was killed takes its tokens with it, so they are counted out anew. */
static void refill(const struct jobserver *pool)
{
    char spare[256];
    if (pool->joined)
        return;
    while (read(pool->poll_fd, spare, sizeof spare) > 0)
        continue;
    for (unsigned i = 1; i < pool->jobs; i++)
        fs_write_all(pool->ends[1], "+", 1);
}

static bool is_pipe(int fd)
{
    struct stat st;
    return fstat(fd, &st) == 0 && S_ISFIFO(st.st_mode);
}

/* `auth` is `fifo:PATH` or `R,W`. Builds always get descriptors, since make 4.3 stops at a path.
 * Make names the descriptors even to a rule for which it has closed them. */
static bool open_outer(const char *auth, int ends[2])
{
    char *comma;
    const char *path = str_after(auth, "fifo:");
    long first = strtol(auth, &comma, 10);
    ends[0] = path ? open(path, O_RDWR) : *comma == ',' ? dup((int)first) : -1;
    ends[1] = ends[0] < 0 ? -1 : dup(path ? ends[0] : (int)strtol(comma + 1, NULL, 10));
    if (is_pipe(ends[0]) && is_pipe(ends[1]))
        return true;
    for (int i = 0; i < 2; i++)
        if (ends[i] >= 0)
            close(ends[i]);
    return false;
}

static bool join_outer(struct jobserver *pool)
{
    strs words = str_split(pool->arena, str_or(getenv("MAKEFLAGS"), ""), " ");
    const char *auth = NULL;
    unsigned long jobs = 0;
    EACH (word, words) {
        auth = str_or(str_after(*word, "--jobserver-auth="),
                      str_or(str_after(*word, "--jobserver-fds="), auth));
        jobs = str_starts(*word, "-j") ? strtoul(*word + 2, NULL, 10) : jobs;
    }
    if (!auth || !open_outer(auth, pool->ends))
        return false;
    pool->jobs = jobs ? (unsigned)jobs : pool->jobs;
    return true;
}

bool jobserver_open(struct arena *a, unsigned jobs, bool may_join, struct jobserver *out,
                    struct diag *d)
{
    *out = (struct jobserver){.arena = a, .jobs = jobs};
    out->joined = may_join && join_outer(out);
    if (!out->joined && pipe(out->ends) != 0) /* builds inherit both ends */
        return diag_errno(d, "cannot make the job pool");
    /* A descriptor of our own: its being non-blocking must not reach make. */
    out->poll_fd =
        open(str_fmt(a, "/proc/self/fd/%d", out->ends[0]), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (out->poll_fd < 0) {
        diag_errno(d, "cannot make the job pool");
        jobserver_close(out);
        return false;
    }
    out->make_flags =
        str_fmt(a, "-j%u --jobserver-auth=%d,%d", out->jobs, out->ends[0], out->ends[1]);
    refill(out);
    return true;
}

void jobserver_close(struct jobserver *pool)
{
    close(pool->ends[0]);
    close(pool->ends[1]);
    if (pool->poll_fd >= 0)
        close(pool->poll_fd);
}

bool jobserver_take(struct jobserver *pool)
{
    char token;
    if (pool->busy && read(pool->poll_fd, &token, 1) != 1)
        return false;
    if (pool->busy)
        PUSH(pool->arena, pool->held, token);
    pool->busy = true;
    return true;
}

void jobserver_give(struct jobserver *pool)
{
    pool->busy = pool->held.n;
    if (pool->busy)
        fs_write_all(pool->ends[1], &pool->held.at[--pool->held.n], 1);
    else
        refill(pool);
}
