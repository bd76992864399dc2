#include "store/timings.h"

#include "store/paths.h"
#include "util/stored.h"
#include "util/user_cache.h"

static const struct stored_format FORMAT = {1, false};
enum { MINUTE = 60 };

static double mean_of(json_t *seconds)
{
    const char *name;
    json_t *value;
    double sum = 0;
    json_object_foreach(seconds, name, value) sum += json_number_value(value);
    return sum > 0 ? sum / (double)json_object_size(seconds) : MINUTE;
}

struct timings timings_open(struct arena *a, const char *root)
{
    const char *path = root_path(a, root, ROOT_TIMINGS);
    json_t *file;
    enum stored found = stored_read(path, FORMAT, &file, &(struct diag){.arena = a});
    json_t *seconds = json_object_get(file, "seconds");
    bool known = json_is_object(seconds);
    struct timings t = {.path = known || found == STORED_ABSENT ? path : NULL,
                        .seconds = known ? json_incref(seconds) : json_object()};
    json_decref(file);
    t.mean = mean_of(t.seconds);
    return t;
}

double timings_estimate(const struct timings *t, const char *name, unsigned minutes)
{
    const json_t *value = json_object_get(t->seconds, name);
    if (value)
        return json_number_value(value);
    return minutes ? MINUTE * (double)minutes : t->mean;
}

void timings_note(struct timings *t, const char *name, double seconds)
{
    json_object_set_new(t->seconds, name, json_real(seconds));
    t->changed = true;
}

void timings_close(struct arena *a, struct timings *t)
{
    const char *text = stored_text(a, FORMAT, json_pack("{s:o}", "seconds", t->seconds));
    if (t->changed && t->path)
        user_cache_write(t->path, text, strlen(text));
}
