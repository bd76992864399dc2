/* The commands that show the root's generations and its named stacks: history and stack. */
#include "cli/output.h"
#include "cli/session.h"
#include "manage/deploy.h"
#include "store/lifecycle.h"
#include "store/profiles.h"

static json_t *hashes_of_refs(install_refs list)
{
    json_t *array = json_array();
    EACH (each, list)
        json_array_append_new(array, json_text(each->hash));
    return array;
}

static json_t *generation_to_json(const struct generation *g)
{
    json_t *object =
        json_pack("{s:i, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "number", g->number, "kind",
                  owner_kind_name(g->owner.kind), "stack", json_text(g->owner.name), "path",
                  json_text(g->owner.path), "at",
                  g->command_run.at > 0 ? json_real(g->command_run.at) : json_null(), "user",
                  json_text(g->command_run.user), "command", json_text(g->command_run.command),
                  "added", hashes_of_refs(g->came), "removed", hashes_of_refs(g->went));
    json_put(object, "default", g->made_default);
    if (g->undoes)
        json_object_set_new(object, "undoes", json_integer(g->undoes));
    if (g->owner.is_retired)
        json_object_set_new(object, "retired", json_true());
    return object;
}

static void print_refs(struct arena *a, char sign, install_refs list)
{
    EACH (each, list)
        printf("  %c %s\n", sign, install_ref_id(a, *each));
}

static void print_generation(struct arena *a, const struct generation *g)
{
    const struct command_run *o = &g->command_run;
    const char *owner =
        g->owner.kind == OWNER_REQUEST
            ? "requests"
            : str_fmt(a, "%s %s", owner_kind_name(g->owner.kind), owner_label(&g->owner));
    const char *what = o->command  ? str_fmt(a, "%s: hpcpkg %s", str_or(o->user, "?"), o->command)
                       : o->at > 0 ? "an upgrade by an earlier release"
                                   : "as it was found";
    printf("%s  %s%s%s\n", styled(a, stdout, STYLE_BOLD, str_fmt(a, "%s #%u", owner, g->number)),
           o->at > 0 ? date_text(a, o->at) : "", o->at > 0 ? "  " : "",
           str_replace_chars(a, what, "\n\033", "?"));
    if (g->made_default)
        printf("  the default stack is now %s\n", g->made_default);
    if (g->undoes)
        printf("  undoes #%u\n", g->undoes);
    print_refs(a, '+', g->came);
    print_refs(a, '-', g->went);
}

static bool history(struct session *s)
{
    const char *name = s->call.options[OPT_STACK];
    const struct profiles *p;
    struct profile *only = NULL;
    strs problems = {0};
    s->call.options[OPT_STACK] = NULL; /* a stack that has been retired has a history too */
    if (!session_open(s, NEEDS_TO_READ_STORE) || !store_need_profiles(&s->store, &p, s->diag))
        return false;
    if (name && !(only = profiles_find(p, (struct owner){.kind = OWNER_STACK, .name = name})))
        return profiles_need_stack(p, name, &only, s->diag);
    generations all = store_history(&s->store, p, only, &problems);
    EACH (problem, problems)
        diag_warn(s->diag, "%s", *problem);
    if (!given(s, OPT_JSON)) {
        EACH (each, all)
            print_generation(s->arena, *each);
        return true;
    }
    json_t *list = json_array();
    EACH (each, all)
        json_array_append_new(list, generation_to_json(*each));
    return print_json(s->arena, json_pack("{s:o}", "generations", list));
}

const struct command CMD_HISTORY = {
    .name = "history",
    .arguments = "",
    .summary = "Show what changed, when, and who did it",
    .details =
        "It lists the generations of the direct requests, of each stack and of each view, the "
        "newest first, with the installs that came and went.",
    .examples = "history\nhistory --stack 2026a --json",
    .options = OPT(JSON) | OPT(STACK),
    .run = history,
};

static bool list(struct session *s)
{
    struct arena *a = s->arena;
    const struct profiles *p;
    if (!store_need_profiles(&s->store, &p, s->diag))
        return false;
    profile_list stacks = profiles_named(a, p);
    json_t *all = json_array();
    int width = 0;
    EACH (each, p->all)
        if ((*each)->owner.kind == OWNER_STACK && !(*each)->owner.name && profile_is_live(*each))
            PUSH(a, stacks, *each);
    EACH (each, stacks)
        if ((int)strlen(owner_label(&(*each)->owner)) > width)
            width = (int)strlen(owner_label(&(*each)->owner));
    EACH (each, stacks) {
        const struct profile *stack = *each;
        size_t count = reach_of(&s->store, roots_all(a, stack->roots), false).installs.n;
        bool is_default = stack->id == p->default_stack;
        json_array_append_new(
            all, json_pack("{s:o, s:o, s:i, s:I, s:b}", "name", json_text(stack->owner.name),
                           "path", json_text(stack->owner.path), "generation", stack->number,
                           "installs", (json_int_t)count, "default", is_default));
        if (!given(s, OPT_JSON))
            printf("%-*s  generation %u, %zu install%s%s\n", width, owner_label(&stack->owner),
                   stack->number, count, plural(count), is_default ? ", the default" : "");
    }
    if (given(s, OPT_JSON))
        return print_json(a, json_pack("{s:o}", "stacks", all));
    json_decref(all);
    return true;
}

const struct command CMD_STACK_LIST = {
    .name = "stack list",
    .arguments = "",
    .summary = "List the stacks that the root has",
    .details = "It shows each one's generation and number of installs, and which is the default. A "
               "stack with no name is listed by its file.",
    .examples = "stack list",
    .options = OPT(JSON),
    .needs = NEEDS_TO_READ_STORE,
    .run = list,
};

static bool make_default(struct session *s)
{
    const char *name = s->call.words.at[0];
    const struct profiles *p;
    struct profile *stack;
    struct publisher pub = session_publisher(s);
    if (!store_need_profiles(&s->store, &p, s->diag) ||
        !profiles_need_stack(p, name, &stack, s->diag) || !deploy_as_default(&pub, name, s->diag))
        return false;
    print_status(s->arena, "Switched", "the root's short names to the stack %s", name);
    return !given(s, OPT_JSON) || print_json(s->arena, json_pack("{s:s}", "default", name));
}

const struct command CMD_STACK_DEFAULT = {
    .name = "stack default",
    .arguments = "NAME",
    .summary = "Give a named stack the root's short names",
    .details = "All names move in one step. The stack that had them is still reached through "
               "`module load stack/NAME`.",
    .examples = "stack default 2027a",
    .options = OPT(JSON),
    .least = 1,
    .most = 1,
    .before_specs = 1,
    .needs = NEEDS_STORE,
    .run = make_default,
};
