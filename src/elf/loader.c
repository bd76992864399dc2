#include "elf/loader.h"

#include "util/fs.h"
#include "util/tree.h"

#include <fnmatch.h>

static void read_conf(struct arena *a, const char *path, unsigned depth, strs *dirs)
{
    enum { DEEPEST = 8 };
    strs lines = str_split(a, str_or(fs_read_or_null(a, path), ""), "\n");
    EACH (line, lines) {
        strs words = str_split(a, str_ndup(a, *line, strcspn(*line, "#")), " \t");
        if (words.n == 2 && str_eq(words.at[0], "include") && depth < DEEPEST) {
            strs included = tree_glob(a, path_dir(a, path), words.at[1]);
            EACH (file, included)
                read_conf(a, *file, depth + 1, dirs);
        } else if (words.n && *words.at[0] == '/') {
            strs_add_once(a, dirs, words.at[0]);
        }
    }
}

static strs system_dirs(struct loader *l)
{
    if (!l->system_dirs.n) {
        read_conf(l->arena, "/etc/ld.so.conf", 0, &l->system_dirs);
        strs_extend(l->arena, &l->system_dirs,
                    STRS(l->arena, "/lib64", "/usr/lib64", "/lib", "/usr/lib"));
    }
    return l->system_dirs;
}

/* Code for a GPU or another machine is not this loader's business. */
static struct object *read_object(struct loader *l, const char *path)
{
    struct object found = {.file = elf_map(path)};
    struct elf_info self;
    bool is_elf = elf_parse(l->arena, found.file.bytes, found.file.size, &found.elf);
    if (is_elf && !l->machine)
        l->machine = elf_read(l->arena, "/proc/self/exe", &self) ? self.machine : found.elf.machine;
    if (!is_elf || found.elf.machine != l->machine) {
        elf_unmap(found.file);
        return NULL;
    }
    struct object *object = NEW(l->arena, struct object);
    *object = found;
    object->symbols = symbols_read(l->arena, &object->elf);
    PUSH(l->arena, l->objects, object);
    return object;
}

struct object *loader_object(struct loader *l, const char *path)
{
    struct arena *a = l->arena;
    struct object **known = map_get(&l->by_path, path);
    struct stat st;
    if (known)
        return *known;
    map_put(a, &l->by_path, path, known = NEW(a, struct object *));
    if (stat(path, &st) != 0)
        return NULL;
    const char *inode = str_fmt(a, "%jx:%jx", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
    if (!(*known = map_get(&l->by_inode, inode)) && (*known = read_object(l, path)))
        map_put(a, &l->by_inode, inode, *known);
    return *known;
}

void loader_close(struct loader *l)
{
    EACH (object, l->objects)
        elf_unmap((*object)->file);
    elf_unmap(l->cache);
}

static const char *from_origin(struct arena *a, const char *path, const char *file)
{
    const char *rest = str_or(str_after(path, "$ORIGIN"), str_after(path, "${ORIGIN}"));
    return rest ? str_fmt(a, "%s%s", path_dir(a, file), rest) : path;
}

static bool is_library(struct loader *l, const char *path)
{
    return *path == '/' && loader_object(l, path);
}

static const char *find_in(struct loader *l, strs dirs, const char *name)
{
    EACH (dir, dirs) {
        const char *path = path_join(l->arena, *dir, name);
        if (is_library(l, path))
            return path;
    }
    return NULL;
}

/* The loader searches a few folders by itself. Of those in ld.so.conf it knows only what ldconfig
 * has put in the cache, which holds each library's path as a string. */
static const char *find_in_system(struct loader *l, const char *name)
{
    strs dirs = system_dirs(l);
    EACH (dir, dirs) {
        const char *path = path_join(l->arena, *dir, name),
                   *own = str_or(str_after(*dir, "/usr"), *dir);
        if (!is_library(l, path))
            continue;
        if (str_eq(own, "/lib") || str_eq(own, "/lib64") ||
            (str_eq(path_dir(l->arena, own), "/lib") && strstr(own, "-linux-")))
            return path;
        l->cache = l->cache.size ? l->cache : elf_map("/etc/ld.so.cache");
        if (l->cache.size && memmem(l->cache.bytes, l->cache.size, path, strlen(path) + 1))
            return path;
    }
    return NULL;
}

/* An RPATH serves all that its file brings in, however far down. A RUNPATH serves only its own
 * file, and switches every RPATH off for that file. */
static const char *search(struct loader *l, const struct member *by, const char *name)
{
    const struct elf_info *elf = &by->object->elf;
    const char *path = NULL;
    if (strchr(name, '/')) {
        path = from_origin(l->arena, name, by->path);
        return is_library(l, path) ? path : NULL;
    }
    for (const struct member *m = by; m && !path && !elf->runpath; m = m->parent)
        path = m->object->elf.runpath ? NULL : find_in(l, m->dirs, name);
    if (!path && (by->parent || l->path_serves_all))
        path = find_in(l, l->library_path, name);
    if (!path && elf->runpath)
        path = find_in(l, by->dirs, name);
    return path || elf->shuns_system_dirs ? path : find_in_system(l, name);
}

static void add_name(struct loader *l, struct process *p, const char *name, const struct member *m)
{
    if (name && !map_get(&p->by_name, name))
        map_put(l->arena, &p->by_name, name, m);
}

static struct member *add_member(struct loader *l, struct process *p, const char *path,
                                 const struct member *parent)
{
    struct arena *a = l->arena;
    struct object *object = path ? loader_object(l, path) : NULL;
    EACH (member, p->members)
        if ((*member)->object == object)
            return *member;
    if (!object)
        return NULL;
    struct member *m = NEW(a, struct member);
    *m = (struct member){.object = object, .path = path, .parent = parent};
    m->dirs = str_split(a, str_or(object->elf.runpath, str_or(object->elf.rpath, "")), ":");
    EACH (dir, m->dirs)
        *dir = from_origin(a, *dir, path);
    PUSH(a, p->members, m);
    add_name(l, p, object->elf.soname, m);
    return m;
}

/* A name that is loaded already is not looked for again. */
static const char *bring_in(struct loader *l, struct process *p, const struct member *by,
                            const char *name)
{
    const struct member *loaded = map_get(&p->by_name, name);
    const char *path = loaded ? loaded->path : search(l, by, name);
    if (path && !loaded)
        add_name(l, p, name, add_member(l, p, path, by));
    return path;
}

struct member *loader_load(struct loader *l, struct process *p, const char *name)
{
    size_t next = p->members.n;
    const char *path = strchr(name, '/') ? name : find_in_system(l, name);
    struct member *added = add_member(l, p, path, next ? p->members.at[0] : NULL);
    const char *interpreter = added && !next ? added->object->elf.interpreter : NULL;
    if (interpreter && is_library(l, interpreter))
        add_member(l, p, interpreter, added);
    for (; next < p->members.n; next++) {
        struct member *m = p->members.at[next];
        EACH (library, m->object->elf.needed)
            PUSH(l->arena, m->found, bring_in(l, p, m, *library));
    }
    return added;
}

void loader_gather(struct loader *l, struct process *all, const char *name)
{
    struct process own = {0};
    loader_load(l, &own, name);
    EACH (member, own.members)
        if (map_add(l->arena, &all->by_name, (*member)->path))
            PUSH(l->arena, all->members, *member);
}

static struct object *find_supplier(const struct process *p, const struct object *importer,
                                    const struct import *import)
{
    EACH (member, p->members)
        if (!(import->copied && (*member)->object == importer) &&
            symbols_supply(&(*member)->object->symbols, import))
            return (*member)->object;
    return NULL;
}

/* The files of an install load much the same libraries, so few symbols are looked up twice. */
imports loader_unbound(struct loader *l, const struct process *p, const struct member *member)
{
    struct object *o = member->object;
    imports unbound = {0};
    if (!o->suppliers) {
        o->imports = symbols_imports(l->arena, &o->symbols);
        o->suppliers = NEW_N(l->arena, struct object *, o->imports.n + 1);
    }
    l->round++;
    EACH (each, p->members)
        (*each)->object->round = l->round;
    for (size_t i = 0; i < o->imports.n; i++) {
        if (!o->suppliers[i] || o->suppliers[i]->round != l->round)
            o->suppliers[i] = find_supplier(p, o, &o->imports.at[i]);
        if (!o->suppliers[i])
            PUSH(l->arena, unbound, o->imports.at[i]);
    }
    return unbound;
}

bool loader_name_matches(strs patterns, const char *library)
{
    EACH (pattern, patterns)
        if (fnmatch(*pattern, library, 0) == 0 || fnmatch(*pattern, path_base(library), 0) == 0)
            return true;
    return false;
}
