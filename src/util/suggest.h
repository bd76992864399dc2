/* Guessing what a misspelt word was meant to be. */
#ifndef HPCPKG_UTIL_SUGGEST_H
#define HPCPKG_UTIL_SUGGEST_H

#include "util/text.h"

/* The first of the closest of `known`, or NULL if none is close. */
const char *suggest_nearest(const char *word, strs known);

#endif
