/* Every predefined operation on every type that it takes, with extreme values. */
#include "answers.h"

#include <float.h>
#include <math.h>
#include <stdint.h>

enum class {
    SIGNED = 1,
    UNSIGNED = 2,
    F_INTEGER = 4,
    REAL = 8,
    COMPLEX = 16,
    LOGICAL = 32,
    BYTE = 64
};
enum { C_INTEGER = SIGNED | UNSIGNED, INTEGER = C_INTEGER | F_INTEGER };
enum what { MAX, MIN, SUM, PROD, LAND, LOR, LXOR, BAND, BOR, BXOR, MAXLOC, MINLOC };

/* Each triple of extremes, and a tail that no vector instruction takes. */
enum { EXTREMES = 9, LENGTH = EXTREMES * EXTREMES * EXTREMES + 10 };

struct type {
    MPI_Datatype handle;
    const char *name;
    enum class class;
    enum class index_class; /* of a pair's second member; 0 if it is no pair */
    int size, index_size, extent;
};

struct op {
    MPI_Op handle;
    const char *name;
    enum what what;
    unsigned classes;
};

/* An integer is `bits`, with its sign extended, and a floating-point number `re` and `im`. */
struct value {
    uint64_t bits;
    long double re, im;
    int index;
};

static bool is_floating(enum class class)
{
    return class & (REAL | COMPLEX);
}

static uint64_t narrowed(const struct type *type, uint64_t bits)
{
    uint64_t top = (uint64_t)1 << (8 * type->size - 1), mask = top | (top - 1);
    return type->class & (SIGNED | F_INTEGER) && bits & top ? bits | ~mask : bits & mask;
}

static void store(void *to, enum class class, int size, uint64_t bits, long double number)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
        float f;
        double d;
        long double l;
    } cell;
    memset(&cell, 0, sizeof cell);
    if (is_floating(class) && size == 4)
        cell.f = (float)number;
    else if (is_floating(class) && size == 8)
        cell.d = (double)number;
    else if (is_floating(class))
        cell.l = number;
    else if (size == 1)
        cell.u8 = (uint8_t)bits;
    else if (size == 2)
        cell.u16 = (uint16_t)bits;
    else if (size == 4)
        cell.u32 = (uint32_t)bits;
    else
        cell.u64 = bits;
    memcpy(to, &cell, size);
}

static int index_offset(const struct type *type)
{
    return type->size > type->index_size ? type->size : type->index_size;
}

static void put(char *to, const struct type *type, struct value value)
{
    store(to, type->class, type->size, value.bits, value.re);
    if (type->class == COMPLEX)
        store(to + type->size, REAL, type->size, 0, value.im);
    if (type->index_class)
        store(to + index_offset(type), type->index_class, type->index_size, value.index,
              value.index);
}

/* Floating-point numbers may differ in their padding, and in the sign of a zero. */
static bool same_number(const char *x, const char *y, enum class class, int size)
{
    if (!is_floating(class))
        return memcmp(x, y, size) == 0;
    return size == 4   ? *(const float *)x == *(const float *)y
           : size == 8 ? *(const double *)x == *(const double *)y
                       : *(const long double *)x == *(const long double *)y;
}

static int first_difference(const char *x, const char *y, const struct type *type, int count)
{
    int at = index_offset(type);
    for (int i = 0; i < count; i++, x += type->extent, y += type->extent)
        if (!same_number(x, y, type->class, type->size) ||
            (type->class == COMPLEX && !same_number(x + at, y + at, REAL, type->size)) ||
            (type->index_class &&
             !same_number(x + at, y + at, type->index_class, type->index_size)))
            return i;
    return -1;
}

static struct value extreme(const struct type *type, int which)
{
    if (type->class == LOGICAL)
        return (struct value){.bits = which % 2};
    if (!is_floating(type->class)) {
        uint64_t top = (uint64_t)1 << (8 * type->size - 1);
        const uint64_t all[EXTREMES] = {5, -1, 0, 1, top, top - 1, top + 1, -2, 0x5555555555555555};
        return (struct value){.bits = narrowed(type, all[which])};
    }
    long double most = type->size == 4 ? FLT_MAX : type->size == 8 ? DBL_MAX : LDBL_MAX;
    long double least = type->size == 4 ? FLT_MIN : type->size == 8 ? DBL_MIN : LDBL_MIN;
    long double beyond = type->class == COMPLEX ? 3 : INFINITY;
    const long double all[EXTREMES] = {5, -1.5, 0, most, -most, least, -least, beyond, -beyond};
    return (struct value){.re = all[which], .im = type->class == COMPLEX ? all[8 - which] : 0};
}

/* What the who-th of `all` contributors gives for element i. Only unsigned arithmetic may overflow,
 * and none may round, so in other sums and products an extreme meets only neutral values. */
static struct value given(const struct type *type, enum what what, int who, int all, int i)
{
    static const int place[] = {1, EXTREMES, EXTREMES * EXTREMES};
    int which = (i / place[who % 3] + who / 3) % EXTREMES, small = which % 5 - 2;
    struct value value = extreme(type, which);
    value.index = (i + 5 * who) % 7;
    if ((what != SUM && what != PROD) || type->class == UNSIGNED)
        return value;
    if (i % 2 && i / 2 % all == who)
        return value;
    if (i % 2 || who > 3)
        return (struct value){.bits = what == PROD, .re = what == PROD};
    return (struct value){
        .bits = (uint64_t)small, .re = small, .im = type->class == COMPLEX ? which % 3 - 1 : 0};
}

static bool is_less(const struct type *type, struct value x, struct value y)
{
    return is_floating(type->class)  ? x.re < y.re
           : type->class == UNSIGNED ? x.bits < y.bits
                                     : (int64_t)x.bits < (int64_t)y.bits;
}

static struct value combined(const struct type *type, enum what what, struct value x,
                             struct value y)
{
    if (what == MAX || what == MIN || what == MAXLOC || what == MINLOC) {
        if (!is_less(type, x, y) && !is_less(type, y, x))
            return x.index < y.index ? x : y;
        return is_less(type, x, y) == (what == MIN || what == MINLOC) ? x : y;
    }
    const uint64_t bits[] = {
        [SUM] = x.bits + y.bits,  [PROD] = x.bits * y.bits,    [LAND] = x.bits && y.bits,
        [LOR] = x.bits || y.bits, [LXOR] = !x.bits != !y.bits, [BAND] = x.bits & y.bits,
        [BOR] = x.bits | y.bits,  [BXOR] = x.bits ^ y.bits};
    if (!is_floating(type->class))
        return (struct value){.bits = narrowed(type, bits[what])};
    if (what == SUM)
        return (struct value){.re = x.re + y.re, .im = x.im + y.im};
    if (type->class == REAL)
        return (struct value){.re = x.re * y.re};
    return (struct value){.re = x.re * y.re - x.im * y.im, .im = x.re * y.im + x.im * y.re};
}

/* The reduction of contributors `first` to `last`, of `all`. */
static char *worked_out(const struct type *type, const struct op *op, int first, int last, int all)
{
    char *buffer = zeros((size_t)LENGTH * type->extent);
    for (int i = 0; i < LENGTH; i++) {
        struct value value = given(type, op->what, first, all, i);
        for (int who = first + 1; who <= last; who++)
            value = combined(type, op->what, value, given(type, op->what, who, all, i));
        put(buffer + (size_t)i * type->extent, type, value);
    }
    return buffer;
}

static const char *known_fault(const struct type *type, enum what what)
{
    if ((what == MIN || what == MAX) && type->class == UNSIGNED)
        return "mpi-unsigned-order";
    if ((what == MIN || what == MAX) && type->handle == MPI_OFFSET)
        return "mpi-offset-order";
    return what == SUM && type->class == UNSIGNED && type->size <= 2 ? "mpi-small-sums" : NULL;
}

static void judge(const char *call, const struct type *type, const struct op *op, const char *got,
                  const char *wanted, int count)
{
    int at = first_difference(got, wanted, type, count);
    expect(at < 0, known_fault(type, op->what), "%s with %s of %s, at element %d of %d", call,
           op->name, type->name, at, count);
}

/* The second contributor's values are accumulated into the first's, in the next rank's window. */
static void try_accumulate(const struct type *type, const struct op *op, MPI_Win window,
                           char *exposed)
{
    int rank = rank_in(MPI_COMM_WORLD), next = (rank + 1) % size_of(MPI_COMM_WORLD);
    char *mine = worked_out(type, op, 1, 1, 2), *before = worked_out(type, op, 0, 0, 2);
    char *fetched = zeros((size_t)EXTREMES * type->extent);
    size_t rest = (size_t)EXTREMES * type->extent;
    memcpy(exposed, before, (size_t)LENGTH * type->extent);
    MPI_Win_fence(0, window);
    for (size_t at = 0; at < rest; at += type->extent) /* one element may go to the hardware */
        MPI_Fetch_and_op(mine + at, fetched + at, type->handle, next, (MPI_Aint)at, op->handle,
                         window);
    MPI_Accumulate(mine + rest, LENGTH - EXTREMES, type->handle, next, (MPI_Aint)rest,
                   LENGTH - EXTREMES, type->handle, op->handle, window);
    MPI_Win_fence(0, window);
    judge("MPI_Fetch_and_op", type, op, fetched, before, EXTREMES);
    judge("MPI_Accumulate", type, op, exposed, worked_out(type, op, 0, 1, 2), LENGTH);
}

/* The next rank's four elements are replaced, only read, swapped, and not swapped as they differ.
 */
static void try_swaps(const struct type *type, MPI_Win window, char *exposed)
{
    int next = (rank_in(MPI_COMM_WORLD) + 1) % size_of(MPI_COMM_WORLD), step = type->extent;
    int count = type->index_class || is_floating(type->class) ? 2 : 4;
    char *before = zeros(4 * step), *after = zeros(4 * step), *fetched = zeros(4 * step);
    for (int i = 0; i < 4; i++) {
        put(before + i * step, type, extreme(type, 1));
        put(after + i * step, type, extreme(type, i % 2 ? 1 : 4));
    }
    memcpy(exposed, before, 4 * step);
    MPI_Win_fence(0, window);
    MPI_Fetch_and_op(after, fetched, type->handle, next, 0, MPI_REPLACE, window);
    MPI_Fetch_and_op(after, fetched + step, type->handle, next, step, MPI_NO_OP, window);
    for (int i = 2; i < count; i++)
        MPI_Compare_and_swap(after, i == 2 ? before : after, fetched + i * step, type->handle, next,
                             i * step, window);
    MPI_Win_fence(0, window);
    expect(first_difference(fetched, before, type, count) < 0 &&
               first_difference(exposed, after, type, count) < 0,
           NULL, "MPI_REPLACE, MPI_NO_OP or MPI_Compare_and_swap on %s", type->name);
}

static void try_pair(const struct type *type, const struct op *op)
{
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    const int counts[] = {LENGTH, 1 + EXTREMES};
    for (int i = 0; i < COUNT(counts); i++) {
        char *got = worked_out(type, op, 1, 1, 2);
        MPI_Reduce_local(worked_out(type, op, 0, 0, 2), got, counts[i], type->handle, op->handle);
        judge("MPI_Reduce_local", type, op, got, worked_out(type, op, 0, 1, 2), counts[i]);
    }
    if (size == 1)
        return;
    char *mine = worked_out(type, op, rank, rank, size);
    char *wanted = worked_out(type, op, 0, size - 1, size);
    for (enum form form = BLOCKING; form <= NONBLOCKING; form++) {
        char *got = zeros((size_t)LENGTH * type->extent);
        CALL(form, Allreduce, Iallreduce, mine, got, LENGTH, type->handle, op->handle,
             MPI_COMM_WORLD);
        judge(form ? "MPI_Iallreduce" : "MPI_Allreduce", type, op, got, wanted, LENGTH);
    }
}

/* False for one that this MPI was built without. */
static bool measure(struct type *type)
{
    MPI_Aint lowest, extent;
    if (type->handle == MPI_DATATYPE_NULL)
        return false;
    MPI_Type_size(type->handle, &type->size);
    MPI_Type_get_extent(type->handle, &lowest, &extent);
    type->extent = (int)extent;
    if (type->index_class)
        type->index_size = type->index_class == SIGNED ? (int)sizeof(int) : type->size / 2;
    type->size = type->class == COMPLEX ? type->size / 2 : type->size - type->index_size;
    return type->size > 0;
}

#define TYPE(name, class)                                                                          \
    {                                                                                              \
        name, #name, class, 0, 0, 0, 0                                                             \
    }
#define PAIR(name, class, index)                                                                   \
    {                                                                                              \
        name, #name, class, index, 0, 0, 0                                                         \
    }
#define OP(name, classes)                                                                          \
    {                                                                                              \
        MPI_##name, "MPI_" #name, name, classes                                                    \
    }

void try_reductions(void)
{
    struct type types[] = {
        TYPE(MPI_SIGNED_CHAR, SIGNED),
        TYPE(MPI_SHORT, SIGNED),
        TYPE(MPI_INT, SIGNED),
        TYPE(MPI_LONG, SIGNED),
        TYPE(MPI_LONG_LONG, SIGNED),
        TYPE(MPI_INT8_T, SIGNED),
        TYPE(MPI_INT16_T, SIGNED),
        TYPE(MPI_INT32_T, SIGNED),
        TYPE(MPI_INT64_T, SIGNED),
        TYPE(MPI_UNSIGNED_CHAR, UNSIGNED),
        TYPE(MPI_UNSIGNED_SHORT, UNSIGNED),
        TYPE(MPI_UNSIGNED, UNSIGNED),
        TYPE(MPI_UNSIGNED_LONG, UNSIGNED),
        TYPE(MPI_UNSIGNED_LONG_LONG, UNSIGNED),
        TYPE(MPI_UINT8_T, UNSIGNED),
        TYPE(MPI_UINT16_T, UNSIGNED),
        TYPE(MPI_UINT32_T, UNSIGNED),
        TYPE(MPI_UINT64_T, UNSIGNED),
        TYPE(MPI_AINT, F_INTEGER),
        TYPE(MPI_OFFSET, F_INTEGER),
        TYPE(MPI_COUNT, F_INTEGER),
        TYPE(MPI_FLOAT, REAL),
        TYPE(MPI_DOUBLE, REAL),
        TYPE(MPI_LONG_DOUBLE, REAL),
        TYPE(MPI_C_FLOAT_COMPLEX, COMPLEX),
        TYPE(MPI_C_DOUBLE_COMPLEX, COMPLEX),
        TYPE(MPI_C_LONG_DOUBLE_COMPLEX, COMPLEX),
        TYPE(MPI_C_BOOL, LOGICAL),
        TYPE(MPI_BYTE, BYTE),
        TYPE(MPI_CXX_BOOL, LOGICAL),
        TYPE(MPI_CXX_FLOAT_COMPLEX, COMPLEX),
        TYPE(MPI_CXX_DOUBLE_COMPLEX, COMPLEX),
        TYPE(MPI_CXX_LONG_DOUBLE_COMPLEX, COMPLEX),
        PAIR(MPI_2INT, SIGNED, SIGNED),
        PAIR(MPI_SHORT_INT, SIGNED, SIGNED),
        PAIR(MPI_LONG_INT, SIGNED, SIGNED),
        PAIR(MPI_FLOAT_INT, REAL, SIGNED),
        PAIR(MPI_DOUBLE_INT, REAL, SIGNED),
        PAIR(MPI_LONG_DOUBLE_INT, REAL, SIGNED),
#ifndef NO_FORTRAN /* LOGICAL is left out, since each compiler has its own .TRUE. */
        TYPE(MPI_INTEGER, F_INTEGER),
        TYPE(MPI_INTEGER1, F_INTEGER),
        TYPE(MPI_INTEGER2, F_INTEGER),
        TYPE(MPI_INTEGER4, F_INTEGER),
        TYPE(MPI_INTEGER8, F_INTEGER),
        TYPE(MPI_REAL, REAL),
        TYPE(MPI_DOUBLE_PRECISION, REAL),
        TYPE(MPI_REAL4, REAL),
        TYPE(MPI_REAL8, REAL),
        TYPE(MPI_COMPLEX, COMPLEX),
        TYPE(MPI_DOUBLE_COMPLEX, COMPLEX),
        TYPE(MPI_COMPLEX8, COMPLEX),
        TYPE(MPI_COMPLEX16, COMPLEX),
        PAIR(MPI_2INTEGER, F_INTEGER, F_INTEGER),
        PAIR(MPI_2REAL, REAL, REAL),
        PAIR(MPI_2DOUBLE_PRECISION, REAL, REAL),
#endif
    };
    const struct op ops[] = {OP(MAX, INTEGER | REAL),
                             OP(MIN, INTEGER | REAL),
                             OP(SUM, INTEGER | REAL | COMPLEX),
                             OP(PROD, INTEGER | REAL | COMPLEX),
                             OP(LAND, C_INTEGER | LOGICAL),
                             OP(LOR, C_INTEGER | LOGICAL),
                             OP(LXOR, C_INTEGER | LOGICAL),
                             OP(BAND, INTEGER | BYTE),
                             OP(BOR, INTEGER | BYTE),
                             OP(BXOR, INTEGER | BYTE),
                             OP(MAXLOC, 0),
                             OP(MINLOC, 0)};
    MPI_Win window;
    char *exposed;
    MPI_Win_allocate(LENGTH * 2 * sizeof(long double), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &exposed,
                     &window);
    for (struct type *type = types; type < types + COUNT(types); type++) {
        if (!measure(type))
            continue;
        try_swaps(type, window, exposed);
        for (const struct op *op = ops; op < ops + COUNT(ops); op++) {
            if (type->index_class ? op->classes != 0 : !(op->classes & type->class))
                continue;
            try_pair(type, op);
            try_accumulate(type, op, window, exposed);
            release();
        }
    }
    MPI_Win_free(&window);
}
