/* Guessing what a misspelt word was meant to be. */
#ifndef HPCPKG_UTIL_SUGGEST_H
#define HPCPKG_UTIL_SUGGEST_H

#include "util/text.h"

/* The closest of `known`: several if they tie, and none if none is close. */
strs suggest_nearest(struct arena *a, const char *word, strs known);

#endif
