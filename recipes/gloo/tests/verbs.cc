// verbs RANK ROUNDS ADAPTER PORT GID: one of two processes, which meet in the folder `store`.
#include "store.h"

#include <chrono>
#include <cstdio>
#include <cstdlib>

#include <gloo/allreduce_ring.h>
#include <gloo/rendezvous/context.h>
#include <gloo/transport/ibverbs/device.h>

using Clock = std::chrono::steady_clock;

static double seconds_for_one(gloo::Algorithm &allreduce, int rounds)
{
    Clock::time_point started = Clock::now();
    for (int i = 0; i < rounds; i++)
        allreduce.run();
    return std::chrono::duration<double>(Clock::now() - started).count() / rounds;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        return 2;
    int rank = atoi(argv[1]), rounds = atoi(argv[2]);
    auto device = gloo::transport::ibverbs::CreateDevice({argv[3], atoi(argv[4]), atoi(argv[5])});
    StoreArgument store{std::make_shared<gloo::rendezvous::FileStore>("store")};
    auto context = std::make_shared<gloo::rendezvous::Context>(rank, 2);
    context->setTimeout(std::chrono::minutes(5));
    context->connectFullMesh(store, device);

    static unsigned many[1 << 16];
    unsigned one = rank + 1;
    gloo::AllreduceRing<unsigned> small(context, {&one}, 1), large(context, {many}, 1 << 16);
    small.run();
    unsigned sum = one;
    double latency = seconds_for_one(small, rounds);
    double bandwidth = sizeof many / seconds_for_one(large, 1 + rounds / 20);
    if (rank == 0)
        printf("sum=%u\ntransport: %s\nlatency: %.2f us\nbandwidth: %.2f MB/s\n", sum,
               device->str().c_str(), latency * 1e6, bandwidth / 1e6);

    // Neither may close its connection while the other waits for a last message.
    store.store->set("done" + std::to_string(rank), {'.'});
    store.store->wait({"done" + std::to_string(1 - rank)});
    return sum != 3;
}
