#include "export/oci.h"

#include "fetch/unpack.h"
#include "graph/target.h"
#include "util/crypto.h"
#include "util/fs.h"

#define DOCKER_LAYER "application/vnd.docker.image.rootfs.diff.tar.gzip"

struct oci_layout {
    struct arena *arena;
    struct diag *diag;
    const char *name, *dir;
};

const char *oci_architecture(void)
{
    const char *arch = target_host_arch();
    return str_eq(arch, "x86_64") ? "amd64" : str_eq(arch, "aarch64") ? "arm64" : arch;
}

static bool find_blob(struct oci_layout *l, const json_t *descriptor, const char **path)
{
    struct arena *a = l->arena;
    const char *digest = str_or(json_get(a, descriptor, "digest"), "");
    const char *wanted = str_or(str_after(digest, OCI_DIGEST), ""), *found;
    if (!str_is_hex(wanted, SHA256_HEX_LENGTH))
        return diag_input(l->diag, "%s names a part by `%s`, which is no SHA-256", l->name, digest);
    *path = str_fmt(a, "%s/" OCI_BLOBS "/%s", l->dir, wanted);
    if (!fs_exists(*path))
        return diag_input(l->diag, "%s lacks its part %s", l->name, digest);
    return sha256_file(a, *path, &found, l->diag) &&
           (str_eq(found, wanted) ||
            diag_input(l->diag, "%s is damaged: its part %s has another digest", l->name, digest));
}

static bool read_blob(struct oci_layout *l, const json_t *descriptor, json_t **out)
{
    const char *path;
    return find_blob(l, descriptor, &path) && json_read(path, out, l->diag);
}

static bool is_for_this_machine(struct arena *a, const json_t *platform)
{
    return str_eq(json_get(a, platform, "os"), "linux") &&
           str_eq(json_get(a, platform, "architecture"), oci_architecture());
}

/* The entry of an index that has the tag, if there is one, and that suits this machine. */
static bool choose(struct oci_layout *l, const json_t *index, const char *tag, const json_t **out)
{
    struct arena *a = l->arena;
    const json_t *entries = json_object_get(index, "manifests");
    strs tags = {0}, fitting = {0};
    *out = NULL;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const json_t *platform = json_object_get(entry, "platform");
        const char *own = json_get(a, json_object_get(entry, "annotations"), OCI_TAG);
        if (own)
            strs_add_once(a, &tags, own);
        if ((tag && !str_eq(own, tag)) || (platform && !is_for_this_machine(a, platform)))
            continue;
        strs_add_once(a, &fitting, str_or(own, ""));
        *out = *out ? *out : entry;
    }
    if (fitting.n == 1)
        return true;
    if (fitting.n)
        diag_input(l->diag, "%s holds several images: name one as IMAGE:TAG", l->name);
    else
        diag_input(l->diag, "%s holds no such image for linux/%s", l->name, oci_architecture());
    if (tags.n)
        diag_note(l->diag, "its tags are %s", strs_phrase(a, tags, "and", 12));
    return false;
}

/* Digests cannot form a loop, so this ends. */
static bool find_manifest(struct oci_layout *l, const char *tag, json_t **out)
{
    bool ok = json_read(path_join(l->arena, l->dir, "index.json"), out, l->diag);
    while (ok && !json_object_get(*out, "config")) {
        json_t *index = *out;
        const json_t *entry;
        *out = NULL;
        ok = choose(l, index, tag, &entry) && read_blob(l, entry, out);
        json_decref(index);
        tag = NULL;
    }
    return ok;
}

static bool read_image(struct oci_layout *l, const json_t *manifest, struct oci_base *out)
{
    struct arena *a = l->arena;
    const json_t *layers = json_object_get(manifest, "layers");
    if (!read_blob(l, json_object_get(manifest, "config"), &out->config))
        return false;
    if (!is_for_this_machine(a, out->config))
        return diag_input(l->diag, "%s is not an image for linux/%s", l->name, oci_architecture());
    if (json_array_size(json_object_get(json_object_get(out->config, "rootfs"), "diff_ids")) !=
        json_array_size(layers))
        return diag_input(l->diag, "%s is damaged: its configuration lists other layers", l->name);
    out->layers = json_array();
    for (size_t i = 0; i < json_array_size(layers); i++) {
        json_t *layer = json_array_get(layers, i);
        const char *path;
        if (!find_blob(l, layer, &path))
            return false;
        if (str_eq(json_get(a, layer, "mediaType"), DOCKER_LAYER))
            json_put(layer, "mediaType", OCI_TYPE "layer.v1.tar+gzip");
        json_array_append(out->layers, layer);
        PUSH(a, out->files, path);
    }
    return true;
}

static bool refuse(struct oci_layout *l, const char *why)
{
    diag_input(l->diag, "the base %s %s", l->name, why);
    return diag_hint(l->diag, "a base is an OCI archive or layout on this machine, such as "
                              "`skopeo copy docker://IMAGE oci-archive:FILE` makes");
}

bool oci_read(struct arena *a, const char *name, const char *scratch, struct oci_base *out,
              struct diag *d)
{
    struct oci_layout l = {a, d, name, scratch};
    const char *path = name, *tag = NULL;
    json_t *manifest = NULL;
    *out = (struct oci_base){0};
    if (!fs_exists(path))
        path = str_or(str_or(str_after(name, "oci:"), str_after(name, "oci-archive:")), name);
    const char *colon = strchr(path, ':');
    if (!fs_exists(path) && colon) {
        tag = colon + 1;
        path = str_ndup(a, path, (size_t)(colon - path));
    }
    if (!fs_exists(path))
        return refuse(&l, "does not exist");
    if (fs_is_dir(path))
        l.dir = path;
    else if (!unpack_archive(a, path_absolute(a, NULL, path), scratch, d))
        return refuse(&l, str_fmt(a, "cannot be read: %s", d->message));
    if (!fs_exists(path_join(a, l.dir, "oci-layout")))
        return refuse(&l, "is not in the OCI format");
    bool ok = find_manifest(&l, tag, &manifest) && read_image(&l, manifest, out);
    json_decref(manifest);
    return ok;
}
