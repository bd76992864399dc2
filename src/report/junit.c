#include "report/junit.h"

#include "util/fs.h"
#include "util/json.h"

/* XML cannot hold control characters, U+FFFE, U+FFFF or bytes that are not UTF-8, even escaped. */
static const char *escaped(struct arena *a, const char *text)
{
    struct buf out = {.arena = a};
    json_t *valid = json_text(str_or(text, ""));
    for (const char *c = json_string_value(valid); *c; c++) {
        bool no_character = str_starts(c, "\xef\xbf\xbe") || str_starts(c, "\xef\xbf\xbf");
        if (strchr("<>&\"", *c))
            buf_fmt(&out, "&#%d;", *c);
        else if (no_character || ((unsigned char)*c < ' ' && !strchr("\n\t", *c)))
            buf_char(&out, '?');
        else
            buf_char(&out, *c);
        c += no_character ? 2 : 0;
    }
    json_decref(valid);
    return buf_text(&out);
}

static void add_case(struct buf *b, const struct test_case *c)
{
    struct arena *a = b->arena;
    buf_fmt(b, "    <testcase classname=\"%s\" name=\"%s\" time=\"%.3f\">\n", escaped(a, c->group),
            escaped(a, c->name), c->seconds);
    if (c->figures.n) {
        buf_add(b, "      <properties>\n");
        EACH (figure, c->figures)
            buf_fmt(b, "        <property name=\"%s\" value=\"%.10g\"/>\n",
                    escaped(a, figure->name), figure->value);
        buf_add(b, "      </properties>\n");
    }
    if (c->failure)
        buf_fmt(b, "      <failure message=\"%s\">%s</failure>\n", escaped(a, c->failure),
                escaped(a, c->output));
    else if (c->skipped)
        buf_fmt(b, "      <skipped message=\"%s\"/>\n", escaped(a, c->skipped));
    else if (c->output && *c->output)
        buf_fmt(b, "      <system-out>%s</system-out>\n", escaped(a, c->output));
    buf_add(b, "    </testcase>\n");
}

bool junit_write(const char *path, const char *suite, test_cases cases, struct diag *d)
{
    struct buf b = {.arena = d->arena};
    size_t failures = 0, skipped = 0;
    double seconds = 0;
    EACH (c, cases) {
        failures += c->failure != NULL;
        skipped += !c->failure && c->skipped;
        seconds += c->seconds;
    }
    buf_fmt(&b,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"%s\" "
            "tests=\"%zu\" failures=\"%zu\" errors=\"0\" skipped=\"%zu\" time=\"%.3f\">\n",
            escaped(d->arena, suite), cases.n, failures, skipped, seconds);
    EACH (c, cases)
        add_case(&b, c);
    buf_add(&b, "  </testsuite>\n</testsuites>\n");
    return fs_write_named(path, buf_text(&b), d);
}
