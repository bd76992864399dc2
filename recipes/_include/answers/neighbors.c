/* The neighbor collectives on grids and graphs, against plain sends with a tag for each edge. */
#include "answers.h"

enum { MOST_EDGES = 6, BLOCK = 3, ROOM = MOST_EDGES * BLOCK };
enum kind { ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW, KINDS };

struct topology {
    MPI_Comm comm;
    char name[64];
    int edges, sources[MOST_EDGES], targets[MOST_EDGES];
    bool is_grid; /* what is sent to the left then arrives from the right */
};

static void by_plain_sends(const struct topology *t, bool same_to_all, const int *out, int *in)
{
    MPI_Request requests[2 * MOST_EDGES];
    for (int i = 0; i < t->edges; i++) {
        MPI_Irecv(in + i * BLOCK, BLOCK, MPI_INT, t->sources[i], t->is_grid ? i ^ 1 : i, t->comm,
                  &requests[2 * i]);
        MPI_Isend(out + (same_to_all ? 0 : i * BLOCK), BLOCK, MPI_INT, t->targets[i], i, t->comm,
                  &requests[2 * i + 1]);
    }
    for (int i = 0; i < 2 * t->edges; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void exchange(MPI_Comm comm, enum kind kind, enum form form, const int *out, int *in)
{
    int *counts = ints(MOST_EDGES, BLOCK, 0), *at = ints(MOST_EDGES, 0, BLOCK);
    MPI_Aint bytes[MOST_EDGES];
    MPI_Datatype types[MOST_EDGES];
    for (int i = 0; i < MOST_EDGES; i++) {
        bytes[i] = at[i] * (MPI_Aint)sizeof(int);
        types[i] = MPI_INT;
    }
    if (kind == ALLGATHER)
        CALL(form, Neighbor_allgather, Ineighbor_allgather, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT,
             comm);
    else if (kind == ALLGATHERV)
        CALL(form, Neighbor_allgatherv, Ineighbor_allgatherv, out, BLOCK, MPI_INT, in, counts, at,
             MPI_INT, comm);
    else if (kind == ALLTOALL)
        CALL(form, Neighbor_alltoall, Ineighbor_alltoall, out, BLOCK, MPI_INT, in, BLOCK, MPI_INT,
             comm);
    else if (kind == ALLTOALLV)
        CALL(form, Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, at, MPI_INT, in, counts,
             at, MPI_INT, comm);
    else
        CALL(form, Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, bytes, types, in, counts,
             bytes, types, comm);
}

static bool meets_one_rank_twice(const struct topology *t)
{
    for (int i = 0; i < t->edges; i++)
        for (int j = 0; j < i; j++)
            if (t->sources[i] == t->sources[j] && t->sources[i] != MPI_PROC_NULL)
                return true;
    return false;
}

static void try_topology(struct topology *t)
{
    static const char *const names[] = {"allgather", "allgatherv", "alltoall", "alltoallv",
                                        "alltoallw"};
    for (enum kind kind = 0; kind < KINDS; kind++) {
        int *out = ints(ROOM, 100 * rank_in(t->comm) + 1, 1), *wanted = ints(ROOM, UNTOUCHED, 0);
        by_plain_sends(t, kind < ALLTOALL, out, wanted);
        for (int form = 0; form < FORMS; form++) {
            int *in = ints(ROOM, UNTOUCHED, 0);
            exchange(t->comm, kind, form, out, in);
            expect(same_ints(in, wanted, ROOM),
                   kind >= ALLTOALL && meets_one_rank_twice(t) ? "mpi-neighbor-order" : NULL,
                   "%s MPI_Neighbor_%s on %s", FORM_NAMES[form], names[kind], t->name);
        }
        release();
    }
    MPI_Comm_free(&t->comm);
}

static void try_grid(MPI_Comm comm, const int *sides, const int *periodic)
{
    struct topology t = {.edges = MOST_EDGES, .is_grid = true};
    MPI_Cart_create(comm, 3, sides, periodic, 0, &t.comm);
    if (t.comm == MPI_COMM_NULL)
        return;
    snprintf(t.name, sizeof t.name, "a grid of %d x %d x %d with the periods %d, %d, %d", sides[0],
             sides[1], sides[2], periodic[0], periodic[1], periodic[2]);
    for (int side = 0; side < 3; side++)
        MPI_Cart_shift(t.comm, side, 1, &t.sources[2 * side], &t.sources[2 * side + 1]);
    memcpy(t.targets, t.sources, sizeof t.targets);
    try_topology(&t);
}

/* Each rank sends twice to the next, and once to the one after it. */
static void try_graph(int rank, int size)
{
    struct topology t = {.name = "a graph with a double edge", .edges = 3};
    const int steps[] = {1, 2, 1}, weights[] = {1, 1, 1};
    for (int i = 0; i < t.edges; i++) {
        t.targets[i] = (rank + steps[i]) % size;
        t.sources[i] = (rank + 2 * size - steps[i]) % size;
    }
    MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, t.edges, t.sources, weights, t.edges, t.targets,
                                   weights, MPI_INFO_NULL, 0, &t.comm);
    try_topology(&t);
}

void try_neighbors(void)
{
    int size = size_of(MPI_COMM_WORLD);
    int grids[][3] = {{1, 1, 1}, {2, 1, 1}, {1, size, 1}, {0, 0, 0}};
    const int periods[][3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 1}, {1, 1, 1}};
    MPI_Dims_create(size, 3, grids[3]);
    for (int grid = 0; grid < COUNT(grids); grid++)
        for (int i = 0; i < COUNT(periods) && grids[grid][0] <= size; i++)
            try_grid(MPI_COMM_WORLD, grids[grid], periods[i]);
    try_graph(rank_in(MPI_COMM_WORLD), size);
}
