#include "cli/progress.h"

#include "build/plan.h"
#include "cli/output.h"
#include "store/paths.h"
#include "util/proc.h"

#include <sys/ioctl.h>
#include <unistd.h>

void follow_open(struct follower *f, const char *path)
{
    if (!f->log)
        f->log = fopen(path, "re");
}

void follow_print(struct follower *f, FILE *out)
{
    char line[4096];
    if (!f->log)
        return;
    clearerr(f->log);
    while (fgets(line, sizeof line, f->log)) {
        if (f->label && !f->mid_line)
            fprintf(out, "%s | ", f->label);
        fputs(line, out);
        f->mid_line = !str_ends(line, "\n");
    }
    fflush(out);
}

void follow_close(struct follower *f)
{
    if (f->log)
        fclose(f->log);
    f->log = NULL;
}

struct activity {
    const struct node *node;
    const char *phase; /* NULL while it is fetched */
    double started, done, total;
    struct follower output;
};

static struct activity *activity_for(struct progress *p, const struct node *node)
{
    EACH (activity, p->activities)
        if (activity->node == node)
            return activity;
    PUSH(p->arena, p->activities, {.node = node, .started = proc_clock()});
    return &p->activities.at[p->activities.n - 1];
}

static void drop_activity(struct progress *p, const struct node *node)
{
    size_t kept = 0;
    EACH (activity, p->activities)
        if (activity->node != node)
            p->activities.at[kept++] = *activity;
        else
            follow_close(&activity->output);
    p->activities.n = kept;
}

void progress_end(struct progress *p)
{
    if (p->lines_drawn)
        fprintf(stderr, "\033[%zuA\033[J", p->lines_drawn);
    p->lines_drawn = 0;
}

static const char *verb_for(const struct node *node, const char *phase)
{
    return !phase                                ? "Fetching"
           : node->install.state == NODE_CACHED  ? "Restoring"
           : node_origin(node) == FROM_RELINKING ? "Relinking"
                                                 : "Building";
}

static const char *verb_when_done(const struct node *node)
{
    return node->install.state == NODE_CACHED    ? "Restored"
           : node_origin(node) == FROM_RELINKING ? "Relinked"
                                                 : "Installed";
}

static const char *activity_text(struct arena *a, const struct activity *activity)
{
    long seconds = (long)(proc_clock() - activity->started);
    const char *detail = activity->phase;
    if (!detail)
        detail = activity->total > 0 ? str_fmt(a, "%s of %s", bytes_text(a, activity->done),
                                               bytes_text(a, activity->total))
                                     : bytes_text(a, activity->done);
    return str_fmt(a, "%s  %s  %ld:%02ld", node_label(a, activity->node), detail, seconds / 60,
                   seconds % 60);
}

/* A line that wrapped or scrolled away could not be wiped again. */
static void draw(struct progress *p, struct arena *a)
{
    enum { VERB_WIDTH = 13, SPARE_ROWS = 3 };
    struct winsize size = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    int width = (size.ws_col > VERB_WIDTH ? size.ws_col : 80) - VERB_WIDTH;
    size_t rows = (size.ws_row > SPARE_ROWS ? size.ws_row : 24U) - SPARE_ROWS;
    progress_end(p);
    for (size_t i = 0; i < p->activities.n && i < rows; i++, p->lines_drawn++)
        print_status(a, verb_for(p->activities.at[i].node, p->activities.at[i].phase), "%.*s",
                     width, activity_text(a, &p->activities.at[i]));
    if (p->lines_drawn && p->total > 1) {
        print_status(a, "Done", "%.*s", width, str_fmt(a, "%zu of %zu", p->done, p->total));
        p->lines_drawn++;
    }
    p->drawn_at = proc_clock();
}

/* Prints the events that stay on the screen. */
static void report(struct progress *p, struct arena *a, const struct event *e)
{
    const char *label = e->node ? node_label(a, e->node) : "the store";
    progress_end(p);
    if (e->kind != EVENT_NOTICE)
        drop_activity(p, e->node);
    p->done += e->kind == EVENT_INSTALLED || e->kind == EVENT_FOUND || e->kind == EVENT_UNCHANGED;
    if (e->kind == EVENT_WAITING)
        print_status(a, "Waiting", "for %s, which is held by %s", label, e->text);
    else if (e->kind == EVENT_NOTICE)
        print_status(a, "Note", "%s%s%s", e->node ? label : "", e->node ? ": " : "", e->text);
    else if (e->kind == EVENT_QUEUED)
        print_status(a, "Queued", "%s as job %s", label, e->text);
    else if (e->kind == EVENT_FETCHED)
        print_status(a, "Fetched", "%s (%s)", label, bytes_text(a, e->done));
    else if (e->kind == EVENT_FOUND)
        print_status(a, "Found", "%s, which another hpcpkg has installed", label);
    else if (e->kind == EVENT_UNCHANGED)
        print_status(a, "Kept", "%s, since nothing that its build could read has changed", label);
    else if (e->kind == EVENT_INSTALLED && e->node)
        print_status(a, verb_when_done(e->node), "%s in %s", label, seconds_text(a, e->seconds));
    else if (e->kind == EVENT_SKIPPED)
        print_status(a, "Skipped", "%s, which needs %s", label, e->text);
    else if (e->diag)
        print_diag(e->diag, label);
}

/* A log is made anew while the source is unpacked, and a quick build's may have moved already. */
static void show_output(struct progress *p, struct arena *a, const struct event *e)
{
    EACH (activity, p->activities) {
        const struct node *node = activity->node;
        if (!activity->phase || str_eq(activity->phase, "unpack"))
            continue;
        activity->output.label = p->total > 1 ? node->name : NULL;
        follow_open(&activity->output, plan_log_path(a, node, p->logs_of));
        if (e->node == node && e->kind == EVENT_INSTALLED)
            follow_open(&activity->output, meta_path(a, node->install.prefix, META_BUILD_LOG));
        follow_print(&activity->output, stderr);
    }
}

static void notify(void *context, const struct event *e)
{
    struct progress *p = context;
    struct arena scratch = {0};
    bool live = is_terminal(stderr) && !p->logs_of;
    if (p->logs_of)
        show_output(p, &scratch, e);
    if (e->kind == EVENT_PHASE || e->kind == EVENT_FETCHING) {
        activity_for(p, e->node)->phase = e->text;
        if (!live && e->kind == EVENT_FETCHING)
            print_status(&scratch, verb_for(e->node, e->text), "%s", node_label(&scratch, e->node));
        else if (!live)
            print_status(&scratch, verb_for(e->node, e->text), "%s  %s",
                         node_label(&scratch, e->node), e->text);
    } else if (e->kind == EVENT_BYTES) {
        activity_for(p, e->node)->done = e->done;
        activity_for(p, e->node)->total = e->total;
    } else if (e->kind != EVENT_TICK) {
        report(p, &scratch, e);
    }
    if (live && (!p->lines_drawn || proc_clock() - p->drawn_at >= 0.1))
        draw(p, &scratch);
    arena_free(&scratch);
}

struct observer progress_observer(struct progress *p)
{
    return (struct observer){notify, p};
}
