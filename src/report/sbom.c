#include "report/sbom.h"

#include "fetch/url.h"
#include "util/pattern.h"
#include "util/sha256.h"

#include <stdlib.h>
#include <time.h>

#define UNKNOWN "NOASSERTION"
#define DOCUMENT "SPDXRef-DOCUMENT"
#define OPERAND "\\(*[A-Za-z0-9.-]+\\+?\\)*"

struct bill {
    struct arena *arena;
    json_t *packages, *relationships, *own_licenses;
    struct map listed;
};

static const char *id_text(struct arena *a, const char *text)
{
    return str_or(pattern_replace(a, "[^A-Za-z0-9.-]", "-", text), text);
}

static const char *package_id(struct arena *a, const struct node *node)
{
    return str_fmt(a, "SPDXRef-%s-%s", id_text(a, node->name), node->hash);
}

/* A licence that is not on SPDX's list has to be declared in the document. */
static void declare_license(struct bill *b, const char *id, const char *name)
{
    if (map_add(b->arena, &b->listed, id))
        json_array_append_new(b->own_licenses,
                              json_pack("{s:s, s:o, s:o}", "licenseId", id, "name", json_text(name),
                                        "extractedText", json_text(name)));
}

static const char *license_term(struct bill *b, const char *text)
{
    struct arena *a = b->arena;
    if (!pattern_find(a, "^" OPERAND "( (AND|OR|WITH) " OPERAND ")*$", text)) {
        const char *id = str_fmt(a, "LicenseRef-%s", id_text(a, text));
        declare_license(b, id, text);
        return id;
    }
    strs words = str_split(a, text, " ()");
    EACH (word, words)
        if (str_starts(*word, "LicenseRef-"))
            declare_license(b, *word, str_after(*word, "LicenseRef-"));
    return words.n > 1 ? str_fmt(a, "(%s)", text) : text;
}

static const char *download_location(struct arena *a, const struct source *source)
{
    const char *url = source->git ? source->git : source->urls.n ? source->urls.at[0] : "";
    if (!str_starts(url, "http://") && !str_starts(url, "https://"))
        return UNKNOWN;
    url = url_for_display(a, url);
    return source->git ? str_fmt(a, "git+%s@%s", url, source->commit) : url;
}

/* All of a recipe's licences apply. A choice is one of them, written with OR. */
static void describe(struct bill *b, const struct node *node, json_t *package)
{
    struct arena *a = b->arena;
    strs licenses = {0};
    if (node->here->recipe) {
        json_put(package, "summary", node->here->recipe->summary);
        json_put(package, "homepage", node->here->recipe->homepage);
        EACH (text, node->here->recipe->licenses)
            PUSH(a, licenses, license_term(b, *text));
    }
    json_put(package, "licenseDeclared", licenses.n ? strs_join(a, licenses, " AND ") : UNKNOWN);
    json_put(package, "licenseConcluded", UNKNOWN);
    json_put(package, "copyrightText", UNKNOWN);
    if (node_source(node)->sha256)
        json_object_set_new(package, "checksums",
                            json_pack("[{s:s, s:s}]", "algorithm", "SHA256", "checksumValue",
                                      node_source(node)->sha256));
    json_put(package, "comment",
             node->here->state == NODE_EXTERNAL ? str_fmt(a, "the host's %s", node_text(a, node))
             : *node->os ? str_fmt(a, "%s on %s", node_text(a, node), node->os)
                         : NULL);
}

static void add_package(struct bill *b, const struct node *node)
{
    struct arena *a = b->arena;
    if (!map_add(a, &b->listed, node->hash))
        return;
    json_t *package =
        json_pack("{s:s, s:s, s:s, s:b}", "SPDXID", package_id(a, node), "name", node->name,
                  "versionInfo", node->version.text, "filesAnalyzed", false);
    json_put(package, "downloadLocation", download_location(a, node_source(node)));
    describe(b, node, package);
    json_array_append_new(b->packages, package);
}

static void relate(struct bill *b, const char *from, const char *kind, const char *to)
{
    json_array_append_new(b->relationships,
                          json_pack("{s:s, s:s, s:s}", "spdxElementId", from, "relationshipType",
                                    kind, "relatedSpdxElement", to));
}

static void add_edges(struct bill *b, const struct node *node, edges list)
{
    const char *own = package_id(b->arena, node);
    EACH (edge, list) {
        const char *other = package_id(b->arena, edge->node);
        add_package(b, edge->node);
        if (edge->types & DEP_RUNTIME)
            relate(b, own, "DEPENDS_ON", other);
        else
            relate(b, other, "BUILD_DEPENDENCY_OF", own);
    }
}

static const char *creation_time(struct arena *a)
{
    const char *fixed = getenv("SOURCE_DATE_EPOCH");
    time_t now = fixed ? (time_t)strtoll(fixed, NULL, 10) : time(NULL);
    struct tm parts = {0};
    char text[64] = "";
    gmtime_r(&now, &parts);
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    return str_dup(a, text);
}

json_t *sbom_document(struct arena *a, const struct graph *graph, const char *tool)
{
    struct bill b = {a, json_array(), json_array(), json_array(), {0}};
    const char *created = creation_time(a);
    strs names = {0}, identity = STRS(a, created, tool);
    EACH (root, graph->roots) {
        PUSH(a, names, node_label(a, *root));
        PUSH(a, identity, (*root)->hash);
        relate(&b, DOCUMENT, "DESCRIBES", package_id(a, *root));
    }
    for (size_t i = graph->all.n; i-- > 0;)
        add_package(&b, graph->all.at[i]);
    EACH (node, graph->all) {
        add_edges(&b, *node, (*node)->deps);
        add_edges(&b, *node, (*node)->built_with);
    }
    const char *key = strs_join(a, identity, " ");
    return json_pack(
        "{s:s, s:s, s:s, s:s, s:s, s:{s:s, s:[s]}, s:o, s:o, s:o}", "spdxVersion", "SPDX-2.3",
        "dataLicense", "CC0-1.0", "SPDXID", DOCUMENT, "name", strs_join(a, names, " "),
        "documentNamespace",
        str_fmt(a, "https://spdx.org/spdxdocs/hpcpkg-%s", sha256_base32(a, key, strlen(key))),
        "creationInfo", "created", created, "creators", str_fmt(a, "Tool: %s", tool), "packages",
        b.packages, "relationships", b.relationships, "hasExtractedLicensingInfos", b.own_licenses);
}
