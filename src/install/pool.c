#include "install/pool.h"

#include "util/fs.h"

#include <fcntl.h>
#include <unistd.h>

/* A make that was killed takes its tokens with it, so they are counted out anew. */
static void refill(const struct pool *pool)
{
    char spare[256];
    while (read(pool->poll_fd, spare, sizeof spare) > 0)
        continue;
    for (unsigned i = 1; i < pool->jobs; i++)
        fs_write_all(pool->ends[1], "+", 1);
}

bool pool_open(struct arena *a, unsigned jobs, struct pool *out, struct diag *d)
{
    *out = (struct pool){.jobs = jobs};
    if (pipe(out->ends) != 0) /* builds inherit both ends */
        return diag_errno(d, "cannot make the job pool");
    /* A descriptor of our own: its being non-blocking must not reach make. */
    out->poll_fd =
        open(str_fmt(a, "/proc/self/fd/%d", out->ends[0]), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (out->poll_fd < 0) {
        diag_errno(d, "cannot make the job pool");
        pool_close(out);
        return false;
    }
    out->make_flags = str_fmt(a, "-j%u --jobserver-auth=%d,%d", jobs, out->ends[0], out->ends[1]);
    refill(out);
    return true;
}

void pool_close(struct pool *pool)
{
    close(pool->ends[0]);
    close(pool->ends[1]);
    if (pool->poll_fd >= 0)
        close(pool->poll_fd);
}

bool pool_take(struct pool *pool)
{
    char token;
    if (pool->builds && read(pool->poll_fd, &token, 1) != 1)
        return false;
    pool->builds++;
    return true;
}

void pool_give(struct pool *pool)
{
    if (--pool->builds)
        fs_write_all(pool->ends[1], "+", 1);
    else
        refill(pool);
}
