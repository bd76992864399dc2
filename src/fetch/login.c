#include "fetch/login.h"

#include "util/fs.h"
#include "util/proc.h"
#include "util/url.h"

#define BLANKS " \t\r\n"

/* The next word, which may be in double quotes; or NULL at the end. */
static const char *next_word(struct arena *a, const char **text)
{
    const char *at = *text + strspn(*text, BLANKS);
    struct buf word = {.arena = a};
    if (*at != '"') {
        *text = at + strcspn(at, BLANKS);
        return *at ? str_ndup(a, at, (size_t)(*text - at)) : NULL;
    }
    for (at++; *at && *at != '"'; at++) {
        at += *at == '\\' && at[1];
        buf_char(&word, *at);
    }
    *text = at + (*at == '"');
    return buf_text(&word);
}

/* A macro's text ends at an empty line. */
static const char *after_macro(const char *text)
{
    for (text = strchrnul(text, '\n'); *text; text = strchrnul(text + 1, '\n'))
        if (text[1 + strspn(text + 1, "\r")] == '\n')
            break;
    return text;
}

/* libcurl reads .netrc too, but does not tell what it found, which registries and S3 need. The
 * `default` entry is passed over: it would give a password to any host that a recipe names. */
static struct login find_machine(struct arena *a, const char *text, const char *host)
{
    struct login found = {0};
    bool is_ours = false;
    for (const char *word; (word = next_word(a, &text));) {
        if (*word == '#') {
            text = strchrnul(text, '\n');
        } else if (str_eq(word, "macdef")) {
            text = after_macro(text);
        } else if (str_eq(word, "machine") || str_eq(word, "default")) {
            if (found.user || found.password)
                break;
            is_ours = *word == 'm' && strcasecmp(str_or(next_word(a, &text), ""), host) == 0;
        } else if (str_eq(word, "login") || str_eq(word, "password") || str_eq(word, "account")) {
            const char *value = next_word(a, &text);
            if (is_ours && *word != 'a')
                *(*word == 'l' ? &found.user : &found.password) = value;
        }
    }
    return found;
}

static struct login from_netrc(struct arena *a, const char *url)
{
    enum { LARGEST = 1 << 20 };
    const char *host = url_split(a, url).host, *named = env_value("NETRC"),
               *path = named ? named : path_absolute(a, NULL, "~/.netrc");
    struct buf text = {.arena = a};
    struct diag why = {.arena = a};
    if (!fs_read(path, LARGEST, &text, &why))
        return (struct login){.lack = fs_is_absent(path) ? str_fmt(a, "there is no %s", path)
                                                         : why.message};
    struct login found = find_machine(a, buf_lines(&text), host);
    if (!found.user && !found.password)
        return (struct login){.lack = str_fmt(a, "%s has none for `machine %s`", path, host)};
    return (struct login){str_or(found.user, ""), str_or(found.password, ""), path, NULL};
}

struct login login_for_url(struct arena *a, const char *url)
{
    const char *own = url_split(a, url).login;
    if (own) {
        const char *colon = strchrnul(own, ':');
        return (struct login){percent_decode(a, str_ndup(a, own, (size_t)(colon - own))),
                              percent_decode(a, colon + (*colon == ':')), "its address", NULL};
    }
    return url_keeps_secrets(a, url)
               ? from_netrc(a, url)
               : (struct login){.lack = "a password from .netrc is sent only over HTTPS"};
}

struct login login_from_variables(struct arena *a, const char *user_variable,
                                  const char *password_variable, const char *url)
{
    const char *user = env_value(user_variable), *password = env_value(password_variable),
               *both = str_fmt(a, "$%s and $%s", user_variable, password_variable);
    if (user && password)
        return (struct login){user, password, both, NULL};
    if (user || password)
        return (struct login){.lack = str_fmt(a, "only one of %s is set", both)};
    struct login login = from_netrc(a, url);
    if (!login.user)
        login.lack = str_fmt(a, "%s are not set, and %s", both, login.lack);
    return login;
}
