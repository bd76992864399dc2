/* A binary cache's files in a repository of an OCI registry. Each is the only layer of an image,
 * whose tag is the file's name. The media types are an image's, since some registries take no
 * others. */
#include "cache/registry_login.h"
#include "util/crypto.h"
#include "util/fs.h"
#include "util/json.h"
#include "util/pattern.h"
#include "util/utc.h"

#include <stdlib.h>

#define MANIFEST_TYPE "application/vnd.oci.image.manifest.v1+json"
#define CONFIG_TYPE "application/vnd.oci.image.config.v1+json"
#define LAYER_TYPE "application/vnd.oci.image.layer.v1.tar"
#define CREATED "org.opencontainers.image.created"
#define CONFIG                                                                                     \
    "{\"architecture\":\"unknown\",\"os\":\"unknown\",\"rootfs\":{\"type\":\"layers\",\"diff_ids\":[]}}"
#define NAME_PART "[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*"

struct registry {
    struct registry_login login;
    bool has_config; /* the blob that all the images share */
};

static bool open_registry(struct storage *s, struct diag *d)
{
    struct arena *a = s->arena;
    struct url_parts parts = url_split(a, s->url);
    struct registry *r = s->own = NEW(a, struct registry);
    const char *name = strs_join(a, str_split(a, parts.rest, "/"), "/");
    if (strchr(s->url, '@')) {
        diag_input(d, "the address of a registry holds no login and no digest");
        return diag_hint(d, "set HPCPKG_REGISTRY_USER and HPCPKG_REGISTRY_PASSWORD, or use .netrc");
    }
    if (!*parts.host || strchr(name, '\n') ||
        !pattern_find(a, "^" NAME_PART "(/" NAME_PART ")*$", name))
        return diag_input(d, "%s is not oci://HOST/NAME, with a NAME in lower case and no tag",
                          s->shown);
    r->login = (struct registry_login){
        .url = str_fmt(a, "%s://%s", url_is_loopback(a, s->url) ? "http" : "https", parts.server),
        .repository = name};
    return true;
}

static struct registry_login *login_of(const struct storage *s)
{
    return &((struct registry *)s->own)->login;
}

static const char *url_of(const struct storage *s, struct arena *a, const char *part,
                          const char *name)
{
    return str_fmt(a, "%s/v2/%s/%s%s", login_of(s)->url, login_of(s)->repository, part, name);
}

/* For a link in one of the registry's answers. */
static const char *resolve(const struct storage *s, struct arena *a, const char *link)
{
    return *link == '/' ? str_fmt(a, "%s%s", login_of(s)->url, link) : link;
}

struct image {
    const char *digest; /* of its manifest */
    const char *sha256; /* of its layer */
    struct storage_file file;
};

static bool read_image(struct storage *s, const char *tag, struct image *out, struct attempt *t)
{
    struct arena *a = t->diag.arena;
    struct http_reply reply;
    if (!registry_send(s, login_of(s),
                       (struct http_request){.url = url_of(s, a, "manifests/", tag),
                                             .headers = STRS(a, "Accept: " MANIFEST_TYPE)},
                       &reply, t))
        return false;
    json_t *manifest = json_loads(buf_text(&reply.body), 0, NULL);
    const json_t *layer = json_array_get(json_object_get(manifest, "layers"), 0);
    *out = (struct image){
        sha256_hex(a, buf_text(&reply.body), reply.body.n),
        str_after(str_or(json_get(a, layer, "digest"), ""), "sha256:"),
        {true, json_number_value(json_object_get(layer, "size")),
         utc_parse(json_get(a, json_object_get(manifest, "annotations"), CREATED), UTC_ISO)}};
    json_decref(manifest);
    return (out->sha256 && str_is_hex(out->sha256, SHA256_HEX_LENGTH)) ||
           diag_fail(&t->diag, "its manifest names no layer");
}

static bool get(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct image image = {.sha256 = c->sha256};
    struct http_reply reply;
    if (!image.sha256 && !read_image(s, c->name, &image, t))
        return false;
    bool ok = registry_send(
        s, login_of(s),
        (struct http_request){.url = url_of(s, t->diag.arena, "blobs/sha256:", image.sha256),
                              .save_as = c->path},
        &reply, t);
    c->contents = reply.body;
    return ok;
}

static bool find_blob(struct storage *s, const char *sha256, struct attempt *t)
{
    struct http_reply reply;
    return registry_send(
               s, login_of(s),
               (struct http_request){.method = "HEAD",
                                     .url = url_of(s, t->diag.arena, "blobs/sha256:", sha256)},
               &reply, t) ||
           (reply.status >= 300 && reply.status < 400); /* it is kept elsewhere */
}

static bool put_blob(struct storage *s, const char *sha256, struct http_body body,
                     struct attempt *t)
{
    struct arena *a = t->diag.arena;
    struct http_reply reply;
    if (find_blob(s, sha256, t))
        return true;
    if (!t->transfer.absent ||
        !registry_send(s, login_of(s),
                       (struct http_request){.method = "POST",
                                             .url = url_of(s, a, "blobs/uploads/", ""),
                                             .body = {.text = ""}},
                       &reply, t))
        return false;
    const char *place = http_header(&reply, "Location");
    if (!place)
        return diag_fail(&t->diag, "the registry named no place for the upload");
    return registry_send(
        s, login_of(s),
        (struct http_request){.method = "PUT",
                              .url = str_fmt(a, "%s%cdigest=sha256%%3A%s", resolve(s, a, place),
                                             strchr(place, '?') ? '&' : '?', sha256),
                              .headers = STRS(a, "Content-Type: application/octet-stream"),
                              .body = body},
        &reply, t);
}

static json_t *descriptor(struct arena *a, const char *type, const char *sha256, size_t size)
{
    return json_pack("{s:s, s:s, s:I}", "mediaType", type, "digest",
                     str_fmt(a, "sha256:%s", sha256), "size", (json_int_t)size);
}

/* A manifest is removed with all its tags, so the name is in it, and no two files share one. */
static bool put(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct arena *a = t->diag.arena;
    struct registry *r = s->own;
    struct http_reply reply;
    struct stat st = {.st_size = c->path ? 0 : (off_t)strlen(c->text)};
    const char *config = sha256_hex(a, CONFIG, strlen(CONFIG));
    if (c->path && stat(c->path, &st) != 0)
        return diag_errno(&t->diag, "cannot read %s", c->path);
    r->has_config = r->has_config || put_blob(s, config, (struct http_body){.text = CONFIG}, t);
    if (!r->has_config || !put_blob(s, c->sha256, (struct http_body){c->path, c->text}, t))
        return false;
    json_t *manifest = json_pack(
        "{s:i, s:s, s:o, s:[o], s:{s:s, s:s}}", "schemaVersion", 2, "mediaType", MANIFEST_TYPE,
        "config", descriptor(a, CONFIG_TYPE, config, strlen(CONFIG)), "layers",
        descriptor(a, LAYER_TYPE, c->sha256, (size_t)st.st_size), "annotations",
        "org.opencontainers.image.title", c->name, CREATED, utc_text(a, time(NULL), UTC_ISO));
    return registry_send(s, login_of(s),
                         (struct http_request){.method = "PUT",
                                               .url = url_of(s, a, "manifests/", c->name),
                                               .headers = STRS(a, "Content-Type: " MANIFEST_TYPE),
                                               .body = {.text = json_compact(a, manifest)}},
                         &reply, t);
}

static bool look(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct image image;
    if (!read_image(s, c->name, &image, t) || (c->sha256 && !find_blob(s, image.sha256, t)))
        return false;
    if (!c->sha256 || str_eq(c->sha256, image.sha256))
        c->file = image.file;
    return true;
}

static bool list(struct storage *s, struct storage_call *c, struct attempt *t)
{
    struct arena *a = t->diag.arena;
    struct map seen = {0};
    c->names = (strs){0};
    for (const char *url = url_of(s, a, "tags/list?n=1000", ""); url;) {
        struct http_reply reply;
        if (!map_add(a, &seen, url))
            return diag_fail(&t->diag, "its pages of tags go round in a circle");
        /* A repository is made by the first push to it. */
        if (!registry_send(s, login_of(s), (struct http_request){.url = url}, &reply, t))
            return t->transfer.absent && seen.n == 1;
        json_t *page = json_loads(buf_text(&reply.body), 0, NULL);
        bool is_list = json_is_object(page);
        strs_extend(a, &c->names, json_strs(a, json_object_get(page, "tags")));
        json_decref(page);
        if (!is_list)
            return diag_fail(&t->diag, "the answer is no registry's list of tags");
        const char *next = pattern_find(a, "<([^>]+)>[^,<]*rel=\"?next",
                                        strs_join(a, http_headers(&reply, "Link"), ","));
        url = next ? resolve(s, a, next) : NULL;
    }
    return true;
}

static bool remove_image(struct storage *s, struct storage_call *c, struct attempt *t)
{
    enum { NOT_ALLOWED = 405 };
    struct image image;
    struct http_reply reply;
    if (!read_image(s, c->name, &image, t))
        return false;
    if (registry_send(s, login_of(s),
                      (struct http_request){
                          .method = "DELETE",
                          .url = url_of(s, t->diag.arena, "manifests/sha256:", image.digest)},
                      &reply, t))
        return true;
    if (reply.status == NOT_ALLOWED)
        diag_note(&t->diag, "this registry does not let its clients delete");
    return false;
}

const struct storage_kind REGISTRY_STORAGE = {.open = open_registry,
                                              .get = get,
                                              .put = put,
                                              .look = look,
                                              .list = list,
                                              .remove = remove_image,
                                              .has_editions = true};
