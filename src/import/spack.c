/* Takes the sections in turn, and writes the stack file. */
#include "import/importer.h"

#include "graph/env.h"
#include "util/fs.h"

#define CARRIED "specs definitions packages compilers mirrors toolchains include"

/* For the sections that have something in their place. */
static const char *const ADVICE[][2] = {
    {"view", "`hpcpkg view` makes a view"},
    {"modules", "modules are always written; our own `modules` settings shape them"},
    {"config", "--root says where installs go, and `hpcpkg config` shows the other settings"},
    {"concretizer", "a stack's roots share what they can, and installs are reused"},
    {"concretization", "a stack's roots share what they can"},
    {"repos", "Spack's recipes do not carry over; our `repos` takes folders of our own"},
    {"upstreams", "Spack's installs do not carry over; our `upstreams` takes other roots"},
    {"develop", "`hpcpkg install --source` builds a working tree"},
};

static void leave_other_sections(struct importer *im)
{
    const char *known = CARRIED;
    for (size_t i = 0; i < COUNT(ADVICE); i++) {
        const struct yaml *section = read_key(im->sections, ADVICE[i][0]);
        if (!says_nothing(section))
            leave_value(im, section, ADVICE[i][1]);
        known = str_fmt(im->arena, "%s %s", known, ADVICE[i][0]);
    }
    leave_other_keys(im, im->sections, known);
    yaml_nodes defined = values_of(im, read_key(im->sections, "toolchains"));
    EACH (toolchain, defined)
        if (!map_get(&im->used_toolchains, (*toolchain)->key->text))
            leave_value(im, *toolchain, "no spec uses this toolchain");
}

/* A mirror is an address, or a map that has one as `url`, `fetch` or `fetch.url`. */
static void import_mirror(struct importer *im, const struct yaml *mirror)
{
    const struct yaml *fetch = read_key(mirror, "fetch"), *node = fetch ? fetch : mirror;
    node = node->kind == YAML_MAP ? read_key(node, "url") : node;
    node = node ? node : read_key(mirror, "url");
    if (truth_of(im, read_key(mirror, "source")) == TRUTH_OFF || !node) {
        leave_value(im, mirror, "it serves no sources, and Spack's binaries do not carry over");
        return;
    }
    const char *url = expanded_text_of(im, node);
    if (!url)
        return;
    bool is_url = config_is_url(url);
    if (!is_url && strstr(url, "://")) {
        leave_value(im, mirror, "a mirror is a folder, or an http, https or file URL");
        return;
    }
    strs_add_once(im->arena, &im->mirrors, is_url ? url : path_of(im, node));
    if (mirror->kind == YAML_MAP)
        leave_other_keys(im, mirror, "url fetch source");
    if (fetch && fetch->kind == YAML_MAP)
        leave_other_keys(im, fetch, "url");
}

static size_t write_list(struct buf *b, int indent, const char *key, strs items)
{
    if (items.n)
        buf_fmt(b, "%*s%s:\n", indent, "", key);
    EACH (item, items)
        buf_fmt(b, "%*s  - %s\n", indent, "", json_quoted(b->arena, *item));
    return items.n;
}

static void write_external(struct buf *b, const struct imported_external *external)
{
    struct arena *a = b->arena;
    buf_fmt(b, "      - spec: %s\n        prefix: %s\n%s",
            json_quoted(a, term_text(a, &external->term)), json_quoted(a, external->prefix),
            external->env.n ? "        env:\n" : "");
    EACH (change, external->env)
        buf_fmt(b, "          - {%s: %s%s%s}\n", env_action_name(change->action),
                json_quoted(a, change->name), change->action == ENV_UNSET ? "" : ", value: ",
                change->action == ENV_UNSET ? "" : json_quoted(a, change->value));
}

static size_t write_package(struct buf *b, const struct imported_package *package)
{
    buf_fmt(b, "  %s:\n", package->name);
    size_t items = write_list(b, 4, "require", package->require);
    items += write_list(b, 4, "prefer", package->prefer);
    if (package->buildable)
        buf_fmt(b, "    buildable: %s\n", package->buildable == TRUTH_ON ? "true" : "false");
    if (package->externals.n)
        buf_add(b, "    externals:\n");
    EACH (external, package->externals)
        write_external(b, external);
    return items + package->externals.n + (package->buildable != TRUTH_NONE);
}

static void write_stack(const struct importer *im, struct imported *out)
{
    struct buf b = {.arena = im->arena};
    buf_add(&b, "format: 1\n");
    out->items = out->specs = write_list(&b, 0, "specs", im->specs);
    out->items += write_list(&b, 0, "mirrors", im->mirrors);
    if (im->providers.n)
        buf_add(&b, "providers:\n");
    EACH (order, im->providers)
        out->items += write_list(&b, 2, order->virtual, order->names);
    if (im->packages.n)
        buf_add(&b, "packages:\n");
    EACH (package, im->packages)
        out->items += write_package(&b, *package);
    out->text = buf_text(&b);
}

static int by_place(const void *x, const void *y)
{
    const struct omission *first = x, *second = y;
    int order = strcmp(first->loc.file, second->loc.file);
    return order                                 ? order
           : first->loc.line != second->loc.line ? (first->loc.line < second->loc.line ? -1 : 1)
                                                 : strcmp(first->what, second->what);
}

bool import_spack(struct arena *a, struct host *host, strs paths, struct imported *out,
                  struct diag *d)
{
    struct importer im = {.arena = a, .host = host};
    bool changed;
    if (!repos_refresh(host->repos, &changed, d) || !read_scopes(&im, paths, d))
        return false;
    import_externals(&im);
    import_packages(&im);
    import_roots(&im);
    yaml_nodes mirrors = values_of(&im, read_key(im.sections, "mirrors"));
    EACH (mirror, mirrors)
        import_mirror(&im, *mirror);
    leave_other_sections(&im);
    if (im.mirrors.n)
        diag_warn(d,
                  "Spack lays a mirror out in another way: `hpcpkg mirror add` gives its archives "
                  "the names that we look for");
    SORT(im.left_out, by_place);
    *out = (struct imported){.left_out = im.left_out};
    write_stack(&im, out);
    return true;
}
