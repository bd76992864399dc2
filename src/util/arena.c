#include "util/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { REDZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(address, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(address, size) ((void)0)
enum { REDZONE = 0 };
#endif

/* Blocks start small, since each is zeroed and most scratch arenas hold a few paths. */
enum { FIRST_BLOCK_SIZE = 1024, BLOCK_SIZE = 64 * 1024, ALIGNMENT = 8 };

struct arena_block {
    struct arena_block *previous;
    char bytes[];
};

void out_of_memory(void)
{
    fputs("hpcpkg: out of memory\n", stderr);
    abort();
}

static char *add_block(struct arena *a, size_t size)
{
    struct arena_block *block = calloc(1, sizeof *block + size);
    if (!block)
        out_of_memory();
    block->previous = a->blocks;
    a->blocks = block;
    ASAN_POISON_MEMORY_REGION(block->bytes, size);
    return block->bytes;
}

void *arena_alloc(struct arena *a, size_t size)
{
    size_t room = (size + REDZONE + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    char *bytes;
    if (room > BLOCK_SIZE / 4) {
        bytes = add_block(a, room);
    } else {
        if (!a->next || room > (size_t)(a->end - a->next)) {
            do
                a->block_size = !a->block_size               ? FIRST_BLOCK_SIZE
                                : a->block_size < BLOCK_SIZE ? a->block_size * 4
                                                             : BLOCK_SIZE;
            while (a->block_size < room);
            a->next = add_block(a, a->block_size);
            a->end = a->next + a->block_size;
        }
        bytes = a->next;
        a->next += room;
    }
    ASAN_UNPOISON_MEMORY_REGION(bytes, size);
    return bytes;
}

void arena_free(struct arena *a)
{
    while (a->blocks) {
        struct arena_block *previous = a->blocks->previous;
        free(a->blocks);
        a->blocks = previous;
    }
    *a = (struct arena){0};
}

void *vec_grow(struct arena *a, const void *items, size_t *cap, size_t item_size)
{
    size_t old = *cap;
    *cap = old ? old * 2 : item_size > 32 ? 1 : 4;
    void *grown = arena_alloc(a, *cap * item_size);
    if (items)
        memcpy(grown, items, old * item_size);
    return grown;
}

void sort_items(void *items, size_t n, size_t size, int (*compare)(const void *, const void *))
{
    if (n > 1)
        qsort(items, n, size, compare);
}
