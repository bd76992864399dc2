#include "cache/storage.h"

#include "util/crypto.h"
#include "util/fs.h"
#include "util/pattern.h"
#include "util/proc.h"

#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static bool download(struct storage *s, struct storage_call *c, struct attempt *t)
{
    return download_once(s->http.sources, path_join(t->diag.arena, s->url, c->name), c->path,
                         &c->contents, &t->transfer, &t->diag);
}

static const struct storage_kind WEB_STORAGE = {.get = download};

static const struct storage_kind *kind_for(struct arena *a, const char *url)
{
    if (url_local_path(a, url))
        return &FOLDER_STORAGE;
    if (str_starts(url, "oci://"))
        return &REGISTRY_STORAGE;
    if (str_starts(url, "s3://"))
        return &BUCKET_STORAGE;
    return str_starts(url, "http://") || str_starts(url, "https://") ? &WEB_STORAGE : NULL;
}

bool storage_open(struct arena *a, const struct sources *sources, const char *url, bool is_writer,
                  struct storage *out, struct diag *d)
{
    if (!strstr(url, "://") && !str_starts(url, "file:/"))
        url = path_absolute(a, NULL, url);
    const struct storage_kind *kind = kind_for(a, url);
    *out = (struct storage){.kind = kind,
                            .arena = a,
                            .url = url,
                            .shown = url_for_display(a, url),
                            .is_writer = is_writer,
                            .http = {.sources = sources}};
    if (!kind)
        return diag_input(d, "a cache is a folder, or an http, https, oci, s3 or file URL, not %s",
                          out->shown);
    if (is_writer && !kind->put) {
        diag_input(d, "%s is on a web server, which can only be read", out->shown);
        return diag_hint(d, "name the folder that it serves, or an oci:// or s3:// address");
    }
    if (sources->offline && kind != &FOLDER_STORAGE)
        return diag_input(d, "%s cannot be reached with --offline", out->shown);
    return !kind->open || kind->open(out, d);
}

void storage_rest(struct storage *s)
{
    storage_unlock(s);
    http_close(&s->http);
}

struct operation {
    struct storage *storage;
    storage_step *step;
    struct storage_call call;
    storage_parser *parse;
    void *context;
    struct arena scratch;
    struct transfer how;
};

static bool try_operation(void *context, struct attempt *t)
{
    struct operation *e = context;
    return e->step(e->storage, &e->call, t) &&
           (!e->parse || e->parse(e->context, &e->call.contents, &t->diag));
}

/* The caller frees e->scratch. */
static bool run(struct operation *e, struct diag *d)
{
    struct arena *a = &e->scratch;
    attempts failed = {0};
    if (attempts_run(a, STRS(a, path_join(a, e->storage->url, e->call.name)), try_operation, e,
                     &failed))
        return true;
    EACH (t, failed) {
        e->how = t->transfer;
        e->how.final_url = NULL;
        diag_fail(d, "%s", diag_line(&t->diag));
        EACH (hint, t->diag.hints)
            diag_append(d, &d->hints, "%s", *hint);
    }
    return false;
}

/* As run, with an error that names the file. With `may_lack`, a missing one is no failure. */
static bool finish(struct operation *e, const char *verb, bool may_lack, struct diag *d)
{
    bool ok = run(e, d);
    arena_free(&e->scratch);
    if (!ok && may_lack && e->how.absent)
        diag_clear(d);
    else if (!ok)
        d->message = str_fmt(d->arena, "cannot %s %s in %s: %s", verb, e->call.name,
                             e->storage->shown, d->message);
    return ok || (may_lack && e->how.absent);
}

bool storage_read(struct storage *s, const char *name, storage_parser *parse, void *context,
                  struct transfer *how, struct diag *d)
{
    struct operation e = {s, s->kind->get, {.name = name}, .parse = parse, .context = context};
    bool ok = run(&e, d);
    arena_free(&e.scratch);
    if (how)
        *how = e.how;
    return ok;
}

bool storage_write(struct storage *s, const char *name, const char *text, struct diag *d)
{
    struct operation e = {s, s->kind->put, .call = {.name = name, .text = text}};
    e.call.sha256 = sha256_hex(&e.scratch, text, strlen(text));
    return finish(&e, "put", false, d);
}

bool storage_look(struct storage *s, const char *name, const char *sha256, struct storage_file *out,
                  struct diag *d)
{
    struct operation e = {s, s->kind->look, .call = {.name = name, .sha256 = sha256}};
    bool ok = finish(&e, "look for", true, d);
    *out = e.call.file;
    return ok;
}

bool storage_list(struct arena *a, struct storage *s, const char *start, strs *out, struct diag *d)
{
    struct operation e = {s, s->kind->list, .call = {.name = start}};
    bool ok = run(&e, d);
    *out = (strs){0};
    EACH (name, e.call.names)
        if (ok && str_starts(*name, start))
            PUSH(a, *out, str_dup(a, *name));
    strs_sort(*out);
    arena_free(&e.scratch);
    if (!ok)
        d->message = str_fmt(d->arena, "cannot list %s: %s", s->shown, d->message);
    return ok;
}

bool storage_remove(struct storage *s, const char *name, struct diag *d)
{
    return finish(&(struct operation){s, s->kind->remove, .call = {.name = name}}, "remove", true,
                  d);
}

/* The upload to a folder is a file there, which is renamed into place. Any other is a file with no
 * name. */
bool storage_start_upload(struct arena *a, struct storage *s, const char *label, struct upload *out,
                          struct diag *d)
{
    const char *folder = url_local_path(a, s->url), *dir = str_or(env_value("TMPDIR"), "/tmp");
    *out = (struct upload){folder ? fs_temp_name(a, path_join(a, folder, label)) : NULL, -1};
    if (folder)
        return true;
    char *path = str_fmt(a, "%s/hpcpkg-XXXXXX", dir);
    out->fd = mkostemp(path, O_CLOEXEC);
    if (out->fd < 0) {
        diag_errno(d, "cannot write to %s", dir);
        return diag_hint(d, "set TMPDIR to a folder with room for the largest archive");
    }
    unlink(path);
    out->path = str_fmt(a, "/proc/self/fd/%d", out->fd);
    return true;
}

bool storage_put(struct storage *s, const char *name, const struct upload *upload,
                 const char *sha256, struct diag *d)
{
    struct operation e = {s, s->kind->put,
                          .call = {.name = name, .sha256 = sha256, .path = upload->path}};
    struct storage_file there;
    return storage_look(s, name, sha256, &there, d) &&
           (there.exists || finish(&e, "put", false, d));
}

void storage_discard(struct upload *upload)
{
    if (upload->fd >= 0)
        close(upload->fd);
    else if (upload->path)
        unlink(upload->path);
}

bool storage_prepare(struct storage *s, struct diag *d)
{
    return !s->kind->prepare || s->kind->prepare(s, d);
}

bool storage_lock(struct storage *s, struct diag *d)
{
    return !s->kind->lock || s->kind->lock(s, d);
}

void storage_unlock(struct storage *s)
{
    if (s->kind->unlock)
        s->kind->unlock(s);
}

bool storage_is_abandoned(time_t made)
{
    enum { HOUR = 3600 };
    return made < time(NULL) - HOUR;
}

/* Of a server's complaint only the code is shown, since the rest may repeat a login. */
bool storage_send(struct storage *s, const struct http_request *request, struct http_reply *reply,
                  struct attempt *t)
{
    enum { CONFLICT = 409 };
    struct arena *a = t->diag.arena;
    bool ok = http_send(&s->http, request, reply, &t->transfer, &t->diag);
    t->transfer.final_url = t->location; /* where a redirect leads is signed in its query */
    if (ok)
        return true;
    const char *text = buf_lines(&reply->body),
               *code = str_or(pattern_find(a, "<Code>([A-Za-z0-9]{1,64})</Code>", text),
                              pattern_find(a, "\"code\" *: *\"([A-Z_]{1,64})\"", text));
    if (code)
        t->diag.message = str_fmt(a, "%s (%s)", t->diag.message, code);
    /* Servers stumble so while another job writes the same file, and are worth several tries. A
     * registry then takes a blob that it has for missing or damaged. */
    if (reply->status >= 500 || reply->status == CONFLICT ||
        (code && str_eq(request->method, "PUT") &&
         (strstr(code, "BLOB_") || str_eq(code, "DIGEST_INVALID")))) {
        t->transfer.shaky = true;
        if (t->transfer.retry_after <= 0)
            t->transfer.retry_after = 0.5 * t->tries;
    }
    return false;
}
