#include "install/worker.h"

#include "util/fs.h"
#include "util/json.h"
#include "util/proc.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void kill_own_group(int signal_number)
{
    (void)signal_number;
    /* NOLINTNEXTLINE(bugprone-signal-handler,cert-sig30-c): it makes only safe system calls */
    proc_kill_descendants();
    kill(0, SIGKILL);
}

/* An event is one line of JSON. */
static void send_event(void *context, const struct event *event)
{
    struct arena scratch = {0};
    json_t *value = json_pack("{s:i, s:f, s:f}", "kind", event->kind, "done", event->done, "total",
                              event->total);
    json_put(value, "text", event->text);
    if (event->diag) {
        const struct diag *d = event->diag;
        json_put(value, "message", d->message);
        json_put(value, "file", d->loc.file);
        json_object_set_new(value, "numbers",
                            json_pack("[i, i, i]", d->kind, d->loc.line, d->loc.column));
        json_object_set_new(value, "notes", json_texts(d->notes));
        json_object_set_new(value, "hints", json_texts(d->hints));
    }
    const char *line = str_fmt(&scratch, "%s\n", json_compact(&scratch, value));
    fs_write_all(*(int *)context, line, strlen(line));
    arena_free(&scratch);
}

static struct event parse_event(struct arena *a, const char *line)
{
    json_t *value = json_loads(line, 0, NULL);
    struct event event = {.kind =
                              (enum event_kind)json_integer_value(json_object_get(value, "kind")),
                          .text = json_get(a, value, "text"),
                          .done = json_number_value(json_object_get(value, "done")),
                          .total = json_number_value(json_object_get(value, "total"))};
    int kind = 0, row = 0, column = 0;
    if (json_unpack(json_object_get(value, "numbers"), "[i, i, i]", &kind, &row, &column) == 0) {
        struct diag *d = NEW(a, struct diag);
        *d = (struct diag){.arena = a,
                           .kind = (enum diag_kind)kind,
                           .message = json_get(a, value, "message"),
                           .loc = {json_get(a, value, "file"), (unsigned)row, (unsigned)column},
                           .notes = json_strs(a, json_object_get(value, "notes")),
                           .hints = json_strs(a, json_object_get(value, "hints"))};
        event.diag = d;
    }
    json_decref(value);
    return event;
}

/* So that a prompt fails and does not wait. A new session would do that too, but the kernel gives
 * each session its own share of the CPU, whatever the user's `nice`. */
static void leave_terminal(void)
{
    int fd = open("/dev/tty", O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        ioctl(fd, TIOCNOTTY);
        close(fd);
    }
}

static _Noreturn void work(pid_t parent, int fd, worker_body *body, void *context)
{
    sigset_t none;
    sigemptyset(&none);
    if (setpgid(0, 0) != 0)
        _exit(1);
    leave_terminal();
    proc_adopt_orphans();
    signal(SIGTERM, kill_own_group);
    signal(SIGPIPE, kill_own_group);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (getppid() == parent)
        body(context, (struct observer){send_event, &fd});
    proc_kill_descendants();
    _exit(0);
}

bool worker_start(struct arena *a, struct worker *w, const struct node *node, worker_body *body,
                  void *context, struct diag *d)
{
    int ends[2];
    pid_t parent = getpid();
    if (pipe2(ends, O_CLOEXEC) != 0)
        return diag_errno(d, "cannot start a worker");
    fflush(NULL);
    *w = (struct worker){.pid = fork(), .fd = ends[0], .input = {.arena = a}, .node = node};
    if (w->pid == 0) {
        close(ends[0]);
        work(parent, ends[1], body, context);
    }
    bool ok = w->pid > 0 || diag_errno(d, "cannot start a worker");
    close(ends[1]);
    if (!ok)
        close(ends[0]);
    return ok;
}

bool worker_listen(struct worker *w, struct observer observer)
{
    char chunk[4096];
    ssize_t got = read(w->fd, chunk, sizeof chunk);
    if (got <= 0)
        return got < 0 && errno == EINTR;
    for (ssize_t i = 0; i < got; i++) {
        buf_char(&w->input, chunk[i]);
        if (chunk[i] != '\n')
            continue;
        struct event event = parse_event(w->input.arena, w->input.bytes);
        event.node = w->node;
        w->input.n = 0;
        if (event_is_outcome(&event))
            w->outcome = event;
        else
            observer_tell(observer, event);
    }
    return true;
}

void worker_finish(struct worker *w)
{
    int status = 0;
    siginfo_t ended;
    kill(w->pid, SIGTERM);
    while (waitid(P_PID, (id_t)w->pid, &ended, WEXITED | WNOWAIT) < 0 && errno == EINTR)
        continue;
    /* In case it was killed outright. The group's number is ours only until it is reaped. */
    kill(-w->pid, SIGKILL);
    while (waitpid(w->pid, &status, 0) < 0 && errno == EINTR)
        continue;
    close(w->fd);
    w->pid = 0;
    if (event_is_outcome(&w->outcome))
        return;
    struct diag *d = NEW(w->input.arena, struct diag);
    d->arena = w->input.arena;
    diag_fail(d, "its worker process ended early: %s",
              WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "no reason given");
    w->outcome = (struct event){.kind = EVENT_FAILED, .node = w->node, .diag = d};
}

bool worker_run(worker_body *body, void *context, struct observer observer, struct diag *d)
{
    struct worker w;
    if (!worker_start(d->arena, &w, NULL, body, context, d))
        return false;
    while (worker_listen(&w, observer))
        continue;
    worker_finish(&w);
    if (w.outcome.kind != EVENT_FAILED)
        return true;
    *d = *w.outcome.diag;
    return false;
}
