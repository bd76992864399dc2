/* Derived types, against the places of their ints as written out by hand. */
#include "answers.h"

enum { MARGIN = 16 }; /* for what lies before a type's origin */

struct shape {
    const char *name;
    int extent, count, places[8];
    MPI_Datatype type;
};

static MPI_Aint bytes(int count)
{
    return count * (MPI_Aint)sizeof(int);
}

static void make_types(struct shape *s)
{
    MPI_Datatype vector;
    MPI_Type_contiguous(3, MPI_INT, &s[0].type);
    MPI_Type_vector(3, 2, 4, MPI_INT, &s[1].type);
    MPI_Type_create_hvector(3, 1, bytes(-2), MPI_INT, &s[2].type);
    MPI_Type_indexed(4, (int[]){2, 0, 1, 2}, (int[]){5, 9, 0, 2}, MPI_INT, &s[3].type);
    MPI_Type_create_hindexed_block(2, 2, (MPI_Aint[]){bytes(4), bytes(1)}, MPI_INT, &s[4].type);
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){bytes(1), 0},
                           (MPI_Datatype[]){s[1].type, MPI_INT}, &s[5].type);
    MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_INT,
                             &s[6].type);
    MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_FORTRAN,
                             MPI_INT, &s[7].type);
    MPI_Type_create_darray(2, 1, 1, (int[]){10}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2},
                           (int[]){2}, MPI_ORDER_C, MPI_INT, &s[8].type);
    MPI_Type_vector(2, 1, 3, MPI_INT, &vector);
    MPI_Type_create_resized(vector, bytes(-1), bytes(2), &s[9].type); /* its copies interleave */
    MPI_Type_vector(2, 1, 2, vector, &s[10].type);
    MPI_Type_free(&vector);
}

/* What a message of `copies` of the shape holds, if it is taken from a buffer of first, first+1...
 */
static int *packed(const struct shape *shape, int copies, int first)
{
    int *result = ints((size_t)copies * shape->count, 0, 0);
    for (int i = 0; i < copies * shape->count; i++)
        result[i] =
            first + MARGIN + i / shape->count * shape->extent + shape->places[i % shape->count];
    return result;
}

static void try_shape(const struct shape *shape, int copies)
{
    MPI_Comm world = MPI_COMM_WORLD;
    int rank = rank_in(world), size = size_of(world), count = copies * shape->count, position = 0;
    int next = (rank + 1) % size, previous = (rank + size - 1) % size;
    size_t room = (size_t)copies * shape->extent + 2 * MARGIN;
    int *out = ints(room, rank, 1), *places = packed(shape, copies, 0);
    int *message = packed(shape, copies, previous), *spread = ints(room, UNTOUCHED, 0);
    for (int i = 0; i < count; i++)
        spread[places[i]] = message[i];

    int *in = ints(count, UNTOUCHED, 0);
    MPI_Sendrecv(out + MARGIN, copies, shape->type, next, 3, in, count, MPI_INT, previous, 3, world,
                 MPI_STATUS_IGNORE);
    expect(same_ints(in, message, count), NULL, "sending %d of %s", copies, shape->name);

    in = ints(room, UNTOUCHED, 0);
    MPI_Sendrecv(packed(shape, copies, rank), count, MPI_INT, next, 4, in + MARGIN, copies,
                 shape->type, previous, 4, world, MPI_STATUS_IGNORE);
    expect(same_ints(in, spread, room), NULL, "receiving %d of %s", copies, shape->name);

    int needed, used;
    MPI_Pack_size(copies, shape->type, world, &needed);
    char *bag = zeros(needed);
    MPI_Pack(ints(room, previous, 1) + MARGIN, copies, shape->type, bag, needed, &position, world);
    in = ints(room, UNTOUCHED, 0);
    used = position;
    position = 0;
    MPI_Unpack(bag, used, &position, in + MARGIN, copies, shape->type, world);
    expect(same_ints(in, spread, room), NULL, "packing %d of %s", copies, shape->name);

    in = ints((size_t)count * size, UNTOUCHED, 0);
    MPI_Allgather(out + MARGIN, copies, shape->type, in, count, MPI_INT, world);
    expect(same_ints(in + (size_t)previous * count, message, count), NULL,
           "MPI_Allgather of %d of %s", copies, shape->name);
    release();
}

void try_datatypes(void)
{
    struct shape shapes[] = {
        {"a contiguous type", 3, 3, {0, 1, 2}, MPI_DATATYPE_NULL},
        {"a vector", 10, 6, {0, 1, 4, 5, 8, 9}, MPI_DATATYPE_NULL},
        {"a vector that runs backwards", 5, 3, {0, -2, -4}, MPI_DATATYPE_NULL},
        {"an indexed type", 7, 5, {5, 6, 0, 2, 3}, MPI_DATATYPE_NULL},
        {"a type of indexed blocks", 5, 4, {4, 5, 1, 2}, MPI_DATATYPE_NULL},
        {"a struct", 11, 7, {1, 2, 5, 6, 9, 10, 0}, MPI_DATATYPE_NULL},
        {"a subarray", 12, 4, {5, 6, 9, 10}, MPI_DATATYPE_NULL},
        {"a subarray in Fortran's order", 12, 4, {4, 5, 7, 8}, MPI_DATATYPE_NULL},
        {"a distributed array", 10, 4, {2, 3, 6, 7}, MPI_DATATYPE_NULL},
        {"a resized type", 2, 2, {0, 3}, MPI_DATATYPE_NULL},
        {"a vector of vectors", 12, 4, {0, 3, 8, 11}, MPI_DATATYPE_NULL}};
    make_types(shapes);
    for (struct shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
        MPI_Type_commit(&shape->type);
        try_shape(shape, 1);
        try_shape(shape, 20011);
        MPI_Type_free(&shape->type);
    }
}
