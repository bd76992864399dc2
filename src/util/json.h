/* Conveniences over jansson. Builders take ownership of the values they are given. */
#ifndef HPCPKG_UTIL_JSON_H
#define HPCPKG_UTIL_JSON_H

#include "util/diag.h"

#include <jansson.h>

/* A JSON string, or null for NULL. Bytes that are not UTF-8 become `?`. */
json_t *json_text(const char *text);
json_t *json_texts(strs list);
/* Sets a key, unless `text` is NULL. */
void json_put(json_t *object, const char *key, const char *text);

/* A copy of a string member, or NULL if there is none. */
const char *json_get(struct arena *a, const json_t *object, const char *key);
/* A member that is a whole number, or 0. */
unsigned json_count(const json_t *object, const char *key);
strs json_strs(struct arena *a, const json_t *array);

/* A JSON string, which is a YAML one too. */
const char *json_quoted(struct arena *a, const char *text);
/* These four free `value`. */
const char *json_compact(struct arena *a, json_t *value);
const char *json_pretty(struct arena *a, json_t *value);
/* A checksum against damage, and not against forgery. It is the same however the text was laid out.
 */
const char *json_checksum(struct arena *a, json_t *value);
/* The compact text of an object that is not empty, with a first member `seal`: a checksum of the
 * rest. */
const char *json_seal(struct arena *a, json_t *value);

const char *json_checksum_of_text(struct arena *a, const char *compact);

/* The text without the spaces between its tokens. */
const char *json_squeeze(struct arena *a, const char *text);
/* Parses the compact text of an object, but for the items of its array `key`. Their texts go to
 * `items`, and the array is left empty. NULL if the rest is no JSON. */
json_t *json_load_except(struct arena *a, const char *text, const char *key, strs *items);

#define JSON_SEAL "{\"seal\":\""
enum seal { SEAL_NONE, SEAL_WHOLE, SEAL_BROKEN };
enum seal json_seal_of(const char *text);

/* The caller frees the result with json_decref. */
bool json_read(const char *path, json_t **out, struct diag *d);

#endif
