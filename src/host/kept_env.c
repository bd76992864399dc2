#include "host/kept_env.h"

#include "graph/env.h"
#include "graph/private.h"
#include "util/fs.h"
#include "util/stored.h"

#include <unistd.h>

#define ENDING ".json"

static const struct stored_format FORMAT = {1, false};

static const char *file_for(struct arena *a, const char *dir, const char *key)
{
    return str_fmt(a, "%s/%s" ENDING, dir, key);
}

bool kept_env_read(struct arena *a, const char *dir, const char *key, env_changes *out)
{
    json_t *value;
    if (stored_read(file_for(a, dir, key), FORMAT, &value, &(struct diag){.arena = a}) != STORED_OK)
        return false;
    env_changes env = env_private_from_json(a, json_object_get(value, "env"));
    json_decref(value);
    if (!env.n || private_is_withheld(env))
        return false;
    *out = env;
    return true;
}

void kept_env_write(struct arena *a, const char *dir, const char *key, env_changes env)
{
    fs_update(a, file_for(a, dir, key),
              stored_text(a, FORMAT, json_pack("{s:o}", "env", env_to_json(env))),
              &(struct diag){.arena = a});
}

void kept_env_remove_others(struct arena *a, const char *dir, const struct map *keys)
{
    strs names = {0};
    if (!fs_is_dir(dir) || !fs_list(a, dir, &names, &(struct diag){.arena = a}))
        return;
    EACH (name, names)
        if (str_ends(*name, ENDING) &&
            !map_get(keys, str_ndup(a, *name, strlen(*name) - strlen(ENDING))))
            unlink(path_join(a, dir, *name));
    rmdir(dir); /* it stays unless it is empty */
}
