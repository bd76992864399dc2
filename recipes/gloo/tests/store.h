#pragma once

#include <cstdint>
#include <memory>

#include <gloo/rendezvous/file_store.h>

// Older commits take the store by reference, and newer ones by shared pointer.
struct StoreArgument {
    std::shared_ptr<gloo::rendezvous::Store> store;
    operator gloo::rendezvous::Store &() const { return *store; }
    operator std::shared_ptr<gloo::rendezvous::Store>() const { return store; }
};
