#include "graph/resources.h"

#include "graph/match.h"
#include "util/url.h"

static void add_resources(struct arena *a, const struct node *node, resource_list written,
                          source_list *list)
{
    EACH (resource, written) {
        if (!node_holds(node, resource->when))
            continue;
        struct resource own = resource_at_version(a, resource, node->version.text);
        struct source source = source_of_archive(a, &own.archive);
        source.into = own.into;
        PUSH(a, *list, source);
    }
}

source_list node_resources(struct arena *a, const struct node *node)
{
    source_list list = {0};
    if (node->today.archive)
        add_resources(a, node, node->today.archive->resources, &list);
    add_resources(a, node, node->today.recipe->resources, &list);
    return list;
}

void node_add_resources(struct arena *a, struct node *node)
{
    source_list resources = node_resources(a, node);
    PUSH_ALL(a, node->sources, resources);
}

bool source_is_in_repository(struct arena *a, const struct source *source, const char *git)
{
    return str_eq(url_for_display(a, source->git), url_for_display(a, git));
}

void node_renew_urls(struct arena *a, struct node *node)
{
    source_list today = node->today.recipe ? node_resources(a, node) : (source_list){0},
                renewed = {0};
    EACH (each, node->sources) {
        struct source source = *each;
        if (!source.into && node->today.archive) {
            source.urls = node->today.archive->urls;
            if (source_is_in_repository(a, each, node->today.archive->git))
                source.git = node->today.archive->git;
        }
        EACH (resource, today) {
            if (source.into && source.sha256 && str_eq(source.sha256, resource->sha256))
                source.urls = resource->urls;
            if (source.into && source_is_in_repository(a, each, resource->git))
                source.git = resource->git;
        }
        PUSH(a, renewed, source);
    }
    node->sources = renewed;
}
