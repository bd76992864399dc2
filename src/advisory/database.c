#include "advisory/database.h"

#include "graph/advisories.h"
#include "recipe/cpe.h"
#include "util/fs.h"

#include <ctype.h>

enum { FORMAT = 1, LONGEST_SUMMARY = 200 };

static const char SCHEMA[] =
    "CREATE TABLE records (id TEXT PRIMARY KEY, modified TEXT NOT NULL) WITHOUT ROWID;"
    "CREATE TABLE products (id TEXT NOT NULL, key TEXT NOT NULL, json TEXT NOT NULL,"
    " PRIMARY KEY (id, key));"
    "CREATE INDEX products_by_key ON products (key);"
    "PRAGMA user_version = 1";

static void blame(struct advisory_db *all, const char *why)
{
    all->problem = str_or(all->problem, str_fmt(all->arena, "%s %s", all->path, why));
}

static struct sql *file_of(struct advisory_db *all)
{
    struct diag d = {.arena = all->arena};
    if (!all->is_open && !fs_is_absent(all->path)) {
        if (!sql_open(all->path, &all->file, &d))
            blame(all, str_fmt(all->arena, "cannot be read: %s", d.message));
        else if (sql_format(all->file) != FORMAT)
            blame(all, str_fmt(all->arena, "has format %ld, and this hpcpkg knows only %d",
                               sql_format(all->file), FORMAT));
    }
    all->is_open = true;
    return all->problem ? NULL : all->file;
}

void advisory_db_add(struct advisory_db *all, const char *path)
{
    for (; !str_eq(all->path, path); all = all->next)
        if (!all->next) {
            all->next = NEW(all->arena, struct advisory_db);
            *all->next = (struct advisory_db){.arena = all->arena, .path = path};
        }
}

void advisory_db_close(struct advisory_db *all)
{
    for (; all; all = all->next) {
        sql_close(all->file);
        all->file = NULL;
        all->is_open = false;
    }
}

static bool file_is_sound(struct advisory_db *all, bool thorough, struct diag *d)
{
    struct diag why = {.arena = all->arena};
    if (thorough && file_of(all) && !sql_check(all->file, &why))
        blame(all, str_fmt(all->arena, "is damaged: %s", why.message));
    if (!all->problem)
        return true;
    diag_fail(d, "%s, so the imported advisories are unknown", all->problem);
    return diag_hint(d, "put it back from a backup, or remove it and import all records again");
}

bool advisory_db_is_sound(struct advisory_db *all, bool thorough, struct diag *d)
{
    for (; all; all = all->next)
        if (!file_is_sound(all, thorough, d))
            return false;
    return true;
}

static void add_entries(struct advisory_db *all, strs keys, struct map *seen, json_t *entries)
{
    struct arena scratch = {0};
    struct diag why = {.arena = &scratch};
    sql_rows rows = {0};
    EACH (key, keys)
        if (file_of(all) &&
            !sql_run(all->file, "SELECT json FROM products WHERE key = ? ORDER BY id", key,
                     &scratch, &rows, &why))
            blame(all, str_fmt(&scratch, "is damaged: %s", why.message));
    EACH (row, rows)
        if (json_seal_of(str_or(row->at[0], "")) != SEAL_WHOLE)
            blame(all, "is damaged: a row does not match its checksum");
        else if (all->next ? map_add(all->arena, seen, str_dup(all->arena, row->at[0]))
                           : !map_get(seen, row->at[0]))
            json_array_append_new(entries, json_loads(row->at[0], 0, NULL));
    arena_free(&scratch);
}

/* Where two roots have different revisions of a record, both count. The caller frees the array. */
static json_t *entries_under(struct advisory_db *all, strs keys)
{
    json_t *entries = json_array();
    struct map seen = {0};
    for (; all; all = all->next)
        add_entries(all, keys, &seen, entries);
    return entries;
}

strs advisory_db_keys(struct arena *a, const struct recipe *recipe)
{
    strs cpe = cpe_fields(a, recipe->cpe);
    if (!cpe.n)
        return cpe;
    strs keys = STRS(a, nvd_key(a, cpe.at[CPE_VENDOR], cpe.at[CPE_PRODUCT]),
                     nvd_key(a, "", cpe.at[CPE_PRODUCT]));
    strs_add_once(a, &keys, nvd_key(a, "", recipe->name));
    return keys;
}

/* A long text is cut at a space, and so not inside a character. */
static const char *summary_of(struct arena *a, const char *text)
{
    const char *end = strlen(text) > LONGEST_SUMMARY ? memrchr(text, ' ', LONGEST_SUMMARY) : NULL;
    return end ? str_fmt(a, "%.*s ...", (int)(end - text), text) : *text ? text : NULL;
}

static struct version end_of(struct arena *a, const json_t *range, const char *key)
{
    const char *text = json_get(a, range, key);
    return text ? advisory_version(a, text) : (struct version){0};
}

static struct advisory advisory_of(struct arena *a, const char *path, const json_t *entry)
{
    const json_t *ranges = json_object_get(entry, "ranges");
    struct advisory advisory = {.id = str_or(json_get(a, entry, "id"), ""),
                                .summary = json_get(a, entry, "text"),
                                .severity = json_get(a, entry, "severity"),
                                .loc = {path, 0, 0}};
    advisory.url = str_fmt(a, "https://nvd.nist.gov/vuln/detail/%s", advisory.id);
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        const json_t *each = json_array_get(ranges, i);
        bool after = json_object_get(each, "after"), before = json_object_get(each, "before");
        PUSH(a, advisory.ranges,
             {end_of(a, each, after ? "after" : "from"), end_of(a, each, before ? "before" : "to"),
              after, before, json_object_get(each, "with_updates")});
    }
    return advisory;
}

const struct recipe *advisory_db_amend(void *context, const struct recipe *recipe)
{
    struct advisory_db *all = context;
    struct arena *a = all->arena;
    json_t *entries = entries_under(all, advisory_db_keys(a, recipe));
    struct recipe *amended = json_array_size(entries) ? NEW(a, struct recipe) : NULL;
    if (amended) {
        *amended = *recipe;
        amended->advisories.at = NULL;
        amended->advisories.n = amended->advisories.cap = 0;
        PUSH_ALL(a, amended->advisories, recipe->advisories);
    }
    for (size_t i = 0; amended && i < json_array_size(entries); i++) {
        struct advisory advisory = advisory_of(a, all->path, json_array_get(entries, i));
        EACH (own, amended->advisories)
            if (!own->severity && str_eq(own->id, advisory.id))
                own->severity = advisory.severity;
        if (advisory.ranges.n)
            PUSH(a, amended->advisories, advisory);
    }
    json_decref(entries);
    return amended ? amended : recipe;
}

/* What a recipe's own advisories have is placed already. */
static void add_unplaced(struct arena *a, const struct recipe *recipe, const json_t *entry,
                         unplaced_list *out)
{
    const char *id = str_or(json_get(a, entry, "id"), "");
    EACH (advisory, recipe->advisories)
        if (!advisory->ranges.n && str_eq(advisory->id, id))
            return;
    PUSH(a, *out, {id, recipe->name, summary_of(a, str_or(json_get(a, entry, "text"), ""))});
}

static void add_mentioned(struct arena *a, const struct map *by_word, const json_t *entry,
                          unplaced_list *out)
{
    struct arena scratch = {0};
    struct map seen = {0};
    strs words = str_split(&scratch, str_or(json_get(&scratch, entry, "text"), ""), " ,.;:()/'\"");
    EACH (word, words) {
        const struct recipe *recipe = map_get(by_word, nvd_key(&scratch, "", *word));
        if (recipe && map_add(&scratch, &seen, recipe->name))
            add_unplaced(a, recipe, entry, out);
    }
    arena_free(&scratch);
}

static int compare_unplaced(const void *x, const void *y)
{
    const struct unplaced *p = x, *q = y;
    int order = strcmp(p->id, q->id);
    return order ? order : strcmp(p->name, q->name);
}

static strs all_keys(struct advisory_db *all)
{
    struct arena *a = all->arena;
    struct diag why = {.arena = a};
    sql_rows rows = {0};
    strs keys = {0};
    for (; all; all = all->next)
        if (file_of(all) &&
            !sql_run(all->file, "SELECT DISTINCT key FROM products", NULL, a, &rows, &why))
            blame(all, str_fmt(a, "is damaged: %s", why.message));
    EACH (row, rows)
        PUSH(a, keys, str_or(row->at[0], ""));
    return keys;
}

/* Whether it is that product of any vendor's, or has that among the words of a reporter's. */
static bool resembles(const char *key, const char *product)
{
    if (*key != ':')
        return str_ends(key, product);
    for (const char *at = key; product[1] && (at = strstr(at + 1, product + 1));)
        if (!isalnum((unsigned char)at[-1]) && !isalnum((unsigned char)at[strlen(product + 1)]))
            return true;
    return false;
}

/* What a record may call the package, as keys with no vendor. */
static strs products_of(struct arena *a, const struct recipe *recipe)
{
    strs products = STRS(a, nvd_key(a, "", recipe->name)), keys = advisory_db_keys(a, recipe);
    EACH (key, keys)
        strs_add_once(a, &products, strchr(*key, ':'));
    EACH (name, recipe->other_names)
        strs_add_once(a, &products, nvd_key(a, "", *name));
    return products;
}

/* The records under the recipe's keys that are unclear, and then all that only resemble it: such a
 * product may as well be another. */
static void add_doubtful(struct advisory_db *all, const struct recipe *recipe, strs stored,
                         unplaced_list *out)
{
    struct arena *a = all->arena;
    strs own = advisory_db_keys(a, recipe), products = products_of(a, recipe), alike = {0};
    struct map ids = {0};
    EACH (key, stored)
        EACH (product, products)
            if (resembles(*key, *product))
                strs_add_once(a, &alike, *key);
    json_t *entries = entries_under(all, own), *others = entries_under(all, alike);
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        map_add(a, &ids, str_or(json_get(a, entry, "id"), ""));
        if (json_object_get(entry, "unclear"))
            add_unplaced(a, recipe, entry, out);
    }
    for (size_t i = 0; i < json_array_size(others); i++)
        if (map_add(a, &ids, str_or(json_get(a, json_array_get(others, i), "id"), "")))
            add_unplaced(a, recipe, json_array_get(others, i), out);
    json_decref(entries);
    json_decref(others);
}

unplaced_list advisory_db_unplaced(struct advisory_db *all, recipe_list recipes)
{
    struct arena *a = all->arena;
    struct map by_word = {0};
    unplaced_list list = {0};
    strs stored = all_keys(all);
    EACH (recipe, recipes) {
        strs products = products_of(a, *recipe);
        add_doubtful(all, *recipe, stored, &list);
        EACH (product, products)
            map_put(a, &by_word, *product, *recipe);
    }
    json_t *entries = entries_under(all, STRS(a, ""));
    for (size_t i = 0; i < json_array_size(entries); i++)
        add_mentioned(a, &by_word, json_array_get(entries, i), &list);
    json_decref(entries);
    SORT(list, compare_unplaced);
    return list;
}

bool advisory_db_copy(struct advisory_db *all, const char *temp, struct sql **out, struct diag *d)
{
    *out = NULL;
    /* Left to SQLite, the file would never be writable by a group. */
    return file_is_sound(all, true, d) && fs_replace(temp, "", 0, d) &&
           sql_create(temp, all->file, out, d) && (all->file || sql_script(*out, SCHEMA, d));
}

static const char *entry_text(struct arena *a, const struct nvd_record *record,
                              const struct nvd_product *product)
{
    json_t *ranges = json_array(),
           *entry = json_pack("{s:s, s:o}", "id", record->id, "ranges", ranges);
    json_put(entry, "text",
             *product->key ? summary_of(a, record->description) : record->description);
    json_put(entry, "severity", record->severity);
    if (product->is_unclear)
        json_object_set_new(entry, "unclear", json_true());
    EACH (each, product->ranges) {
        json_t *range = json_object();
        json_put(range, each->excludes_low ? "after" : "from", each->low);
        json_put(range, each->excludes_high ? "before" : "to", each->high);
        if (each->with_updates)
            json_object_set_new(range, "with_updates", json_true());
        json_array_append_new(ranges, range);
    }
    return json_seal(a, entry);
}

bool advisory_db_put(struct arena *a, struct sql *copy, const struct nvd_record *record,
                     bool *taken, struct diag *d)
{
    sql_rows later = {0};
    bool ok = sql_run(copy, "SELECT id FROM records WHERE id = ? AND modified > ?",
                      (const char *[]){record->id, record->modified}, a, &later, d);
    *taken = !later.n;
    if (later.n)
        return ok;
    ok = ok &&
         SQL_CHANGE(copy, "INSERT OR REPLACE INTO records VALUES (?, ?)", d, record->id,
                    record->modified) &&
         SQL_CHANGE(copy, "DELETE FROM products WHERE id = ?", d, record->id);
    EACH (product, record->products)
        ok = ok && SQL_CHANGE(copy, "INSERT INTO products VALUES (?, ?, ?)", d, record->id,
                              product->key, entry_text(a, record, product));
    return ok;
}
