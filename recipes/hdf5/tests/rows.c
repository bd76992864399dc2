/* Each rank writes its own row of one dataset in rows.h5, collectively. */
#include <hdf5.h>

enum { COLUMNS = 4 };

int main(int argc, char **argv)
{
    int rank, ranks, row[COLUMNS];

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0; i < COLUMNS; i++)
        row[i] = 10 * rank + i;

    hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE);

    hsize_t all[] = {ranks, COLUMNS}, start[] = {rank, 0}, one[] = {1, COLUMNS};
    hid_t file = H5Fcreate("rows.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    hid_t space = H5Screate_simple(2, all, NULL), memory = H5Screate_simple(2, one, NULL);
    hid_t set =
        H5Dcreate2(file, "rows", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, one, NULL);
    if (H5Dwrite(set, H5T_NATIVE_INT, memory, space, transfer, row) < 0 || H5Dclose(set) < 0 ||
        H5Fclose(file) < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return MPI_Finalize();
}
