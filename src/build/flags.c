#include "build/flags.h"

#include "graph/toolchain.h"
#include "host/compilers.h"

#include <strings.h>

strs flags_of_kind(const struct node *node, const char *key)
{
    const struct choice *flag = choice_find(node->flags, key);
    return flag ? flag->values : (strs){0};
}

strs flags_of_language(const struct node *node, enum language language)
{
    static const char *const keys[LANG_COUNT] = {"cflags", "cxxflags", "fflags"};
    return flags_of_kind(node, keys[language]);
}

strs flags_of_target(const struct plan *plan, enum language language)
{
    const struct node *compiler = toolchain_compiler(plan->node->toolchain, language);
    return host_target_flags(plan->host, compiler, language, plan->node->target);
}

strs flags_recorded(struct arena *a, const struct plan *plan, enum language language)
{
    strs words = flags_of_target(plan, language);
    strs_extend(a, &words, flags_of_kind(plan->node, "cppflags"));
    strs_extend(a, &words, flags_of_language(plan->node, language));
    return words;
}

bool flags_optimise(const struct node *node, enum language language)
{
    strs words = flags_of_language(node, language);
    EACH (word, words)
        if (str_starts(*word, "-O"))
            return true;
    return false;
}

static bool names_cpu(const char *word)
{
    return str_starts(word, "-march=") || str_starts(word, "-mcpu=");
}

const char *flags_cpu(strs words)
{
    const char *last = NULL;
    EACH (word, words)
        last = names_cpu(*word) ? *word : last;
    return last;
}

const char *flag_subject(struct arena *a, const char *word)
{
    if (word[0] != '-' || !word[1] || names_cpu(word) || str_eq(word, "-mllvm"))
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
