#include "build/compiler_calls.h"

#include "build/flags.h"
#include "util/fs.h"
#include "util/proc.h"

/* Quotes are dropped. A word that holds a space comes apart, but in the same way wherever it is. */
static strs words_of(struct arena *a, const char *line)
{
    return flags_joined(a, str_split(a, str_replace_chars(a, line, "'\"\\", ""), " "));
}

static const char *word_after(strs words, const char *option)
{
    for (size_t i = 0; i + 1 < words.n; i++)
        if (str_eq(words.at[i], option))
            return words.at[i + 1];
    return NULL;
}

static bool read_clang_job(struct arena *a, const char *line, struct compiler_call *out)
{
    if (!strstr(line, "\"-cc1\""))
        return false;
    strs words = words_of(a, line);
    const char *cpu = word_after(words, "-target-cpu");
    if (cpu)
        PUSH(a, words, str_fmt(a, "-march=%s", cpu));
    *out = (struct compiler_call){.driver = words.at[0],
                                  .options = words,
                                  .source = word_after(words, "-main-file-name"),
                                  .machine = word_after(words, "-triple")};
    return out->source && out->machine;
}

struct compiler_call call_ask(struct arena *a, const char *program, strs flags, strs env)
{
    struct proc p = {.argv = STRS(a, program), .env = &env, .timeout = 120};
    struct compiler_call call = {0};
    strs_extend(a, &p.argv, flags);
    strs_extend(a, &p.argv, STRS(a, "-###", "-c", "-x", "c", "/dev/null", "-o", "/dev/null"));
    if (!proc_run(a, &p, &(struct diag){.arena = a}))
        return call;
    strs lines = str_split(a, p.output, "\n");
    EACH (line, lines) {
        const char *options = str_after(*line, "COLLECT_GCC_OPTIONS=");
        if (read_clang_job(a, *line, &call))
            return call;
        call.driver = str_or(str_after(*line, "COLLECT_GCC="), call.driver);
        if (options)
            call.options = words_of(a, options);
        if (call.driver && str_starts(*line, " ") && (*line)[1] && !strstr(p.output, "--with-as="))
            call.assembler = str_ndup(a, *line + 1, strcspn(*line + 1, " "));
    }
    if (call.driver && !strchr(call.driver, '/'))
        call.driver = path_search(a, env_path(a, env), call.driver);
    return call;
}

compiler_calls calls_from_clang(struct arena *a, const char *log)
{
    compiler_calls calls = {0};
    struct compiler_call call;
    strs lines = str_split(a, log, "\n");
    EACH (line, lines)
        if (read_clang_job(a, *line, &call) && !strs_has(call.options, "-E") &&
            !strs_has(call.options, "-Eonly") && !strs_has(call.options, "-aux-triple"))
            PUSH(a, calls, call);
    return calls;
}

compiler_calls calls_from_idents(struct arena *a, const char *log)
{
    compiler_calls calls = {0};
    strs lines = str_split(a, log, "\n");
    EACH (line, lines) {
        strs fields = str_split(a, *line, "\t");
        strs ident = fields.n ? str_split(a, fields.at[0], " ") : (strs){0};
        if (ident.n >= 2)
            PUSH(a, calls,
                 {.ident = fields.at[0],
                  .source = ident.at[1],
                  .driver = fields.n > 1 ? fields.at[1] : NULL,
                  .options = words_of(a, fields.n > 2 ? fields.at[2] : "")});
    }
    return calls;
}
