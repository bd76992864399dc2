#include "report/sbom.h"

#include "audit/host_libraries.h"
#include "graph/toolchain.h"
#include "host/advisories.h"
#include "host/place.h"
#include "recipe/cpe.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/url.h"
#include "util/utc.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

static bool is_plain(char c)
{
    return (unsigned char)c < 128 && (isalnum((unsigned char)c) || strchr("._-", c));
}

static const char *purl_part(struct arena *a, const char *text)
{
    struct buf b = {.arena = a};
    for (const char *c = text; *c; c++)
        buf_fmt(&b, is_plain(*c) ? "%c" : "%%%02X", (unsigned char)*c);
    return buf_text(&b);
}

/* The recipe's package URL with the node's version, or else a generic one. `recipe` may be NULL. */
static const char *purl_of(struct arena *a, const struct recipe *recipe, const struct node *node)
{
    const char *given = recipe ? recipe->purl : NULL, *version = purl_part(a, node->version.text);
    if (!given || !pattern_find(a, "^pkg:[A-Za-z][A-Za-z0-9.+-]*/[^[:space:]]+$", given))
        return str_fmt(a, "pkg:generic/%s@%s", purl_part(a, node->name), version);
    return str_fmt(a, "%.*s@%s%s", (int)strcspn(given, "@?#"), given, version,
                   given + strcspn(given, "?#"));
}

static const char *cpe_part(struct arena *a, const char *text)
{
    struct buf b = {.arena = a};
    for (const char *c = text; *c; c++)
        buf_fmt(&b, is_plain(*c) ? "%c" : "\\%c", *c);
    return buf_text(&b);
}

/* In the form of CPE 2.3, with all of its fields. NULL unless the recipe gives a valid one. */
static const char *cpe_of(struct arena *a, const struct recipe *recipe, const struct node *node)
{
    strs fields = cpe_fields(a, recipe ? recipe->cpe : NULL);
    if (!fields.n)
        return NULL;
    fields.at[CPE_VERSION] = cpe_part(a, node->version.text);
    return str_fmt(a, "cpe:2.3:%s", strs_join(a, fields, ":"));
}

#define UNKNOWN "NOASSERTION"
#define DOCUMENT "SPDXRef-DOCUMENT"
#define OPERAND "\\(*[A-Za-z0-9.-]+\\+?\\)*"

struct bill {
    struct arena *arena;
    json_t *packages, *relationships, *own_licenses;
    struct map listed;
    struct host *host;
};

static const char *id_text(struct arena *a, const char *text)
{
    return str_or(pattern_replace(a, "[^A-Za-z0-9.-]", "-", text), text);
}

/* A compiler of the host has no hash. */
static const char *package_id(struct arena *a, const struct node *node)
{
    return str_fmt(a, "SPDXRef-%s-%s", id_text(a, node->name),
                   str_or(node->hash, id_text(a, node->version.text)));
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

static void add_checksum(json_t *package, const char *sha256)
{
    if (sha256)
        json_object_set_new(
            package, "checksums",
            json_pack("[{s:s, s:s}]", "algorithm", "SHA256", "checksumValue", sha256));
}

/* All of a recipe's licences apply. A choice is one of them, written with OR. */
static void describe(struct bill *b, const struct node *node, json_t *package)
{
    struct arena *a = b->arena;
    strs licenses = {0};
    if (node->today.recipe) {
        json_put(package, "summary", node->today.recipe->summary);
        json_put(package, "homepage", node->today.recipe->homepage);
        EACH (text, node->today.recipe->licenses)
            PUSH(a, licenses, license_term(b, *text));
    }
    if (licenses.n)
        json_put(package, "licenseDeclared", strs_join(a, licenses, " AND "));
    json_put(
        package, "comment",
        !node->hash || node->install.state == NODE_EXTERNAL
            ? str_fmt(a, "the host's %s", node->hash ? node_text(a, node) : node_label(a, node))
        : *node->os ? str_fmt(a, "%s on %s", node_text(a, node), node->os)
                    : NULL);
}

/* An install that was not built from the source that its recipe names must not pass for one. */
static void describe_source(struct bill *b, const struct node *node, json_t *package)
{
    struct arena *a = b->arena;
    if (node->working_tree) {
        json_put(package, "sourceInfo",
                 str_fmt(a, "built from the working tree %s, and not from a release",
                         node->working_tree));
        return;
    }
    if (node->relinked_from)
        json_put(package, "sourceInfo",
                 str_fmt(a,
                         "relinked from the binaries of the install %s, and not built from source",
                         node->relinked_from));
    json_put(package, "downloadLocation", download_location(a, node_source(node)));
    add_checksum(package, node_source(node)->sha256);
}

static void add_reference(json_t *list, const char *category, const char *type, const char *locator,
                          const char *comment)
{
    if (!locator)
        return;
    json_t *reference = json_pack("{s:s, s:s, s:o}", "referenceCategory", category, "referenceType",
                                  type, "referenceLocator", json_text(locator));
    json_put(reference, "comment", comment);
    json_array_append_new(list, reference);
}

/* SPDX refers to an advisory by its address, so one with no `url` goes under another category. */
static void add_references(struct bill *b, const struct node *node, json_t *package)
{
    struct arena *a = b->arena;
    const struct recipe *recipe = node->today.recipe;
    json_t *list = json_array();
    add_reference(list, "PACKAGE-MANAGER", "purl", purl_of(a, recipe, node), NULL);
    add_reference(list, "SECURITY", "cpe23Type", cpe_of(a, recipe, node), NULL);
    findings found = node->hash ? advisories_of(a, node) : (findings){0};
    EACH (each, found) {
        const struct advisory *advisory = each->advisory;
        const char *state =
            each->fixed ? str_fmt(a, "is fixed by %s", each->patch) : "affects this package";
        const struct acceptance *acceptance =
            each->fixed ? NULL : acceptances_find(b->host->config->accept, advisory->id);
        struct buf text = {.arena = a};
        buf_fmt(&text, "%s %s", advisory->id, state);
        if (advisory->summary)
            buf_fmt(&text, ": %s", advisory->summary);
        if (advisory->severity)
            buf_fmt(&text, " (severity %s)", advisory->severity);
        if (acceptance)
            buf_fmt(&text, " (%s)", acceptance_text(a, acceptance));
        const char *comment = buf_text(&text);
        if (advisory->url && pattern_find(a, "^https?://[^[:space:]]+$", advisory->url))
            add_reference(list, "SECURITY", each->fixed ? "fix" : "advisory", advisory->url,
                          comment);
        else
            add_reference(list, "OTHER", each->fixed ? "fix-id" : "advisory-id",
                          id_text(a, advisory->id), comment);
    }
    json_object_set_new(package, "externalRefs", list);
}

/* NULL if it is listed already. */
static json_t *new_package(struct bill *b, const char *id, const char *name)
{
    if (!map_add(b->arena, &b->listed, id))
        return NULL;
    json_t *package =
        json_pack("{s:s, s:o, s:b, s:s, s:s, s:s, s:s}", "SPDXID", id, "name", json_text(name),
                  "filesAnalyzed", false, "downloadLocation", UNKNOWN, "licenseDeclared", UNKNOWN,
                  "licenseConcluded", UNKNOWN, "copyrightText", UNKNOWN);
    json_array_append_new(b->packages, package);
    return package;
}

static void add_package(struct bill *b, const struct node *node)
{
    json_t *package = new_package(b, package_id(b->arena, node), node->name);
    if (!package)
        return;
    json_put(package, "versionInfo", node->version.text);
    describe(b, node, package);
    describe_source(b, node, package);
    add_references(b, node, package);
}

static void relate(struct bill *b, const char *from, const char *kind, const char *to)
{
    if (map_add(b->arena, &b->listed, str_fmt(b->arena, "%s %s %s", from, kind, to)))
        json_array_append_new(b->relationships,
                              json_pack("{s:s, s:s, s:s}", "spdxElementId", from,
                                        "relationshipType", kind, "relatedSpdxElement", to));
}

/* A build is offered a compiler even if it only runs a script that needs none. */
static bool is_compiled(const struct node *node)
{
    const struct recipe *recipe = node->today.recipe;
    return !node->external && (!recipe || recipe->languages.n ||
                               !build_system_is_bare(&BUILD_SYSTEMS[recipe->build.system]));
}

static void add_compilers(struct bill *b, const struct node *node)
{
    nodes compilers = toolchain_members(b->arena, node->toolchain);
    EACH (compiler, compilers) {
        add_package(b, *compiler);
        relate(b, package_id(b->arena, *compiler), "BUILD_TOOL_OF", package_id(b->arena, node));
    }
}

/* Each is a package of one file. An element of the kind `file` would have to have a SHA-1. */
static void add_patches(struct bill *b, const struct node *node)
{
    struct arena *a = b->arena;
    applied_patches all = patches_of(a, node);
    EACH (each, all) {
        const struct patch *patch = each->patch;
        const char *id = str_fmt(a, "SPDXRef-patch-%s-%.12s", id_text(a, patch->file),
                                 str_or(each->digest, node->hash));
        json_t *package = new_package(b, id, patch->file);
        relate(b, id, "PATCH_APPLIED", package_id(a, node));
        if (!package)
            continue;
        json_put(package, "primaryPackagePurpose", "FILE");
        add_checksum(package, each->digest);
        if (patch->fixes.n)
            json_put(package, "comment", str_fmt(a, "fixes %s", strs_join(a, patch->fixes, ", ")));
    }
}

/* A resource has no name but that of the place where it goes. */
static void add_resources(struct bill *b, const struct node *node)
{
    struct arena *a = b->arena;
    size_t count = 0;
    EACH (source, node->sources) {
        if (!source->into)
            continue;
        const char *id = str_fmt(a, "%s-resource-%zu", package_id(a, node), ++count);
        const char *place = source->file ? path_join(a, source->into, source->file) : source->into;
        json_t *package = new_package(b, id, path_join(a, node->name, place));
        json_put(package, "primaryPackagePurpose", "SOURCE");
        json_put(package, "downloadLocation", download_location(a, source));
        json_put(package, "versionInfo", source->commit);
        add_checksum(package, source->sha256);
        relate(b, package_id(a, node), "CONTAINS", id);
    }
}

static void add_host_libraries(struct bill *b, const struct node *node)
{
    struct arena *a = b->arena;
    EACH (name, node->install.host_libraries.names) {
        const char *id = str_fmt(a, "SPDXRef-host-library-%s", id_text(a, *name));
        json_t *package = new_package(b, id, *name);
        relate(b, package_id(a, node),
               host_library_is_static(*name) ? "STATIC_LINK" : "DYNAMIC_LINK", id);
        if (package) {
            json_put(package, "primaryPackagePurpose", "LIBRARY");
            json_put(package, "comment", "a library of the host's, which no recipe declares");
        }
    }
}

static void add_edges(struct bill *b, const struct node *node, edges list)
{
    const char *own = package_id(b->arena, node);
    EACH (edge, list) {
        const char *other = package_id(b->arena, edge->node);
        const struct node *placed = edge->node; /* a build tool is only an outline */
        if (!placed->today.is_placed)
            place_on_host(b->host, &placed, &(struct diag){.arena = b->arena});
        add_package(b, placed);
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
    return utc_text(a, now, UTC_ISO);
}

json_t *sbom_document(struct arena *a, struct host *host, const struct graph *graph,
                      const char *tool)
{
    struct bill b = {a, json_array(), json_array(), json_array(), {0}, host};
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
        if (is_compiled(*node))
            add_compilers(&b, *node);
        add_patches(&b, *node);
        add_resources(&b, *node);
        add_host_libraries(&b, *node);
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
