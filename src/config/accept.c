#include "config/accept.h"

#include <strings.h>
#include <time.h>

#define DAY_FORMAT "%Y-%m-%d"
enum { DAY_SIZE = sizeof "2027-06-30" };

/* A day that does not exist, or that is written in another way, does not come back as it was. */
static bool is_day(const char *text)
{
    struct tm day = {0};
    char again[DAY_SIZE] = "";
    return strptime(text, DAY_FORMAT, &day) && timegm(&day) != -1 &&
           strftime(again, sizeof again, DAY_FORMAT, &day) && str_eq(again, text);
}

acceptances acceptances_read(struct reader *r, const struct yaml *list)
{
    acceptances all = {0};
    yaml_nodes items = read_list(r, list);
    EACH (item, items) {
        read_keys(r, *item, "id until reason");
        struct acceptance each = {.id = read_text(r, read_needed(r, *item, "id")),
                                  .loc = (*item)->loc};
        each.until = read_text(r, read_needed(r, *item, "until"));
        each.reason = read_prose(r, read_needed(r, *item, "reason"));
        if (each.until && !is_day(each.until))
            read_fail(r, read_key(*item, "until"), "`until` is a day such as 2027-06-30, not `%s`",
                      each.until);
        if (each.reason && !*str_trim(r->arena, each.reason))
            read_fail(r, read_key(*item, "reason"), "`reason` has to say why it is accepted");
        if (!r->failed)
            PUSH(r->arena, all, each);
    }
    return all;
}

const struct acceptance *acceptances_find(acceptances list, const char *id)
{
    const struct acceptance *found = NULL;
    EACH (each, list)
        if (strcasecmp(each->id, id) == 0 && (!found || strcmp(each->until, found->until) > 0))
            found = each;
    return found;
}

bool acceptance_holds(const struct acceptance *acceptance)
{
    char today[DAY_SIZE] = "";
    struct tm local;
    return acceptance && localtime_r(&(time_t){time(NULL)}, &local) &&
           strftime(today, sizeof today, DAY_FORMAT, &local) &&
           strcmp(today, acceptance->until) <= 0;
}

const char *acceptance_text(struct arena *a, const struct acceptance *acceptance)
{
    return str_fmt(a, "%saccepted until %s: %s", acceptance_holds(acceptance) ? "" : "it was ",
                   acceptance->until,
                   str_replace_chars(a, str_trim(a, acceptance->reason), "\n", " "));
}
