/* Files that all ranks write together, read back both without MPI and with it. */
#include "answers.h"

#include <fcntl.h>

#ifdef NO_FILES
void try_files(void)
{
}
#else

/* The header keeps the ranks' pieces from lining up with the file system's blocks. */
enum { ROWS = 16, COLUMNS = 16, PIECE = ROWS * COLUMNS, HEADER = 2500 };
enum { ROUNDS = 500, SECONDS = 10 };
enum way { ALL, AT_ALL, NONBLOCKING_ALL, SPLIT, ALONE, ORDERED, WAYS };

static const char *const WAY_NAMES[] = {"all",       "at_all", "all, non-blocking,",
                                        "all_begin", "at",     "ordered"};
static const char PATH[] = "answers.dat";

/* Each rank has its columns of one array; ORDERED puts the ranks' pieces one after another. */
static MPI_File open_file(MPI_Comm comm, int mode, enum way way)
{
    MPI_File file;
    MPI_Datatype mine;
    MPI_Type_create_subarray(2, (int[]){ROWS, COLUMNS * size_of(comm)}, (int[]){ROWS, COLUMNS},
                             (int[]){0, COLUMNS * rank_in(comm)}, MPI_ORDER_C, MPI_INT, &mine);
    MPI_Type_commit(&mine);
    MPI_File_open(comm, PATH, mode, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, HEADER, MPI_INT, way == ORDERED ? MPI_INT : mine, "native",
                      MPI_INFO_NULL);
    MPI_Type_free(&mine);
    return file;
}

#define TRANSFER(verb, file, way, data)                                                            \
    ((way) == ALL ? MPI_File_##verb##_all(file, data, PIECE, MPI_INT, MPI_STATUS_IGNORE)           \
     : (way) == AT_ALL                                                                             \
         ? MPI_File_##verb##_at_all(file, 0, data, PIECE, MPI_INT, MPI_STATUS_IGNORE)              \
     : (way) == ALONE   ? MPI_File_##verb##_at(file, 0, data, PIECE, MPI_INT, MPI_STATUS_IGNORE)   \
     : (way) == ORDERED ? MPI_File_##verb##_ordered(file, data, PIECE, MPI_INT, MPI_STATUS_IGNORE) \
     : (way) == SPLIT   ? MPI_File_##verb##_all_begin(file, data, PIECE, MPI_INT) ||               \
                            MPI_File_##verb##_all_end(file, data, MPI_STATUS_IGNORE)               \
                      : MPI_File_i##verb##_all(file, data, PIECE, MPI_INT, &pending) ||            \
                            MPI_Wait(&pending, MPI_STATUS_IGNORE))

static bool file_is_right(int size, enum way way, int round)
{
    int count = PIECE * size, *found = ints(count + 1, UNTOUCHED, 0), *wanted = ints(count, 0, 0);
    for (int i = 0; i < count; i++) {
        int rank = i / COLUMNS % size, own = i / (COLUMNS * size) * COLUMNS + i % COLUMNS;
        wanted[i] = round + (way == ORDERED ? i : rank * PIECE + own);
    }
    FILE *file = fopen(PATH, "rb");
    if (file) /* without a lock, an NFS client that has written may keep its old pages */
        fcntl(fileno(file), F_SETLKW, &(struct flock){.l_type = F_RDLCK});
    bool whole = file && fseek(file, HEADER, SEEK_SET) == 0 &&
                 fread(found, sizeof(int), count + 1, file) == (size_t)count;
    if (file)
        fclose(file);
    return whole && same_ints(found, wanted, count);
}

/* Each round has other values, so that none can pass on what the last one left. */
static void try_round(MPI_Comm comm, enum way way, bool reads)
{
    static int round;
    int *out = ints(PIECE, ++round + rank_in(comm) * PIECE, 1), *in = ints(PIECE, UNTOUCHED, 0);
    const char *fault = size_of(comm) > 1 ? "mpi-interleaved-writes" : NULL;
    MPI_File file = open_file(comm, MPI_MODE_CREATE | MPI_MODE_RDWR, way);
    (void)TRANSFER(write, file, way, out);
    MPI_File_close(&file);
    MPI_Barrier(comm);
    if (rank_in(comm) == 0)
        expect(file_is_right(size_of(comm), way, round), fault, "the file after MPI_File_write_%s",
               WAY_NAMES[way]);
    if (reads) {
        file = open_file(comm, MPI_MODE_RDONLY, way);
        (void)TRANSFER(read, file, way, in);
        MPI_File_close(&file);
        expect(same_ints(in, out, PIECE), fault, "MPI_File_read_%s", WAY_NAMES[way]);
    }
    MPI_Barrier(comm);
    release();
}

/* An MPI may write small pieces by reading a span, changing it and writing it back. This one is
 * longer than the buffers for that, and what lies between the pieces has to stay. */
static void try_long_span(MPI_Comm comm)
{
    enum { STRIDE = 512, PIECES = 36000, LENGTH = STRIDE * PIECES };
    int writes = rank_in(comm) == 0, length = writes * LENGTH;
    int *wanted = ints(length, 1, 1), *out = ints(PIECES, -1, -1), *found = ints(length, 0, 0);
    MPI_File file;
    MPI_Datatype spread;
    MPI_Type_vector(PIECES, 1, STRIDE, MPI_INT, &spread);
    MPI_Type_commit(&spread);
    MPI_File_open(comm, PATH, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, 0, wanted, length, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_set_view(file, 0, MPI_INT, spread, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, out, writes * PIECES, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Barrier(comm);
    MPI_File_open(comm, PATH, MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_read_at(file, 0, found, length, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    for (int i = 0; i < writes * PIECES; i++)
        wanted[i * STRIDE] = out[i];
    if (writes)
        expect(same_ints(found, wanted, length), "mpi-long-strided-writes",
               "MPI_File_write_all across 70 MiB");
    MPI_Type_free(&spread);
    release();
}

/* A race needs many tries, as far as the time allows. */
static void try_race(MPI_Comm comm)
{
    double end = MPI_Wtime() + SECONDS;
    for (int round = 0, goes_on = 1; round < ROUNDS && goes_on; round++) {
        try_round(comm, ALL, false);
        goes_on = MPI_Wtime() < end;
        MPI_Bcast(&goes_on, 1, MPI_INT, 0, comm);
    }
}

void try_files(void)
{
    MPI_Comm node, grid; /* some MPIs group the writers by a grid's rows */
    int size = size_of(MPI_COMM_WORLD);
    MPI_Cart_create(MPI_COMM_WORLD, 2, (int[]){size, 1}, (int[]){0, 0}, 0, &grid);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    for (enum way way = 0; way < WAYS; way++) {
        try_round(MPI_COMM_WORLD, way, true);
        try_round(grid, way, true);
    }
    if (size > 1)
        try_race(grid);
    if (size > 1 && size_of(node) == size)
        try_long_span(MPI_COMM_WORLD);
    if (rank_in(grid) == 0)
        remove(PATH);
    MPI_Comm_free(&node);
    MPI_Comm_free(&grid);
}
#endif
