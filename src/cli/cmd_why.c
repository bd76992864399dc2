#include "cli/output.h"
#include "cli/session.h"
#include "graph/json.h"

static json_t *part_to_json(const struct why_part *part)
{
    json_t *object = json_object(), *list = json_array();
    EACH (reason, part->reasons)
        json_array_append_new(list, json_pack("{s:o, s:o}", "text", json_text(reason->text),
                                              "origin", json_text(reason->place)));
    json_put(object, "topic", part->topic);
    json_put(object, "summary", part->summary);
    json_object_set_new(object, "reasons", list);
    return object;
}

static bool run(struct session *s)
{
    struct arena *a = s->arena;
    struct world world;
    struct spec request;
    const struct node *node;
    why_parts parts;
    if (!session_spec(s, &request) || !session_open_world(s, &world) ||
        !resolve_why(a, &world, &request, s->call.words.at[0], &node, &parts, s->diag))
        return false;
    if (given(s, OPT_JSON)) {
        json_t *list = json_array();
        EACH (part, parts)
            json_array_append_new(list, part_to_json(part));
        return print_json(a, json_pack("{s:o, s:o}", "node", node_to_json(a, node), "why", list));
    }
    puts(node_text(a, node));
    EACH (part, parts) {
        strs lines = reasons_lines(a, part->reasons);
        printf("%s %s\n", styled(a, stdout, STYLE_BOLD, str_fmt(a, "%s:", part->topic)),
               part->summary);
        EACH (line, lines)
            printf("  %s\n", *line);
    }
    return true;
}

const struct command CMD_WHY = {
    .name = "why",
    .arguments = "NAME SPEC...",
    .summary = "Explain one package of a request's graph",
    .details =
        "It says who brought NAME in; why it has this version, these variants and this "
        "compiler, and not the preferred ones; why it provides a virtual; and why an installed "
        "copy was not reused. NAME may be a virtual.",
    .examples = "why numactl ucx\nwhy ucx openmpi",
    .options = OPT(JSON) | OPT(FRESH),
    .least = 2,
    .before_specs = 1,
    .needs = NEEDS_STORE,
    .run = run,
};
