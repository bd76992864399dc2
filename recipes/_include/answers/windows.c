/* One-sided calls, on each kind of window and under each kind of synchronisation. */
#include "answers.h"

enum { LENGTH = 21000, ADDITIONS = 10 };
enum kind { CREATED, ALLOCATED, DYNAMIC, KINDS };
enum epoch { FENCE, POST_AND_START, LOCK, LOCK_ALL, EPOCHS };
enum call { PUT, GET, ACCUMULATE, GET_ACCUMULATE, CALLS };

static const char *const KIND_NAMES[] = {"created", "allocated", "dynamic"};

struct window {
    MPI_Win handle;
    enum kind kind;
    int *memory;
    MPI_Aint *starts; /* of each rank's memory */
    int rank, size, next, previous;
};

static void open_window(struct window *w)
{
    MPI_Aint bytes = LENGTH * sizeof(int), start = 0;
    if (w->kind == ALLOCATED)
        MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w->memory, &w->handle);
    else
        MPI_Alloc_mem(bytes, MPI_INFO_NULL, &w->memory);
    if (w->kind == CREATED)
        MPI_Win_create(w->memory, bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &w->handle);
    if (w->kind == DYNAMIC) {
        MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &w->handle);
        MPI_Win_attach(w->handle, w->memory, bytes);
        MPI_Get_address(w->memory, &start);
    }
    MPI_Allgather(&start, 1, MPI_AINT, w->starts, 1, MPI_AINT, MPI_COMM_WORLD);
}

static void close_window(struct window *w)
{
    if (w->kind == DYNAMIC)
        MPI_Win_detach(w->handle, w->memory);
    MPI_Win_free(&w->handle);
    if (w->kind != ALLOCATED)
        MPI_Free_mem(w->memory);
}

/* Between two epochs: *seen gets this rank's memory, and that gets `fresh`. Either may be NULL. */
static void visit(const struct window *w, int *seen, const int *fresh)
{
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->rank, 0, w->handle);
    if (seen)
        memcpy(seen, w->memory, LENGTH * sizeof(int));
    if (fresh)
        memcpy(w->memory, fresh, LENGTH * sizeof(int));
    MPI_Win_unlock(w->rank, w->handle);
    MPI_Barrier(MPI_COMM_WORLD);
}

static MPI_Group group_of(int rank)
{
    MPI_Group all, one;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, 1, &rank, &one);
    MPI_Group_free(&all);
    return one;
}

static void begin(const struct window *w, enum epoch epoch)
{
    MPI_Group origin = group_of(w->previous), target = group_of(w->next);
    if (epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOPRECEDE, w->handle);
    if (epoch == POST_AND_START) {
        MPI_Win_post(origin, 0, w->handle);
        MPI_Win_start(target, 0, w->handle);
    }
    if (epoch == LOCK)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, w->next, 0, w->handle);
    if (epoch == LOCK_ALL)
        MPI_Win_lock_all(0, w->handle);
    MPI_Group_free(&origin);
    MPI_Group_free(&target);
}

static void end(const struct window *w, enum epoch epoch)
{
    if (epoch == FENCE)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, w->handle);
    if (epoch == POST_AND_START) {
        MPI_Win_complete(w->handle);
        MPI_Win_wait(w->handle);
    }
    if (epoch == LOCK)
        MPI_Win_unlock(w->next, w->handle);
    if (epoch == LOCK_ALL)
        MPI_Win_unlock_all(w->handle);
}

#define ONE_SIDED(requested, name, with_request, ...)                                              \
    ((requested) ? MPI_##with_request(__VA_ARGS__, &pending) : MPI_##name(__VA_ARGS__))

/* On `count` ints of the next rank, `stride` apart. Under LOCK_ALL, the calls give requests, and
 * what they fetch has to be there as soon as those are complete. */
static void try_call(const struct window *w, enum epoch epoch, enum call call, int count,
                     int stride)
{
    static const char *const names[] = {"Put", "Get", "Accumulate", "Get_accumulate"};
    static const char *const epochs[] = {"a fence", "post and start", "a lock", "lock_all"};
    int *out = ints(count, 1000 * w->rank, 3), *in = ints(count, UNTOUCHED, 0);
    int *seen = ints(LENGTH, 0, 0), *wanted = ints(LENGTH, 7 * w->rank, 1);
    int *theirs = ints(count, 7 * w->next, stride);
    bool requested = epoch == LOCK_ALL, fetches = call == GET || call == GET_ACCUMULATE;
    MPI_Aint at = w->starts[w->next];
    MPI_Datatype three, spread;
    MPI_Type_vector(3, 1, stride, MPI_INT, &three);
    MPI_Type_create_resized(three, 0, 3 * stride * (MPI_Aint)sizeof(int), &spread);
    MPI_Type_free(&three);
    MPI_Type_commit(&spread);
    visit(w, NULL, wanted);
    begin(w, epoch);
    if (call == PUT)
        ONE_SIDED(requested, Put, Rput, out, count, MPI_INT, w->next, at, count / 3, spread,
                  w->handle);
    if (call == GET)
        ONE_SIDED(requested, Get, Rget, in, count, MPI_INT, w->next, at, count / 3, spread,
                  w->handle);
    if (call == ACCUMULATE)
        ONE_SIDED(requested, Accumulate, Raccumulate, out, count, MPI_INT, w->next, at, count / 3,
                  spread, MPI_SUM, w->handle);
    if (call == GET_ACCUMULATE)
        ONE_SIDED(requested, Get_accumulate, Rget_accumulate, out, count, MPI_INT, in, count,
                  MPI_INT, w->next, at, count / 3, spread, MPI_SUM, w->handle);
    if (requested)
        finish(NONBLOCKING);
    bool right = !requested || !fetches || same_ints(in, theirs, count);
    end(w, epoch);
    visit(w, seen, NULL);
    for (int i = 0; call != GET && i < count; i++)
        wanted[i * stride] = (call == PUT ? 0 : wanted[i * stride]) + 1000 * w->previous + 3 * i;
    expect(right && same_ints(seen, wanted, LENGTH) && (!fetches || same_ints(in, theirs, count)),
           stride > 1 && call == GET_ACCUMULATE ? "mpi-strided-fetch"
           : stride > 1 && requested            ? "mpi-strided-requests"
                                                : NULL,
           "MPI_%s%s of %d ints, %d apart, under %s on a %s window", names[call],
           requested ? " with a request" : "", count, stride, epochs[epoch], KIND_NAMES[w->kind]);
    MPI_Type_free(&spread);
    release();
}

/* All ranks draw numbers from one counter, and race to claim one cell. */
static void try_atomics(const struct window *w)
{
    int one = 1, drawn, mine[2] = {0}, all[2], unclaimed = 0, claim = w->rank + 1, found;
    int *seen = ints(LENGTH, 0, 0), total = ADDITIONS * w->size;
    visit(w, NULL, seen);
    MPI_Win_lock_all(0, w->handle);
    for (int i = 0; i < ADDITIONS; i++) {
        MPI_Fetch_and_op(&one, &drawn, MPI_INT, 0, w->starts[0], MPI_SUM, w->handle);
        MPI_Win_flush(0, w->handle);
        mine[0] += drawn;
    }
    MPI_Compare_and_swap(&claim, &unclaimed, &found, MPI_INT, 0,
                         w->starts[0] + (MPI_Aint)sizeof(int), w->handle);
    MPI_Win_unlock_all(w->handle);
    mine[1] = found == unclaimed ? claim : 0;
    visit(w, seen, NULL);
    MPI_Reduce(mine, all, 2, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (w->rank == 0) {
        expect(seen[0] == total && all[0] == total * (total - 1) / 2, NULL,
               "MPI_Fetch_and_op from all ranks on a %s window", KIND_NAMES[w->kind]);
        expect(seen[1] && seen[1] == all[1], NULL,
               "MPI_Compare_and_swap from all ranks on a %s window", KIND_NAMES[w->kind]);
    }
    release();
}

static void try_shared_memory(void)
{
    MPI_Comm node;
    MPI_Win window;
    MPI_Aint bytes;
    int *mine, *theirs, unit;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    int next = (rank_in(node) + 1) % size_of(node);
    MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, &mine, &window);
    MPI_Win_shared_query(window, next, &bytes, &unit, &theirs);
    MPI_Win_fence(0, window);
    *mine = 40 + rank_in(node);
    MPI_Win_fence(0, window);
    expect(*theirs == 40 + next, NULL, "reading a shared window");
    MPI_Win_free(&window);
    MPI_Comm_free(&node);
}

void try_windows(void)
{
    int rank = rank_in(MPI_COMM_WORLD), size = size_of(MPI_COMM_WORLD);
    struct window w = {.rank = rank,
                       .size = size,
                       .next = (rank + 1) % size,
                       .previous = (rank + size - 1) % size,
                       .starts = calloc(size, sizeof(MPI_Aint))};
    /* Some MPIs can make no other kind than ALLOCATED for a single rank. */
    for (w.kind = 0; w.kind < KINDS; w.kind++) {
        if (size == 1 && w.kind != ALLOCATED)
            continue;
        open_window(&w);
        for (enum epoch epoch = 0; epoch < EPOCHS; epoch++)
            for (enum call call = 0; call < CALLS; call++) {
                try_call(&w, epoch, call, LENGTH, 1);
                try_call(&w, epoch, call, 33, 3);
            }
        try_atomics(&w);
        close_window(&w);
    }
    free(w.starts);
    try_shared_memory();
}
