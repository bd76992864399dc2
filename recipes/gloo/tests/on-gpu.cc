// on-gpu RANK: one of two processes, which meet in the folder `store`.
#include "store.h"

#include <cstdio>
#include <cstdlib>
#include <vector>

#include <gloo/cuda_allreduce_ring.h>
#include <gloo/rendezvous/context.h>
#include <gloo/transport/tcp/device.h>

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    int rank = atoi(argv[1]), count = 1 << 18, wrong = 0;
    auto device = gloo::transport::tcp::CreateDevice("127.0.0.1");
    StoreArgument store{std::make_shared<gloo::rendezvous::FileStore>("store")};
    auto context = std::make_shared<gloo::rendezvous::Context>(rank, 2);
    context->connectFullMesh(store, device);

    std::vector<float> values(count);
    size_t bytes = count * sizeof(float);
    float *buffer;
    for (int i = 0; i < count; i++)
        values[i] = i + rank;
    if (cudaMalloc((void **)&buffer, bytes) ||
        cudaMemcpy(buffer, values.data(), bytes, cudaMemcpyHostToDevice) || cudaDeviceSynchronize())
        return 2;
    gloo::CudaAllreduceRing<float> allreduce(context, {buffer}, count);
    allreduce.run();
    if (cudaMemcpy(values.data(), buffer, bytes, cudaMemcpyDeviceToHost))
        return 2;
    for (int i = 0; i < count; i++)
        wrong += values[i] != 2 * i + 1;
    if (rank == 0)
        printf("GPU buffers: %d wrong\n", wrong);

    // Neither may close its connection while the other waits for a last message.
    store.store->set("done" + std::to_string(rank), {'.'});
    store.store->wait({"done" + std::to_string(1 - rank)});
    return wrong != 0;
}
