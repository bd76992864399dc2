/* Logging in to a registry as it asks: with the password itself, or with tokens that it buys. */
#ifndef HPCPKG_CACHE_REGISTRY_LOGIN_H
#define HPCPKG_CACHE_REGISTRY_LOGIN_H

#include "cache/storage.h"

/* Start one with the first two members. */
struct registry_login {
    const char *url; /* of the registry */
    const char *repository;
    struct login login; /* once the registry has asked */
    bool is_asked;
    const char *realm, *service; /* where tokens come from; NULL if the password is sent */
    strs actions;                /* that a token has to allow */
    const char *token;
    double renewal; /* by proc_clock */
};

/* As storage_send, with a login if the request goes to the registry. */
bool registry_send(struct storage *s, struct registry_login *r, struct http_request request,
                   struct http_reply *reply, struct attempt *t);

#endif
