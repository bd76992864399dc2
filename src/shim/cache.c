/* The compile cache. The key of an object is the line and the preprocessed source, less what only
 * says where the stage and the dependencies are. ccache keeps the objects and bounds their size,
 * but is told nothing else: it can neither leave a prefix out of its keys nor see an assembler's
 * inputs.
 *
 * Paths in the stage are made relative. A dependency's prefix gets a stand-in, in the key and in
 * the debugging information, and each object that leaves here has today's prefix in its place. A
 * path that the code itself holds, as through __FILE__, stays in the key. */
#include "shim/shim.h"

#include "elf/elf.h"
#include "util/fs.h"
#include "util/map.h"
#include "util/proc.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Change it with any rule of what may be cached, so that nothing kept under the old is used. */
#define KEY_FORMAT "hpcpkg object 2"
#define STAND_IN "/hpcpkg-"
#define STAGE_STAND_IN STAND_IN "stage"

/* Stand-ins are padded to a multiple of this, so that most prefixes get one of the same length. */
enum { STAND_IN_STEP = 128 };

struct move {
    const char *prefix, *stand_in;
};

struct call {
    const struct shim *shim;
    struct arena *arena;
    struct diag *ignored;
    const char *stage, *here; /* without links */
    struct line line;
    strs argv;
    const char *output;
    double start;
    VEC(struct move) moves; /* of the prefixes whose headers it reads, in that order */
    struct map seen;
    strs files; /* that it reads */
    struct buf key;
    bool is_blind;   /* the preprocessed source is not all that the compiler would go by */
    bool is_respelt; /* a path on the line has been made relative */
    size_t text_at;  /* where the key has the preprocessed source, up to its end */
    int key_fd;
};

/* The spelling of an order's folder with which `path` starts, or NULL. */
static const char *folder_of(const struct call *c, enum order order, const char *path)
{
    EACH (dir, c->shim->orders[order])
        if (path_within(path, *dir) && !strchr(*dir, '='))
            return *dir;
    return NULL;
}

static const char *relative(struct call *c, const char *path)
{
    struct arena *a = c->arena;
    const char *stage = folder_of(c, ORDER_STAGE, path), *dir = c->here, *up = "";
    if (!stage)
        return path;
    c->is_respelt = true;
    path = str_fmt(a, "%s%s", c->stage, path + strlen(stage));
    for (; !path_within(path, dir); dir = path_dir(a, dir))
        up = str_fmt(a, "../%s", up);
    path += strlen(dir);
    path += strspn(path, "/");
    return str_fmt(a, "%s%s", *up || isalnum((unsigned char)*path) ? up : "./", path);
}

static void take_line(struct call *c, const char *real)
{
    struct arena *a = c->arena;
    const char *source = c->line.sources.at[0], *name = path_base(source),
               *dot = strrchr(name, '.');
    c->output = str_fmt(a, "%.*s.o", (int)(dot ? (size_t)(dot - name) : strlen(name)), name);
    /* The stage must leave the debugging information, or no object would suit another stage. */
    c->argv = STRS(a, real);
    EACH (stage, c->shim->orders[ORDER_STAGE])
        PUSH(a, c->argv, str_fmt(a, "-fdebug-prefix-map=%s=.", *stage));
    EACH (argument, c->line.arguments) {
        if (argument->words.at[0] == source)
            argument->words = STRS(a, relative(c, source));
        else if (str_eq(argument->option, "-o"))
            c->output = argument->value;
        else if (argument->option && word_fits(argument->option, "-I -i*"))
            argument->words = STRS(a, argument->option, relative(c, argument->value));
        strs_extend(a, &c->argv, argument->words);
    }
}

static bool has_option(const struct call *c, const char *list)
{
    EACH (argument, c->line.arguments)
        if (word_fits(argument->words.at[0], list))
            return true;
    return false;
}

static const char *path_of_fd(struct arena *a, int fd)
{
    return str_fmt(a, "/proc/self/fd/%d", fd);
}

/* Where the call lists its headers for make, or NULL. */
static const char *rule_file(const struct call *c)
{
    const char *dot = strrchr(path_base(c->output), '.');
    const char *file =
        str_fmt(c->arena, "%.*s.d", (int)(strlen(c->output) - (dot ? strlen(dot) : 0)), c->output);
    EACH (argument, c->line.arguments)
        if (str_eq(argument->option, "-MF"))
            file = argument->value;
    return has_option(c, "-MD -MMD") ? file : NULL;
}

/* A build that gave absolute paths may read the rule from another folder. */
static bool make_rule_absolute(const struct call *c, const char *file)
{
    struct buf old = {.arena = c->arena}, rule = {.arena = c->arena};
    if (!fs_read(file, SIZE_MAX / 2, &old, c->ignored))
        return false;
    const char *text = buf_text(&old), *end_of_targets = strchrnul(text, ':');
    for (const char *at = text; *at; at++) {
        if (at > end_of_targets && !strchr("/\\ \n", *at) &&
            (at[-1] == '\n' || (at[-1] == ' ' && at[-2] != '\\')))
            buf_fmt(&rule, "%s/", c->here);
        buf_char(&rule, *at);
    }
    return fs_replace(file, rule.bytes, rule.n, c->ignored);
}

/* This also writes any list of headers for make, which so is never an old one. */
static struct elf_span preprocess(const struct call *c)
{
    struct arena *a = c->arena;
    struct proc p = {.argv = STRS(a, c->argv.at[0], "-E", "-w", "-fpch-preprocess"),
                     .log_fd = memfd_create("text", MFD_CLOEXEC)};
    EACH (argument, c->line.arguments)
        if (!word_fits(argument->words.at[0], "-c -o"))
            strs_extend(a, &p.argv, argument->words);
    if (rule_file(c) && !has_option(c, "-MF*"))
        strs_extend(a, &p.argv, STRS(a, "-MF", rule_file(c)));
    if (rule_file(c) && !has_option(c, "-MT* -MQ*"))
        strs_extend(a, &p.argv, STRS(a, "-MQ", c->output));
    return p.log_fd > 0 && proc_run(a, &p, c->ignored) ? elf_map(path_of_fd(a, p.log_fd))
                                                       : (struct elf_span){0};
}

static const char *stand_in_for(struct call *c, const char *prefix)
{
    EACH (move, c->moves)
        if (move->prefix == prefix)
            return move->stand_in;
    int width = (int)(strlen(prefix) / STAND_IN_STEP + 1) * STAND_IN_STEP;
    const char *name = STAND_IN "prefix-";
    const char *stand_in =
        str_fmt(c->arena, "%s%0*zu", name, width - (int)strlen(name), c->moves.n);
    PUSH(c->arena, c->moves, {prefix, stand_in});
    return stand_in;
}

/* How the key spells a file that the preprocessor names. */
static const char *keyed_path(struct call *c, const char *start, size_t length)
{
    struct arena *a = c->arena;
    const char *keyed = map_get_bytes(&c->seen, start, length), *dir;
    if (keyed)
        return keyed;
    const char *path = keyed = str_ndup(a, start, length);
    if ((dir = folder_of(c, ORDER_STAGE, path)))
        keyed = str_fmt(a, STAGE_STAND_IN "%s", path + strlen(dir));
    else if ((dir = folder_of(c, ORDER_BUILT_PREFIXES, path)) ||
             (dir = folder_of(c, ORDER_OWN_DIRS, path)))
        keyed = str_fmt(a, "%s%s", stand_in_for(c, dir), path + strlen(dir));
    if (!str_ends(path, "/"))
        PUSH(a, c->files, path);
    c->is_blind |= cacheable_is_stream(path);
    map_put_bytes(a, &c->seen, path, length, keyed);
    return keyed;
}

/* The lines that name files are like `# 12 "a.h" 2`. */
static void add_text(struct call *c, struct elf_span text)
{
    const char *end = text.bytes + text.size, *copied = text.bytes, *file = "";
    bool is_gccs = false;
    buf_reserve(&c->key, text.size + text.size / 4);
    buf_char(&c->key, '\n');
    for (const char *line = text.bytes, *next; (next = memchr(line, '\n', (size_t)(end - line)));
         line = next + 1) {
        const char *open = line[0] == '#' && line[1] == ' ' && isdigit((unsigned char)line[2])
                               ? memchr(line, '"', (size_t)(next - line))
                               : NULL;
        const char *close = open ? memrchr(open + 1, '"', (size_t)(next - open - 1)) : NULL;
        if (str_starts(line + strspn(line, " \t"), "#pragma"))
            c->is_blind |=
                !cacheable_pragma(c->arena, str_ndup(c->arena, line, (size_t)(next - line)),
                                  is_gccs, *file == '/' && !str_starts(file, STAND_IN));
        if (!close)
            continue;
        file = keyed_path(c, open + 1, (size_t)(close - open - 1));
        is_gccs |= str_eq(file, "<command-line>");
        buf_add_n(&c->key, copied, (size_t)(open + 1 - copied));
        buf_add(&c->key, file);
        copied = close;
    }
    buf_add_n(&c->key, copied, (size_t)(end - copied));
}

static void add_word(struct call *c, const char *word)
{
    buf_add_n(&c->key, word, strlen(word) + 1);
}

/* A build may map the stage's path itself, which then only says where the stage is. */
static const char *keyed_word(const struct call *c, const char *word)
{
    const char *map = strstr(word, "-prefix-map="), *from = map ? strchr(map, '=') + 1 : "";
    EACH (stage, c->shim->orders[ORDER_STAGE])
        if (str_starts(from, *stage))
            return str_fmt(c->arena, "%.*s" STAGE_STAND_IN "%s", (int)(from - word), word,
                           from + strlen(*stage));
    return word;
}

/* The source's own bytes are there for its columns, which the debugging information has. */
static bool make_key(struct call *c)
{
    struct arena *a = c->arena;
    struct stat as = {0}, source;
    if (stat(c->line.sources.at[0], &source) != 0 || !S_ISREG(source.st_mode))
        return false;
    struct elf_span text = preprocess(c);
    if (!text.size || memchr(text.bytes, 0, text.size))
        return false;
    stat(str_or(path_search(a, path_dirs(a), "as"), ""), &as);
    add_word(c, str_fmt(a, KEY_FORMAT " %s %s %jd %jd %s %jd", getenv(CACHE_COMPILERS_VARIABLE),
                        c->argv.at[0], (intmax_t)as.st_size, (intmax_t)as.st_mtime,
                        c->here + strlen(c->stage), (intmax_t)source.st_size));
    EACH (argument, c->line.arguments)
        if (!cacheable_shows_in_text(argument->words.at[0]) && !str_eq(argument->option, "-o"))
            EACH (word, argument->words)
                add_word(c, keyed_word(c, *word));
    if (!fs_read(c->line.sources.at[0], SIZE_MAX / 2, &c->key, c->ignored))
        return false;
    c->text_at = c->key.n;
    add_text(c, text);
    c->key_fd = memfd_create("key", 0);
    return c->files.n && !c->is_blind && c->key_fd >= 0 &&
           fs_write_all(c->key_fd, c->key.bytes, c->key.n);
}

/* ccache is asked to compile a constant file with `true`. So it writes `entry` if it knows the key,
 * and otherwise keeps under the key what it finds there. */
static void run_ccache(const struct call *c, const char *entry)
{
    struct arena *a = c->arena;
    const struct shim *s = c->shim;
    strs env = STRS(a, str_fmt(a, "PATH=%s:/usr/bin:/bin", str_or(getenv("PATH"), "/bin")),
                    str_fmt(a, "CCACHE_DIR=%s", getenv(CACHE_FOLDER_VARIABLE)),
                    str_fmt(a, "CCACHE_TEMPDIR=%s", s->dir),
                    str_fmt(a, "CCACHE_EXTRAFILES=%s", path_of_fd(a, c->key_fd)),
                    "CCACHE_COMPILERCHECK=none", "CCACHE_NODIRECT=1", "CCACHE_NOHARDLINK=1");
    struct proc p = {.argv = STRS(a, shim_order(s, ORDER_COMPILE_CACHE), "true", "-c", "-x",
                                  "cpp-output", SHIM_IDENT_HEADER, "-o", entry),
                     .env = &env,
                     .dir = s->dir};
    proc_run(a, &p, c->ignored);
}

/* An entry is the object's size, a space, what the compiler said, a NUL and the object. */
static struct buf entry_of(const struct call *c, const char *said, struct elf_span object)
{
    struct buf entry = {.arena = c->arena};
    EACH (move, c->moves)
        said = str_replace(c->arena, said, move->prefix, move->stand_in);
    buf_fmt(&entry, "%zu %s", object.size, said);
    buf_char(&entry, 0);
    buf_add_n(&entry, object.bytes, object.size);
    return entry;
}

/* Writes the object, and says what the compiler said. A prefix is filled out with slashes. */
static bool deliver(const struct call *c, struct buf *entry)
{
    char *said, *object = strchr(buf_text(entry), 0) + 1, *end = entry->bytes + entry->n;
    size_t size = strtoull(entry->bytes, &said, 10);
    if (!size || object > end || size != (size_t)(end - object))
        return false;
    EACH (move, c->moves) {
        size_t width = strlen(move->stand_in), length = strlen(move->prefix);
        said = str_replace(c->arena, said, move->stand_in, move->prefix);
        for (char *at = object; (at = memmem(at, (size_t)(end - at), move->stand_in, width));) {
            memset(at, '/', width - length);
            at = mempcpy(at + width - length, move->prefix, length);
        }
    }
    if (!fs_replace(c->output, object, size, c->ignored))
        return false;
    fputs(said + 1, stderr);
    return true;
}

/* As when clang names a lambda by its header's path. */
static bool holds_unkeyed(const struct call *c, struct elf_span object, const char *dir)
{
    return memmem(object.bytes, object.size, dir, strlen(dir)) &&
           !memmem(c->key.bytes, c->key.n, dir, strlen(dir));
}

static bool follows_from_the_key(const struct call *c, struct elf_span object)
{
    EACH (file, c->files) {
        struct stat st;
        if (stat(*file, &st) == 0 &&
            (double)st.st_ctim.tv_sec + (double)st.st_ctim.tv_nsec / 1e9 > c->start)
            return false;
    }
    EACH (stage, c->shim->orders[ORDER_STAGE])
        if (holds_unkeyed(c, object, *stage))
            return false;
    EACH (move, c->moves)
        if (holds_unkeyed(c, object, move->prefix))
            return false;
    return true;
}

/* The build's own maps come last, and so win. No stand-in could be found once it was compressed. */
static bool compile(const struct call *c, const char *path)
{
    struct arena *a = c->arena;
    struct proc p = {.argv = STRS(a, c->argv.at[0])};
    EACH (move, c->moves)
        PUSH(a, p.argv, str_fmt(a, "-fdebug-prefix-map=%s=%s", move->prefix, move->stand_in));
    strs_extend(a, &p.argv, (strs){.at = c->argv.at + 1, .n = c->argv.n - 1});
    if (c->moves.n && has_option(c, "-g*"))
        PUSH(a, p.argv, "-gz=none");
    if (!proc_run(a, &p, c->ignored))
        return false;
    struct elf_span object = elf_map(c->output);
    struct buf entry = entry_of(c, p.output, object);
    if (object.size && follows_from_the_key(c, object) &&
        fs_replace(path, entry.bytes, entry.n, c->ignored))
        run_ccache(c, path);
    return deliver(c, &entry);
}

bool cache_compile(const struct shim *s, const char *real, strs words, enum language driver)
{
    struct arena *a = s->arena;
    if (!shim_order(s, ORDER_COMPILE_CACHE) || !getenv(CACHE_FOLDER_VARIABLE) ||
        !getenv(CACHE_COMPILERS_VARIABLE))
        return false;
    struct call c = {.shim = s,
                     .arena = a,
                     .ignored = &(struct diag){.arena = a},
                     .here = str_or(path_real(a, "."), ""),
                     .line = line_parse(a, words, driver),
                     .start = proc_date(),
                     .key = {.arena = a}};
    c.stage = folder_of(&c, ORDER_STAGE, c.here);
    /* Nobody knows which files and variables a script reads. */
    if (!c.stage || !cacheable_line(a, &c.line) || !elf_read(a, real, &(struct elf_info){0}))
        return false;
    take_line(&c, real);
    setenv("PWD", c.here, true);
    struct stat st;
    const char *rule = c.is_respelt ? rule_file(&c) : NULL;
    if ((rule && (strpbrk(c.here, " #$:\\") || cacheable_is_stream(rule))) ||
        str_eq(c.output, "-") || !fs_is_dir(path_dir(a, c.output)) ||
        (lstat(c.output, &st) == 0 && !S_ISREG(st.st_mode)) || !make_key(&c))
        return false;

    const char *path = str_fmt(a, "%s/%d.entry", s->dir, (int)getpid());
    struct buf entry = {.arena = a};
    unlink(path);
    run_ccache(&c, path);
    bool is_hit = fs_read(path, SIZE_MAX / 2, &entry, c.ignored) && deliver(&c, &entry);
    bool is_done = is_hit || (cacheable_text(a, buf_text(&c.key) + c.text_at) && compile(&c, path));
    unlink(path);
    is_done = is_done && (!rule || make_rule_absolute(&c, rule));
    if (is_done)
        shim_note(s, SHIM_CACHE_USES, is_hit ? CACHE_HIT : "miss");
    return is_done;
}
