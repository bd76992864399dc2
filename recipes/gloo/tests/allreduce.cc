// allreduce TRANSPORT RANK FOLDER: one of two processes, which meet through files in FOLDER.
#include "store.h"

#include <iostream>
#include <string>

#include <gloo/allreduce.h>
#include <gloo/barrier.h>
#include <gloo/config.h>
#include <gloo/math.h>
#include <gloo/rendezvous/context.h>
#include <gloo/transport/tcp/device.h>
#if GLOO_HAVE_TRANSPORT_UV
#include <gloo/transport/uv/device.h>
#endif

using Device = std::shared_ptr<gloo::transport::Device>;

static Device loopback(const std::string &transport)
{
#if GLOO_HAVE_TRANSPORT_UV
    if (transport == "uv")
        return gloo::transport::uv::CreateDevice("127.0.0.1");
#endif
    if (transport == "tcp")
        return gloo::transport::tcp::CreateDevice("127.0.0.1");
    throw std::runtime_error("no transport " + transport);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    int rank = std::stoi(argv[2]);
    Device device = loopback(argv[1]);
    StoreArgument store{std::make_shared<gloo::rendezvous::FileStore>(argv[3])};
    auto context = std::make_shared<gloo::rendezvous::Context>(rank, 2);
    context->connectFullMesh(store, device);

    int value = rank + 1;
    void (*add)(void *, const void *, const void *, size_t) = gloo::sum<int>;
    gloo::AllreduceOptions options(context);
    options.setOutput(&value, 1);
    options.setReduceFunction(add);
    gloo::allreduce(options);

    gloo::BarrierOptions barrier(context);
    gloo::barrier(barrier);
    if (rank == 0)
        std::cout << argv[1] << ", " << context->size << " processes: sum=" << value << "\n";
    return value != 3;
}
