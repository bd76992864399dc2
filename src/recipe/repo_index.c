/* The index file is used in place: a header, the recipes by name, the facts by kind and subject,
 * then the strings. Strings are laid out in sorted order, so offsets compare as their text does. */
#include "recipe/repo_index.h"

#include "recipe/recipe.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/tree.h"
#include "util/user_cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

/* The stamp of a file that was too new to trust; no real stamp is even. */
enum { UNTRUSTED = 2 };
#define TOO_NEW "new"

struct header {
    uint64_t program; /* that wrote it; another may have another layout, or load other recipes */
    uint64_t recipes, rows, text_size;
};

struct entry {
    uint64_t stamp, name;
};

struct row {
    uint32_t kind, subject, owner, key, value;
};

struct repo_index {
    struct arena *arena;
    const char *repo_dir, *path;
    strs later;
    struct header size;
    const struct entry *entries;
    const struct row *rows;
    const char *text;
    bool checked;
    /* Any recipe may include any shared part, so a change to one is a change to every recipe. */
    uint64_t includes_stamp;
    bool includes_too_new;
};

static const char *text_at(const struct repo_index *index, uint64_t offset)
{
    return offset < index->size.text_size ? index->text + offset : "";
}

static struct fact fact_at(const struct repo_index *index, const struct row *row)
{
    return (struct fact){row->kind, text_at(index, row->subject), text_at(index, row->owner),
                         text_at(index, row->key), text_at(index, row->value)};
}

/* Identifies this program's file, in a way that is the same on each node that mounts it. */
static uint64_t this_program(void)
{
    struct stat st = {0};
    stat("/proc/self/exe", &st);
    const int64_t identity[] = {st.st_size, st.st_mtim.tv_sec, st.st_mtim.tv_nsec};
    return hash_bytes(identity, sizeof identity);
}

static bool adopt(struct repo_index *index, const char *bytes, size_t length)
{
    const struct header *h = (const struct header *)bytes;
    if (length <= sizeof *h || h->program != this_program() || bytes[length - 1] ||
        h->recipes > length || h->rows > length || h->text_size > length ||
        length != sizeof *h + h->recipes * sizeof(struct entry) + h->rows * sizeof(struct row) +
                      h->text_size)
        return false;
    index->size = *h;
    index->entries = (const struct entry *)(h + 1);
    index->rows = (const struct row *)(index->entries + h->recipes);
    index->text = (const char *)(index->rows + h->rows);
    return true;
}

/* The mapping lasts as long as the process. */
static bool map_file(struct repo_index *index)
{
    struct stat st;
    int fd = open(index->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    void *bytes = MAP_FAILED;
    if (fstat(fd, &st) == 0)
        bytes = mmap(NULL, (size_t)st.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    return bytes != MAP_FAILED && adopt(index, bytes, (size_t)st.st_size);
}

static uint64_t stored_stamp(const struct repo_index *index, const char *name)
{
    for (size_t low = 0, high = index->size.recipes; low < high;) {
        size_t middle = (low + high) / 2;
        int order = strcmp(text_at(index, index->entries[middle].name), name);
        if (order == 0)
            return index->entries[middle].stamp;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

bool repo_index_has(const struct repo_index *index, const char *name)
{
    return stored_stamp(index, name);
}

static uint64_t stamp_of(const struct repo_index *index, const struct stat *st)
{
    return (fs_stamp(st) ^ index->includes_stamp) | 1;
}

static size_t first_row(const struct repo_index *index, enum fact_kind kind, const char *subject)
{
    size_t low = 0, high = index->size.rows;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const struct row *row = &index->rows[middle];
        if (row->kind != kind ? row->kind < kind
                              : strcmp(text_at(index, row->subject), subject) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void repo_index_facts(struct arena *a, const struct repo_index *index, enum fact_kind kind,
                      const char *subject, facts *out)
{
    for (size_t i = first_row(index, kind, subject); i < index->size.rows; i++) {
        struct fact fact = fact_at(index, &index->rows[i]);
        if (fact.kind != kind || !str_eq(fact.subject, subject))
            break;
        PUSH(a, *out, fact);
    }
}

/* "0" if there is no such file. */
static const char *stamp_text(struct arena *a, const char *path)
{
    struct timespec now;
    struct stat st;
    clock_gettime(CLOCK_REALTIME, &now);
    return stat(path, &st) != 0    ? "0"
           : fs_too_new(&st, &now) ? TOO_NEW
                                   : str_fmt(a, "%" PRIx64, fs_stamp(&st));
}

bool repo_index_agrees(const struct repo_index *index, const char *name, const struct stat *st)
{
    facts bases = {0};
    repo_index_facts(index->arena, index, FACT_CONSULTS, name, &bases);
    EACH (base, bases)
        if (str_eq(base->key, TOO_NEW) || !str_eq(base->key, stamp_text(index->arena, base->value)))
            return false;
    return stored_stamp(index, name) == (st ? stamp_of(index, st) : 0);
}

void repo_index_subjects(struct arena *a, const struct repo_index *index, enum fact_kind kind,
                         strs *out)
{
    for (size_t i = first_row(index, kind, ""); i < index->size.rows; i++)
        if (index->rows[i].kind == kind)
            strs_add_once(a, out, text_at(index, index->rows[i].subject));
}

/* Building an index */

struct word {
    const char *text;
    uint32_t offset;
};

struct new_entry {
    const struct word *name;
    uint64_t stamp;
};

struct new_row {
    enum fact_kind kind;
    const struct word *subject, *owner, *key, *value;
};

struct builder {
    struct arena arena;
    struct map by_text;
    VEC(struct word *) words;
    VEC(struct new_entry) entries;
    VEC(struct new_row) rows;
    const struct recipe *recipe; /* being summarised */
};

static const struct word *word(struct builder *builder, const char *text)
{
    struct word *found = map_get(&builder->by_text, text);
    if (!found) {
        found = NEW(&builder->arena, struct word);
        found->text = str_dup(&builder->arena, text);
        map_put(&builder->arena, &builder->by_text, found->text, found);
        PUSH(&builder->arena, builder->words, found);
    }
    return found;
}

static void add_fact(struct builder *builder, struct fact f)
{
    PUSH(&builder->arena, builder->rows,
         {f.kind, word(builder, f.subject), word(builder, f.owner), word(builder, f.key),
          word(builder, f.value)});
}

static void add_mentions(void *context, const struct term *term, struct loc loc)
{
    struct builder *builder = context;
    (void)loc;
    EACH (s, term->settings)
        if (s->text && term->name && !recipe_is_subject(builder->recipe, term))
            add_fact(builder,
                     (struct fact){FACT_NAMES, term->name, builder->recipe->name, s->key, s->text});
}

static void add_depends(struct builder *builder, dependencies depends)
{
    const char *owner = builder->recipe->name, *previous = NULL;
    EACH (dep, depends) {
        const struct term *term = dependency_term(dep);
        if (!str_eq(term->name, previous))
            add_fact(builder, (struct fact){FACT_NEEDS, owner, owner, "", term->name});
        previous = term->name;
        EACH (s, term->settings)
            add_fact(builder, (struct fact){FACT_SETS, term->name, owner, s->key, ""});
    }
}

static void summarise(struct builder *builder, const struct repo_index *index, const char *name)
{
    struct arena scratch = {0};
    struct diag d = {.arena = &scratch};
    const char *path = recipe_path(&scratch, index->repo_dir, name);
    struct recipe_search search = {.later = index->later};
    if (recipe_load_over(&scratch, path, &search, &builder->recipe, &d)) {
        add_depends(builder, builder->recipe->depends);
        EACH (release, builder->recipe->releases)
            EACH (archive, release->archives)
                add_depends(builder, archive->depends);
        EACH (rule, builder->recipe->provides)
            add_fact(builder,
                     (struct fact){FACT_PROVIDES, provided_term(rule)->name, name, "", ""});
        EACH (variant, builder->recipe->variants)
            add_fact(builder, (struct fact){FACT_VARIANT, variant->name, name, "", ""});
        EACH (alias, builder->recipe->aliases)
            add_fact(builder, (struct fact){FACT_VARIANT, alias->setting.key, name, "", ""});
        recipe_each_term(builder->recipe, add_mentions, builder);
    } else {
        d.notes.n = 0;
        add_fact(builder, (struct fact){FACT_BROKEN, "", name, "", diag_line(&d)});
    }
    EACH (file, search.consulted)
        add_fact(builder,
                 (struct fact){FACT_CONSULTS, name, name, stamp_text(&scratch, *file), *file});
    arena_free(&scratch);
}

static int compare_words(const void *x, const void *y)
{
    return strcmp((*(struct word *const *)x)->text, (*(struct word *const *)y)->text);
}

static int compare_rows(const void *x, const void *y)
{
    const uint32_t *p = x, *q = y;
    for (size_t i = 0; i < sizeof(struct row) / sizeof *p; i++)
        if (p[i] != q[i])
            return p[i] < q[i] ? -1 : 1;
    return 0;
}

static void finish(struct repo_index *index, struct builder *builder)
{
    struct arena *a = &builder->arena;
    struct buf text = {.arena = a}, file = {.arena = a};
    word(builder, "");
    SORT(builder->words, compare_words);
    EACH (each, builder->words) {
        (*each)->offset = (uint32_t)text.n;
        buf_add_n(&text, (*each)->text, strlen((*each)->text) + 1);
    }
    struct row *rows = NEW_N(a, struct row, builder->rows.n);
    size_t n = 0, kept = 0;
    EACH (r, builder->rows)
        rows[n++] = (struct row){r->kind, r->subject->offset, r->owner->offset, r->key->offset,
                                 r->value->offset};
    sort_items(rows, n, sizeof *rows, compare_rows);
    for (size_t i = 0; i < n; i++)
        if (!kept || compare_rows(&rows[kept - 1], &rows[i]) != 0)
            rows[kept++] = rows[i];

    struct header header = {this_program(), builder->entries.n, kept, text.n};
    buf_add_n(&file, &header, sizeof header);
    EACH (e, builder->entries)
        buf_add_n(&file, &(struct entry){e->stamp, e->name->offset}, sizeof(struct entry));
    buf_add_n(&file, rows, kept * sizeof *rows);
    buf_add_n(&file, text.bytes, text.n);
    user_cache_write(index->path, file.bytes, file.n);
    adopt(index, str_ndup(index->arena, file.bytes, file.n), file.n);
}

struct found_file {
    const char *name;
    uint64_t stamp;
    bool changed;
};
typedef VEC(struct found_file) found_files;

static bool scan(struct arena *a, const struct repo_index *index, found_files *out, struct diag *d)
{
    strs names;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if (!fs_list(a, index->repo_dir, &names, d))
        return false;
    int dir = open(index->repo_dir, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (dir < 0)
        return diag_errno(d, "cannot open %s", index->repo_dir);
    EACH (name, names) {
        struct stat st;
        if (!spec_is_name(*name) || fstatat(dir, str_fmt(a, "%s/" RECIPE_FILE, *name), &st, 0) != 0)
            continue;
        PUSH(a, *out,
             {*name,
              index->includes_too_new || fs_too_new(&st, &now) ? UNTRUSTED : stamp_of(index, &st),
              !repo_index_agrees(index, *name, &st)});
    }
    close(dir);
    return true;
}

static void rebuild(struct repo_index *index, struct builder *builder, found_files files)
{
    struct map unchanged = {0};
    EACH (file, files) {
        PUSH(&builder->arena, builder->entries, {word(builder, file->name), file->stamp});
        if (file->changed)
            summarise(builder, index, file->name);
        else
            map_add(&builder->arena, &unchanged, file->name);
    }
    for (size_t i = 0; i < index->size.rows; i++) {
        struct fact fact = fact_at(index, &index->rows[i]);
        if (map_get(&unchanged, fact.owner))
            add_fact(builder, fact);
    }
    finish(index, builder);
}

bool repo_index_refresh(struct repo_index *index, bool *changed, struct diag *d)
{
    if (index->checked)
        return true;
    struct builder builder = {0};
    found_files files = {0};
    index->checked = scan(&builder.arena, index, &files, d);
    bool differs = files.n != index->size.recipes || !index->text;
    EACH (file, files)
        differs |= file->changed;
    if (index->checked && differs) {
        rebuild(index, &builder, files);
        *changed = true;
    }
    arena_free(&builder.arena);
    return index->checked;
}

static void stamp_includes(struct repo_index *index)
{
    strs paths = tree_glob(index->arena, index->repo_dir, INCLUDE_DIR "/*.yaml");
    struct timespec now;
    struct stat st;
    clock_gettime(CLOCK_REALTIME, &now);
    EACH (path, paths)
        if (stat(*path, &st) == 0) {
            index->includes_stamp = index->includes_stamp * 31 + fs_stamp(&st);
            index->includes_too_new |= fs_too_new(&st, &now);
        }
}

bool repo_index_open(struct arena *a, const char *repo_dir, strs later, const char *cache_dir,
                     struct repo_index **out, struct diag *d)
{
    struct repo_index *index = *out = NEW(a, struct repo_index);
    bool changed = false;
    index->arena = a;
    index->repo_dir = repo_dir;
    index->later = later;
    stamp_includes(index);
    const char *key = str_fmt(a, "%s\n%s", repo_dir, strs_join(a, later, "\n"));
    index->path = str_fmt(a, "%s/index-%016" PRIx64, cache_dir, hash_bytes(key, strlen(key)));
    return map_file(index) || repo_index_refresh(index, &changed, d);
}
