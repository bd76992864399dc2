#include "install/tasks.h"

#include "modules/publish.h"
#include "util/proc.h"

#define SHORTEST_BUILD 0.001

static void push_ready(struct tasks *ts, struct task *t)
{
    if (t->obstacles)
        return;
    size_t i = ts->ready.n;
    PUSH(ts->in->arena, ts->ready, t);
    for (; i && ts->ready.at[(i - 1) / 2]->rank > t->rank; i = (i - 1) / 2)
        ts->ready.at[i] = ts->ready.at[(i - 1) / 2];
    ts->ready.at[i] = t;
}

static void pop_ready(task_list *heap)
{
    struct task *last = heap->at[--heap->n];
    size_t i = 0;
    for (size_t child; (child = 2 * i + 1) < heap->n; i = child) {
        child += child + 1 < heap->n && heap->at[child + 1]->rank < heap->at[child]->rank;
        if (heap->at[child]->rank >= last->rank)
            break;
        heap->at[i] = heap->at[child];
    }
    heap->at[i] = last;
}

/* Direct edges are enough: what is installed already has all that it runs with. */
static void link_needs(struct arena *a, struct task *t, const struct map *by_hash)
{
    EACH (edge, t->node->deps) {
        struct task *need = map_get(by_hash, edge->node->hash);
        if (need && (t->node->install.state == NODE_TO_BUILD || (edge->types & DEP_RUNTIME))) {
            PUSH(a, t->needs, need);
            PUSH(a, need->dependents, t);
            t->obstacles++;
        }
    }
}

static int compare_heights(const void *x, const void *y)
{
    const struct task *p = *(struct task *const *)x, *q = *(struct task *const *)y;
    if (p->height != q->height)
        return p->height > q->height ? -1 : 1;
    return strcmp(p->node->name, q->node->name);
}

static void put_in_order(struct tasks *ts)
{
    for (size_t i = ts->all.n; i-- > 0;) {
        struct task *t = ts->all.at[i];
        const struct recipe *recipe = t->node->today.recipe;
        double seconds =
            timings_estimate(&ts->timings, t->node->name, recipe ? recipe->build.minutes : 0);
        t->height += seconds > SHORTEST_BUILD ? seconds : SHORTEST_BUILD;
        EACH (need, t->needs)
            if ((*need)->height < t->height)
                (*need)->height = t->height;
    }
    SORT(ts->all, compare_heights);
    for (size_t i = 0; i < ts->all.n; i++) {
        ts->all.at[i]->rank = i;
        push_ready(ts, ts->all.at[i]);
    }
}

struct tasks tasks_open(struct installer *in, nodes list, nodes roots, enum task_goal goal)
{
    struct arena *a = in->arena;
    struct tasks ts = {.in = in, .goal = goal, .timings = timings_open(a, in->store->root)};
    struct map by_hash = {0};
    EACH (node, list) {
        struct task *t = NEW(a, struct task);
        t->node = *node;
        if (goal != GOAL_FETCH)
            link_needs(a, t, &by_hash);
        map_put(a, &by_hash, t->node->hash, t);
        PUSH(a, ts.all, t);
    }
    EACH (root, roots) {
        struct task *t = map_get(&by_hash, (*root)->hash);
        if (t)
            t->requested = true;
    }
    put_in_order(&ts);
    return ts;
}

void tasks_close(struct tasks *ts)
{
    timings_close(ts->in->arena, &ts->timings);
}

bool tasks_sum_up(const struct tasks *ts, struct diag *d)
{
    enum { MOST_NAMED = 8 };
    struct arena *a = ts->in->arena;
    strs failed = {0};
    if (ts->in->interrupted_by)
        return diag_fail(d, "stopped: %s", strsignal(ts->in->interrupted_by));
    if (ts->has_refused)
        ts->in->refusals->call_for_builds = tasks_may_start(ts);
    EACH (t, ts->all)
        if ((*t)->state == TASK_FAILED || (*t)->state == TASK_REFUSED)
            PUSH(a, failed, node_label(a, (*t)->node));
    if (failed.n)
        diag_set(d, ts->worst ? ts->worst : DIAG_FAILED, NO_LOC, "%s could not be %s",
                 strs_phrase(a, failed, "and", MOST_NAMED),
                 ts->goal == GOAL_FETCH ? "fetched" : "installed");
    return !failed.n;
}

bool tasks_may_start(const struct tasks *ts)
{
    return !ts->in->interrupted_by && (ts->worst == DIAG_NONE || ts->in->options.keep_going);
}

struct task *tasks_first_ready(struct tasks *ts)
{
    for (; ts->ready.n; pop_ready(&ts->ready))
        if (ts->ready.at[0]->state == TASK_WAITING && !ts->ready.at[0]->obstacles)
            return ts->ready.at[0];
    return NULL;
}

void task_hold(struct task *t)
{
    t->obstacles++;
}

void task_release(struct tasks *ts, struct task *t)
{
    t->obstacles--;
    push_ready(ts, t);
}

void task_put_back(struct tasks *ts, struct task *t)
{
    t->state = TASK_WAITING;
    push_ready(ts, t);
}

void task_tell(const struct tasks *ts, struct task *t, struct event event)
{
    /* A suite counts as failed from its start until something follows it. */
    if (event.kind == EVENT_PHASE && str_eq(event.text, PHASE_NAMES[PHASE_TEST]))
        t->suite = SUITE_FAILED;
    else if (t->suite == SUITE_FAILED &&
             (event.kind == EVENT_PHASE || event.kind == EVENT_INSTALLED))
        t->suite = SUITE_PASSED;
    event.node = t->node;
    event.suite = t->suite;
    event.seconds = t->started > 0 ? proc_clock() - t->started : 0;
    observer_tell(ts->in->observer, event);
}

bool task_publish(struct tasks *ts, struct task *t, struct diag *d)
{
    bool ok = publish_install(&ts->in->publisher, t->node, d);
    EACH (warning, d->warnings)
        task_tell(ts, t, (struct event){.kind = EVENT_NOTICE, .text = *warning});
    d->warnings.n = 0;
    return ok;
}

/* When the install stops at a failure, all that has not started is left out, and none is named. */
static void skip_dependents(struct tasks *ts, const struct task *lost)
{
    EACH (each, lost->dependents) {
        struct task *t = *each;
        if (t->state > TASK_STARTED)
            continue;
        if (ts->in->options.keep_going || t->state == TASK_STARTED)
            task_tell(ts, t, (struct event){.kind = EVENT_SKIPPED, .text = lost->node->name});
        t->state = TASK_SKIPPED;
        skip_dependents(ts, t);
    }
}

void task_end(struct tasks *ts, struct task *t, struct event outcome)
{
    task_tell(ts, t, outcome);
    t->is_unchanged = outcome.kind == EVENT_UNCHANGED;
    t->state = outcome.kind == EVENT_FAILED ? TASK_FAILED : TASK_DONE;
    if (t->state == TASK_DONE) {
        EACH (dependent, t->dependents)
            task_release(ts, *dependent);
        return;
    }
    enum diag_kind kind = outcome.diag->kind == DIAG_NONE ? DIAG_FAILED : outcome.diag->kind;
    ts->worst = kind > ts->worst ? kind : ts->worst;
    skip_dependents(ts, t);
}

void task_fail(struct tasks *ts, struct task *t, const struct diag *d)
{
    task_end(ts, t, (struct event){.kind = EVENT_FAILED, .diag = d});
}

void task_refuse(struct tasks *ts, struct task *t, const struct diag *why)
{
    enum { MOST_NAMED = 4 };
    struct arena *a = ts->in->arena;
    const char *text = why->notes.n ? str_fmt(a, "%s: %s", why->message,
                                              strs_phrase(a, why->notes, "and", MOST_NAMED))
                                    : why->message;
    task_tell(ts, t, (struct event){.kind = EVENT_ABANDONED});
    if (t->node->install.state == NODE_CACHED)
        task_tell(
            ts, t,
            (struct event){.kind = EVENT_NOTICE,
                           .text = str_fmt(a, "it is not restored but built, since %s", text)});
    t->state = TASK_REFUSED;
    ts->has_refused = true;
    PUSH(a, ts->in->refusals->all, {t->node, text});
}
