#include "build/flags.h"

#include "graph/target.h"
#include "graph/toolchain.h"
#include "host/compilers.h"
#include "shim/line.h"

#include <strings.h>

/* The target's flags take the place of a -march=native, which would mean the CPU of whichever node
 * builds. */
strs flags_of_kind(struct arena *a, const struct node *node, const char *key)
{
    const struct choice *flag = choice_find(node->flags, key);
    strs words = {0};
    for (size_t i = 0; flag && i < flag->values.n; i++)
        if (!word_names_this_cpu(flag->values.at[i]) || target_is_baseline(node->target))
            PUSH(a, words, flag->values.at[i]);
    return words;
}

strs flags_of_language(struct arena *a, const struct node *node, enum language language)
{
    static const char *const keys[LANG_COUNT] = {"cflags", "cxxflags", "fflags"};
    return flags_of_kind(a, node, keys[language]);
}

strs flags_of_target(const struct plan *plan, enum language language)
{
    const struct node *compiler = toolchain_compiler(plan->node->toolchain, language);
    return host_target_flags(plan->host, compiler, language, plan->node->target);
}

strs flags_recorded(struct arena *a, const struct plan *plan, enum language language)
{
    strs words = flags_of_target(plan, language);
    strs_extend(a, &words, flags_of_kind(a, plan->node, "cppflags"));
    strs_extend(a, &words, flags_of_language(a, plan->node, language));
    return words;
}

bool flags_optimise(struct arena *a, const struct node *node, enum language language)
{
    strs words = flags_of_language(a, node, language);
    EACH (word, words)
        if (str_starts(*word, "-O"))
            return true;
    return false;
}

const char *flags_cpu(strs words)
{
    const char *last = NULL;
    EACH (word, words)
        last = word_names_cpu(*word) ? *word : last;
    return last;
}

const char *flag_subject(struct arena *a, const char *word)
{
    if (word[0] != '-' || !word[1] || word_names_cpu(word) || str_eq(word, "-mllvm"))
        return NULL;
    if (word[1] == 'O' || str_eq(word, "-g") || (word[1] == 'g' && strchr("0123", word[2])))
        return str_ndup(a, word, 2);
    /* A shared library needs its -fPIC, whatever was asked for programs. */
    if (!strcasecmp(word, "-fpic") || !strcasecmp(word, "-fpie") ||
        (!strchr("DUfm", word[1]) && !str_starts(word, "-std=")))
        return NULL;
    const char *name = str_or(str_after(word + 2, "no-"), word + 2);
    return str_fmt(a, "-%c%.*s", word[1] == 'U' ? 'D' : word[1], (int)strcspn(name, "="), name);
}

strs flags_joined(struct arena *a, strs words)
{
    strs joined = {0};
    for (size_t i = 0; i < words.n; i++) {
        bool pair = i + 1 < words.n && (str_eq(words.at[i], "-D") || str_eq(words.at[i], "-U"));
        PUSH(a, joined, pair ? str_fmt(a, "%s%s", words.at[i], words.at[i + 1]) : words.at[i]);
        i += pair;
    }
    return joined;
}
