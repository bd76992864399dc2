/* Where things are in a root and in a prefix's own folder. docs/contributing/formats.md describes
 * each. */
#ifndef HPCPKG_STORE_PATHS_H
#define HPCPKG_STORE_PATHS_H

#include "util/text.h"

enum root_part {
    ROOT_STORE_FILE, /* store.json, which makes the folder a store */
    ROOT_CONFIG,
    ROOT_OPT, /* may be a link; `store->opt` is the folder as installs spell it */
    ROOT_INDEX,
    ROOT_BACKLOG,
    ROOT_GENERATIONS,
    ROOT_PROFILES,
    ROOT_EXTERNALS,
    ROOT_UPSTREAMS,
    ROOT_ADVISORIES,
    ROOT_LASTING,
    ROOT_MODULES,
    ROOT_MODULE_SETTINGS,
    ROOT_MODULE_ENV,
    ROOT_PROFILES_COPY,
    ROOT_ROOT_LISTS,
    ROOT_STACK_MODULES,
    ROOT_SWITCH, /* while short names move */
    ROOT_DOWNLOADS,
    ROOT_STAGE,
    ROOT_LOGS,
    ROOT_LOCKS,
    ROOT_CLAIMS,
    ROOT_TIMINGS,
    ROOT_COMPILE_CACHE,
    ROOT_CACHE, /* for a user who has no cache folder */
    ROOT_PART_COUNT
};
const char *root_path(struct arena *a, const char *root, enum root_part part);
/* The folder in which the install for `prefix` is built. */
const char *root_stage_path(struct arena *a, const char *root, const char *prefix);
/* A file about the unfinished build for `prefix`. `ending` starts with a dot, as ".log" does. */
const char *root_log_path(struct arena *a, const char *root, const char *prefix,
                          const char *ending);

enum meta_part {
    META_FOLDER,
    META_RECORD,
    META_UNFINISHED, /* in the record's stead, while the prefix is being made or removed */
    META_MANIFEST,
    META_RECIPES,
    META_TREE_INPUTS, /* what went into it from installs of working trees */
    META_BUILD_LOG,
    META_RESTORE_LOG,
};
const char *meta_path(struct arena *a, const char *prefix, enum meta_part part);

enum { HASH_LENGTH = 32 };
#define HASH_DIGITS "abcdefghijklmnopqrstuvwxyz234567"

/* NAME-VERSION-HASH */
const char *prefix_name(struct arena *a, const char *name, const char *version, const char *hash);
/* The hash with which a path ends if it is named as prefixes are, else NULL. */
const char *prefix_hash(const char *path);
/* Whether a file is named for a prefix, with or without an ending. All that hpcpkg keeps in the
 * stage and among the logs has such a name, and any other file there is someone else's. */
bool named_for_prefix(const char *name);

#endif
