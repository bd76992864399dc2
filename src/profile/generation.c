#include "profile/generation.h"

#include "graph/node.h"
#include "util/stored.h"

static const struct stored_format FORMAT = {1, true};

static const char *path_of(struct arena *a, const char *folder, unsigned profile, unsigned number)
{
    return str_fmt(a, "%s/%u/%u.json", folder, profile, number);
}

const char *install_ref_id(struct arena *a, struct install_ref ref)
{
    return str_fmt(a, "%s/%.*s", ref.label, SHORT_HASH, ref.hash);
}

static json_t *refs_to_json(install_refs list)
{
    json_t *object = json_object();
    EACH (each, list)
        json_put(object, each->hash, each->label);
    return object;
}

static install_refs refs_from_json(struct arena *a, json_t *object)
{
    install_refs list = {0};
    for (void *i = json_object_iter(object); i; i = json_object_iter_next(object, i))
        PUSH(a, list,
             {str_dup(a, json_object_iter_key(i)),
              str_dup(a, str_or(json_string_value(json_object_iter_value(i)), ""))});
    return list;
}

bool generation_read(struct arena *a, const char *folder, unsigned profile, unsigned number,
                     struct generation **out, struct diag *d)
{
    const char *path = path_of(a, folder, profile, number);
    json_t *value;
    if (stored_read(path, FORMAT, &value, d) != STORED_OK)
        return false;
    *out = NEW(a, struct generation);
    **out = (struct generation){
        .profile = json_count(value, "profile"),
        .number = json_count(value, "number"),
        .command_run = {json_count(value, "serial"),
                        json_number_value(json_object_get(value, "at")), json_get(a, value, "user"),
                        json_get(a, value, "command")},
        .owner = owner_from_json(a, json_object_get(value, "owner")),
        .added = json_strs(a, json_object_get(value, "added")),
        .removed = json_strs(a, json_object_get(value, "removed")),
        .replacements = replacements_from_json(a, json_object_get(value, "replacements")),
        .came = refs_from_json(a, json_object_get(value, "came")),
        .went = refs_from_json(a, json_object_get(value, "went")),
        .relinked = json_strs(a, json_object_get(value, "relinked")),
        .undoes = json_count(value, "undoes"),
        .made_default = json_get(a, value, "default")};
    json_decref(value);
    return ((*out)->profile == profile && (*out)->number == number) ||
           diag_fail(d, "%s is damaged: it is a copy of another generation", path);
}

bool generation_write(const char *folder, const struct generation *g, struct diag *d)
{
    struct arena *a = d->arena;
    json_t *value =
        json_pack("{s:i, s:i, s:i, s:f, s:o, s:o, s:o, s:o, s:o, s:o}", "profile", g->profile,
                  "number", g->number, "serial", g->command_run.serial, "at", g->command_run.at,
                  "owner", owner_to_json(a, &g->owner), "added", json_texts(g->added), "removed",
                  json_texts(g->removed), "replacements", replacements_to_json(g->replacements),
                  "came", refs_to_json(g->came), "went", refs_to_json(g->went));
    json_put(value, "user", g->command_run.user);
    json_put(value, "command", g->command_run.command);
    json_put(value, "default", g->made_default);
    if (g->relinked.n)
        json_object_set_new(value, "relinked", json_texts(g->relinked));
    if (g->undoes)
        json_object_set_new(value, "undoes", json_integer(g->undoes));
    return stored_write(path_of(a, folder, g->profile, g->number), FORMAT, value, d);
}

static int compare_generations(const void *x, const void *y)
{
    const struct generation *p = *(struct generation *const *)x,
                            *q = *(struct generation *const *)y;
    if (p->command_run.serial != q->command_run.serial)
        return p->command_run.serial > q->command_run.serial ? -1 : 1;
    if (p->profile != q->profile)
        return p->profile > q->profile ? -1 : 1;
    return (p->number < q->number) - (p->number > q->number);
}

void generations_sort(generations list)
{
    SORT(list, compare_generations);
}
