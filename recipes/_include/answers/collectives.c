/* Every collective in each of its forms, against the same exchange made by plain sends. */
#include "answers.h"

enum kind {
    BCAST,
    GATHER,
    GATHERV,
    SCATTER,
    SCATTERV,
    ALLGATHER,
    ALLGATHERV,
    ALLTOALL,
    ALLTOALLV,
    ALLTOALLW,
    REDUCE,
    ALLREDUCE,
    SCAN,
    EXSCAN,
    REDUCE_SCATTER_BLOCK,
    REDUCE_SCATTER,
    KINDS
};

static const char *const NAMES[KINDS] = {
    "Bcast",         "Gather",     "Gatherv",  "Scatter",   "Scatterv",
    "Allgather",     "Allgatherv", "Alltoall", "Alltoallv", "Alltoallw",
    "Reduce",        "Allreduce",  "Scan",     "Exscan",    "Reduce_scatter_block",
    "Reduce_scatter"};

/* An element is two ints, as an operation that does not commute needs. */
enum { WIDTH = 2 };

struct call {
    enum kind kind;
    enum form form;
    bool in_place;
    int length; /* of a block, in elements */
    MPI_Op op;
    MPI_Comm comm;
    MPI_Datatype type;
    int rank, size, root;
    /* Each has an entry for each rank. */
    int *send_counts, *send_at, *receive_counts, *receive_at;
};

/* x -> ax + b after y -> cy + d, in 16 bits. */
static void compose(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    const unsigned *x = earlier;
    unsigned *y = later;
    (void)type;
    for (int i = 0; i < *count; i++, x += WIDTH, y += WIDTH) {
        y[1] = (x[0] * y[1] + x[1]) & 0xffff;
        y[0] = (x[0] * y[0]) & 0xffff;
    }
}

static void add(void *earlier, void *later, int *count, MPI_Datatype *type)
{
    (void)type;
    for (int i = 0; i < *count * WIDTH; i++)
        ((unsigned *)later)[i] += ((const unsigned *)earlier)[i];
}

static MPI_Op composing;

static bool is_uneven(enum kind kind)
{
    return kind == GATHERV || kind == SCATTERV || kind == ALLGATHERV || kind == ALLTOALLV ||
           kind == ALLTOALLW;
}

/* How many elements go from one rank to another. */
static int between(const struct call *c, int from, int to)
{
    int by_sender = c->length + from % 3, by_receiver = c->length + to % 3;
    switch (c->kind) {
    case BCAST:
    case SCATTER:
        return from == c->root ? c->length : 0;
    case SCATTERV:
        return from == c->root ? by_receiver : 0;
    case GATHER:
    case REDUCE:
        return to == c->root ? c->length : 0;
    case GATHERV:
        return to == c->root ? by_sender : 0;
    case ALLGATHERV:
        return by_sender;
    case ALLTOALLV:
    case ALLTOALLW:
        return (from + to) % 3 == 1 ? 0 : c->length + (from + to) % 2;
    case SCAN:
        return from <= to ? c->length : 0;
    case EXSCAN:
        return from < to ? c->length : 0;
    case REDUCE_SCATTER:
        return by_receiver;
    default:
        return c->length;
    }
}

/* Uneven blocks lie in reverse order, with gaps. */
static void lay_out(struct call *c)
{
    bool splits = c->kind == SCATTER || c->kind == SCATTERV ||
                  (c->kind >= ALLTOALL && c->kind <= ALLTOALLW) || c->kind >= REDUCE_SCATTER_BLOCK;
    bool collects = c->kind != BCAST && c->kind != SCATTER && c->kind != SCATTERV;
    int **const lists[] = {&c->send_counts, &c->send_at, &c->receive_counts, &c->receive_at};
    for (int i = 0; i < COUNT(lists); i++)
        *lists[i] = ints(c->size, 0, 0);
    for (int peer = 0, sent = 0, received = 0; peer < c->size; peer++) {
        int apart = (c->size - 1 - peer) * (c->length + 3);
        c->send_at[peer] = !splits ? 0 : is_uneven(c->kind) ? apart : sent;
        c->receive_at[peer] = !collects ? 0 : is_uneven(c->kind) ? apart : received;
        sent += c->send_counts[peer] = between(c, c->rank, peer);
        received += c->receive_counts[peer] = between(c, peer, c->rank);
    }
}

static size_t room(const struct call *c)
{
    return (size_t)c->size * (c->length + 3) * WIDTH;
}

static int *by_plain_sends(const struct call *c, const int *out)
{
    int *in = ints(room(c), UNTOUCHED, 0), count = 0;
    MPI_Request *requests = zeros(2 * c->size * sizeof *requests);
    for (int peer = 0; peer < c->size; peer++) {
        if (c->receive_counts[peer])
            MPI_Irecv(in + c->receive_at[peer] * WIDTH, c->receive_counts[peer] * WIDTH, MPI_INT,
                      peer, 1, c->comm, &requests[count++]);
        if (c->send_counts[peer])
            MPI_Isend(out + c->send_at[peer] * WIDTH, c->send_counts[peer] * WIDTH, MPI_INT, peer,
                      1, c->comm, &requests[count++]);
    }
    while (count)
        MPI_Wait(&requests[--count], MPI_STATUS_IGNORE);
    return in;
}

/* Folds the blocks that arrived, in the order of the ranks. *length gets that of the result. */
static int *folded(const struct call *c, int *blocks, size_t *length)
{
    int *result = blocks;
    *length = (size_t)c->receive_counts[0] * WIDTH;
    for (int peer = 1; peer < c->size && c->receive_counts[peer]; peer++) {
        int *next = blocks + c->receive_at[peer] * WIDTH;
        (c->op == composing ? compose : add)(result, next, &c->receive_counts[peer], NULL);
        result = next;
    }
    return result;
}

static int *scaled(const struct call *c, const int *list, int factor)
{
    int *result = ints(c->size, 0, 0);
    for (int i = 0; i < c->size; i++)
        result[i] = list[i] * factor;
    return result;
}

static void move(const struct call *c, const void *out, void *in)
{
    int n = c->length, root = c->root;
    MPI_Datatype t = c->type, *types = zeros(c->size * sizeof *types);
    for (int i = 0; i < c->size; i++)
        types[i] = t;
    const int *sc = c->send_counts, *sa = c->send_at, *rc = c->receive_counts, *ra = c->receive_at;
    const int bytes = WIDTH * sizeof(int);
    switch (c->kind) {
    case BCAST:
        CALL(c->form, Bcast, Ibcast, in, n, t, root, c->comm);
        break;
    case GATHER:
        CALL(c->form, Gather, Igather, out, n, t, in, n, t, root, c->comm);
        break;
    case GATHERV:
        CALL(c->form, Gatherv, Igatherv, out, sc[root], t, in, rc, ra, t, root, c->comm);
        break;
    case SCATTER:
        CALL(c->form, Scatter, Iscatter, out, n, t, in, n, t, root, c->comm);
        break;
    case SCATTERV:
        CALL(c->form, Scatterv, Iscatterv, out, sc, sa, t, in, rc[root], t, root, c->comm);
        break;
    case ALLGATHER:
        CALL(c->form, Allgather, Iallgather, out, n, t, in, n, t, c->comm);
        break;
    case ALLGATHERV:
        CALL(c->form, Allgatherv, Iallgatherv, out, sc[0], t, in, rc, ra, t, c->comm);
        break;
    case ALLTOALL:
        CALL(c->form, Alltoall, Ialltoall, out, n, t, in, n, t, c->comm);
        break;
    case ALLTOALLV:
        CALL(c->form, Alltoallv, Ialltoallv, out, sc, sa, t, in, rc, ra, t, c->comm);
        break;
    default:
        CALL(c->form, Alltoallw, Ialltoallw, out, sc, scaled(c, sa, bytes), types, in, rc,
             scaled(c, ra, bytes), types, c->comm);
    }
}

static void reduce(const struct call *c, const void *out, void *in)
{
    int factor = c->op == MPI_SUM ? WIDTH : 1, n = c->length * factor;
    MPI_Datatype t = c->op == MPI_SUM ? MPI_UNSIGNED : c->type;
    switch (c->kind) {
    case REDUCE:
        CALL(c->form, Reduce, Ireduce, out, in, n, t, c->op, c->root, c->comm);
        break;
    case ALLREDUCE:
        CALL(c->form, Allreduce, Iallreduce, out, in, n, t, c->op, c->comm);
        break;
    case SCAN:
        CALL(c->form, Scan, Iscan, out, in, n, t, c->op, c->comm);
        break;
    case EXSCAN:
        CALL(c->form, Exscan, Iexscan, out, in, n, t, c->op, c->comm);
        break;
    case REDUCE_SCATTER_BLOCK:
        CALL(c->form, Reduce_scatter_block, Ireduce_scatter_block, out, in, n, t, c->op, c->comm);
        break;
    default:
        CALL(c->form, Reduce_scatter, Ireduce_scatter, out, in, scaled(c, c->send_counts, factor),
             t, c->op, c->comm);
    }
}

static void copy_block(int *to, const int *from, int elements)
{
    memcpy(to, from, (size_t)elements * WIDTH * sizeof(int));
}

/* Puts this rank's own data where MPI_IN_PLACE, or a broadcast, expects it. False if this rank has
 * to give two buffers all the same. */
static bool put_in_place(const struct call *c, const int *out, int *in)
{
    bool rooted = c->kind <= SCATTERV || c->kind == REDUCE;
    if (rooted && c->rank != c->root)
        return false;
    if (c->kind >= REDUCE)
        memcpy(in, out, room(c) * sizeof(int));
    for (int peer = 0; c->kind < REDUCE && peer < c->size; peer++)
        if (peer == c->rank || c->kind >= ALLTOALL)
            copy_block(in + c->receive_at[peer] * WIDTH, out + c->send_at[peer] * WIDTH,
                       c->receive_counts[peer]);
    return true;
}

static void try_call(const struct call *c, const int *out, const int *wanted, size_t length)
{
    int *in = ints(room(c), UNTOUCHED, 0);
    bool placed = (c->in_place || c->kind == BCAST) && put_in_place(c, out, in);
    if (c->kind == SCATTER || c->kind == SCATTERV)
        move(c, out, placed ? MPI_IN_PLACE : in);
    else
        (c->kind < REDUCE ? move : reduce)(c, placed ? MPI_IN_PLACE : out, in);
    bool uneven_swap =
        c->in_place && c->form != BLOCKING && (c->kind == ALLTOALLV || c->kind == ALLTOALLW);
    expect(same_ints(in, wanted, length), uneven_swap ? "mpi-in-place-alltoall" : NULL,
           "%s MPI_%s%s%s of %d elements on %d ranks", FORM_NAMES[c->form], NAMES[c->kind],
           c->in_place ? " in place" : "", c->op == composing ? ", in order," : "", c->length,
           c->size);
}

static void try_forms(struct call c)
{
    lay_out(&c);
    size_t length = room(&c);
    int *out = ints(length, 1001 * c.rank + 3, 1);
    for (size_t i = 0; c.op == composing && i < length; i++)
        out[i] &= 0xffff;
    int *wanted = by_plain_sends(&c, out);
    if (c.kind >= REDUCE)
        wanted = folded(&c, wanted, &length);
    for (int i = 0; i < 2 * FORMS; i++) {
        c.form = i / 2;
        c.in_place = i % 2;
        try_call(&c, out, wanted, length);
    }
    release();
}

/* Rank 0 enters only when each of the others has found that it cannot leave. */
static void try_barrier(MPI_Comm comm)
{
    int left = 0;
    for (int peer = 1; rank_in(comm) == 0 && peer < size_of(comm); peer++)
        MPI_Recv(NULL, 0, MPI_INT, peer, 2, comm, MPI_STATUS_IGNORE);
    MPI_Ibarrier(comm, &pending);
    if (rank_in(comm) != 0) {
        for (int i = 0; i < 100 && !left; i++)
            MPI_Test(&pending, &left, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, 2, comm);
    }
    finish(NONBLOCKING);
    expect(!left, NULL, "MPI_Ibarrier ended before every rank had entered it");
}

static void try_communicator(MPI_Comm comm, MPI_Datatype element, int root)
{
    const int lengths[] = {1, 67, 9001}; /* MPIs change their algorithms with the size */
    struct call c = {
        .comm = comm, .type = element, .rank = rank_in(comm), .size = size_of(comm), .root = root};
    try_barrier(comm);
    for (c.kind = 0; c.kind < KINDS; c.kind++)
        for (int i = 0; i < COUNT(lengths); i++) {
            c.length = lengths[i];
            c.op = MPI_SUM;
            try_forms(c);
            c.op = composing;
            if (c.kind >= REDUCE)
                try_forms(c);
        }
}

void try_collectives(void)
{
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    MPI_Datatype element;
    MPI_Comm part; /* all but the last of three or more ranks, in reverse */
    MPI_Type_contiguous(WIDTH, MPI_INT, &element);
    MPI_Type_commit(&element);
    MPI_Op_create(compose, 0, &composing);
    MPI_Comm_split(MPI_COMM_WORLD, size > 2 && rank == size - 1, -rank, &part);
    try_communicator(MPI_COMM_WORLD, element, 0);
    try_communicator(part, element, size_of(part) - 1);
    MPI_Comm_free(&part);
    MPI_Op_free(&composing);
    MPI_Type_free(&element);
}
