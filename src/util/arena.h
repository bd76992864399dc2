/* Region allocation, and growable arrays that live in a region. */
#ifndef HPCPKG_UTIL_ARENA_H
#define HPCPKG_UTIL_ARENA_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed struct is an empty arena. */
struct arena {
    struct arena_block *blocks;
    char *next, *end;
    size_t block_size;
};

/* Returns zeroed memory that lasts until arena_free. Never fails: it aborts instead. */
void *arena_alloc(struct arena *a, size_t size) __attribute__((returns_nonnull));
void arena_free(struct arena *a);
_Noreturn void out_of_memory(void);

#define NEW(a, type) ((type *)arena_alloc((a), sizeof(type)))
#define NEW_N(a, type, n) ((type *)arena_alloc((a), sizeof(type) * (n)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* A zeroed VEC is empty. Pushing may move the items, so keep no pointer into a growing one. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *at;                                                                                  \
        size_t n, cap;                                                                             \
    }

void *vec_grow(struct arena *a, const void *items, size_t *cap, size_t item_size)
    __attribute__((returns_nonnull));
void sort_items(void *items, size_t n, size_t size, int (*compare)(const void *, const void *));

#define PUSH(a, vec, ...)                                                                          \
    do {                                                                                           \
        __typeof__(*(vec).at) pushed_ = __VA_ARGS__;                                               \
        if (!(vec).at || (vec).n == (vec).cap)                                                     \
            (vec).at = vec_grow((a), (vec).at, &(vec).cap, sizeof(pushed_));                       \
        (vec).at[(vec).n++] = pushed_;                                                             \
    } while (0)

/* Declares `item` as a pointer to each element in turn. */
#define EACH(item, vec)                                                                            \
    for (__typeof__(*(vec).at) *item = (vec).at; item && item != (vec).at + (vec).n; item++)

#define PUSH_ALL(a, vec, more)                                                                     \
    do {                                                                                           \
        __typeof__(more) added_ = (more);                                                          \
        EACH (each_, added_)                                                                       \
            PUSH((a), (vec), *each_);                                                              \
    } while (0)

#define SORT(vec, compare) sort_items((void *)(vec).at, (vec).n, sizeof(*(vec).at), (compare))

#endif
