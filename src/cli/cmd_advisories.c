#include "advisory/import.h"
#include "cli/judging.h"
#include "cli/output.h"
#include "manage/advisories.h"

#include <strings.h>

enum { MOST_NAMED = 20 };

static const char *severity_of(const struct advisory_row *row)
{
    return str_or(row->advisory->severity, "unknown");
}

static json_t *row_to_json(const struct advisory_row *row)
{
    json_t *object = json_object();
    json_put(object, "id", row->advisory->id);
    json_put(object, "name", row->node->name);
    json_put(object, "version", row->node->version.text);
    json_put(object, "severity", severity_of(row));
    json_put(object, "state", advisory_state_name(row->state));
    json_put(object, "fix", row->fix);
    json_put(object, "until", row->acceptance ? row->acceptance->until : NULL);
    json_put(object, "reason", row->acceptance ? row->acceptance->reason : NULL);
    json_put(object, "summary", row->advisory->summary);
    json_put(object, "url", row->advisory->url);
    json_put(object, "external", row->node->external);
    json_object_set_new(object, "hashes", json_texts(row->hashes));
    json_object_set_new(object, "needed_by", json_texts(row->needed_by));
    json_object_set_new(object, "wanted_by", json_texts(row->wanted_by));
    return object;
}

static json_t *unplaced_to_json(unplaced_list list)
{
    json_t *array = json_array();
    EACH (each, list)
        json_array_append_new(array, json_pack("{s:o, s:o, s:o}", "id", json_text(each->id), "name",
                                               json_text(each->name), "summary",
                                               json_text(each->summary)));
    return array;
}

static void print_as_json(struct arena *a, const struct advisory_report *report,
                          unplaced_list unplaced, const char *gap)
{
    json_t *rows = json_array();
    EACH (row, report->rows)
        json_array_append_new(rows, row_to_json(row));
    json_t *result = json_pack("{s:o, s:o, s:o}", "advisories", rows, "no_data",
                               json_texts(report->no_data), "unplaced", unplaced_to_json(unplaced));
    json_put(result, "incomplete", gap);
    print_json(a, result);
}

enum column {
    ID,
    SEVERITY,
    STATE,
    PACKAGE,
    NEEDED_BY,
    WANTED_BY,
    FIX,
    UNTIL,
    REASON,
    SUMMARY,
    URL,
    COLUMNS
};

/* A spreadsheet takes a field that starts so for a formula, in quotes too. */
static void print_csv_line(struct arena *a, const char *const fields[COLUMNS])
{
    for (size_t i = 0; i < COLUMNS; i++) {
        const char *text = str_trim(a, str_replace_chars(a, str_or(fields[i], ""), "\t\r\n", " "));
        printf("%s\"%s", i ? "," : "", *text && strchr("=+-@", *text) ? "'" : "");
        for (const char *c = text; *c; c++)
            printf(*c == '"' ? "\"%c" : "%c", *c);
        putchar('"');
    }
    fputs("\r\n", stdout);
}

/* A version is joined to its name, or a spreadsheet would take 1.10 for 1.1. */
static void print_as_csv(struct arena *a, const struct advisory_report *report,
                         unplaced_list unplaced, const char *gap)
{
    print_csv_line(a, (const char *[COLUMNS]){"id", "severity", "state", "package", "needed_by",
                                              "wanted_by", "fix", "until", "reason", "summary",
                                              "url"});
    if (gap)
        print_csv_line(a, (const char *[COLUMNS]){[STATE] = "incomplete", [SUMMARY] = gap});
    EACH (row, report->rows)
        print_csv_line(a, (const char *[COLUMNS]){
                              row->advisory->id, severity_of(row), advisory_state_name(row->state),
                              node_label(a, row->node), strs_join(a, row->needed_by, ", "),
                              strs_join(a, row->wanted_by, ", "), row->fix,
                              row->acceptance ? row->acceptance->until : NULL,
                              row->acceptance ? row->acceptance->reason : NULL,
                              row->advisory->summary, row->advisory->url});
    EACH (each, unplaced)
        print_csv_line(a, (const char *[COLUMNS]){[ID] = each->id,
                                                  [STATE] = "unplaced",
                                                  [PACKAGE] = each->name,
                                                  [SUMMARY] = each->summary});
    EACH (name, report->no_data)
        print_csv_line(a, (const char *[COLUMNS]){[STATE] = "no data", [PACKAGE] = *name});
}

static void print_detail(const char *title, const char *text)
{
    if (text && *text)
        printf("  %-10s %s\n", title, text);
}

static void print_as_text(struct arena *a, const struct advisory_report *report,
                          unplaced_list unplaced, const char *gap)
{
    EACH (row, report->rows) {
        printf("%s  %s  %s%s  %s\n", styled(a, stdout, STYLE_BOLD, row->advisory->id),
               severity_of(row), row->node->external ? "the host's " : "", node_label(a, row->node),
               styled(a, stdout, row->state == ADVISORY_OPEN ? STYLE_RED : STYLE_DIM,
                      advisory_state_name(row->state)));
        print_detail("about", row->advisory->summary);
        print_detail("needed by",
                     row->needed_by.n
                         ? str_fmt(a, "%s, for %s", strs_phrase(a, row->needed_by, "and", 6),
                                   strs_phrase(a, row->wanted_by, "and", 4))
                         : "nothing that is wanted, so `gc --replaced` removes it");
        print_detail("fix", row->fix);
        print_detail("note", row->acceptance ? acceptance_text(a, row->acceptance) : NULL);
    }
    EACH (each, unplaced) {
        printf("%s  may be about %s, but its product or its versions are in doubt\n",
               styled(a, stdout, STYLE_BOLD, each->id), each->name);
        print_detail("about", each->summary);
    }
    if (report->no_data.n)
        printf("No recipe or imported record has any advisory for %s.\n",
               strs_phrase(a, report->no_data, "or", report->no_data.n));
    else if (!report->rows.n && !unplaced.n && !gap)
        puts("No advisory is about an install in force.");
    if (gap)
        printf("This report is incomplete: %s.\n", gap);
}

static void warn_of_idle_acceptances(const struct judging *j, const struct advisory_report *report,
                                     struct diag *d)
{
    EACH (judge, j->judges)
        EACH (each, judge->world.config->accept) {
            bool applies = !judge->scope;
            EACH (row, report->rows)
                applies |=
                    row->state != ADVISORY_FIXED && strcasecmp(row->advisory->id, each->id) == 0;
            if (!applies)
                strs_add_once(d->arena, &d->warnings,
                              str_fmt(d->arena, "%s: %s is accepted, and affects nothing in force",
                                      loc_text(d->arena, each->loc), each->id));
        }
}

static bool report(struct session *s)
{
    struct judging j;
    struct advisory_report all;
    if (given(s, OPT_CSV) && given(s, OPT_JSON))
        return diag_input(s->diag, "--csv and --json are two forms of one report; give one");
    if (!judging_open(s, true, &j))
        return false;
    advisories_report(s->arena, j.judges, s->named, &all, judging_diag(&j));
    unplaced_list unplaced = advisory_db_unplaced(s->imported, all.recipes);
    bool whole = judging_end(s, &j);
    if (whole && !s->named && !s->call.words.n)
        warn_of_idle_acceptances(&j, &all, s->diag);
    (given(s, OPT_JSON) ? print_as_json
     : given(s, OPT_CSV)
         ? print_as_csv
         : print_as_text)(s->arena, &all, unplaced, whole ? NULL : diag_line(s->diag));
    return whole;
}

const struct command CMD_ADVISORIES = {
    .name = "advisories",
    .arguments = "[SPEC...]",
    .summary = "Report the advisories of the installs in force",
    .details =
        "Each has its severity, its state, who needs the package, and the fix. The report also names the packages of which nothing is known, and the "
        "imported records that may be about one and cannot be placed.",
    .examples = "advisories\nadvisories --csv --stack 2027a",
    .options = OPT(JSON) | OPT(CSV) | OPT(STACK),
    .of_installs = true,
    .needs = NEEDS_TO_READ_STORE,
    .run = report,
};

static bool import(struct session *s)
{
    struct arena *a = s->arena;
    struct publisher pub = session_publisher(s);
    struct advisory_import im = {.names = s->call.words, .sources = &s->sources};
    if (!publisher_prepare(&pub, s->diag))
        return false;
    im.recipes = judging_recipes(s);
    if (!advisories_import(s->imported, s->root, &im, s->diag))
        return false;
    print_status(a, "Imported", "%zu record%s, of which %zu %s versions of a package with a recipe",
                 im.records, plural(im.records), im.placed.n, im.placed.n == 1 ? "gives" : "give");
    if (given(s, OPT_JSON))
        return print_json(a,
                          json_pack("{s:I, s:o, s:o}", "records", (json_int_t)im.records, "placed",
                                    json_texts(im.placed), "unplaced", json_texts(im.unplaced)));
    if (im.unplaced.n)
        printf(
            "No product or no versions can be read from %s.\n`hpcpkg advisories` lists any that may "
            "be about an install%s.\n",
            strs_phrase(a, im.unplaced, "or", MOST_NAMED),
            im.unplaced.n > MOST_NAMED ? ", and --json here lists all" : "");
    return true;
}

const struct command CMD_ADVISORIES_IMPORT = {
    .name = "advisories import",
    .arguments = "FILE...",
    .summary = "Read NVD's records into the root",
    .details =
        "Each FILE is NVD's JSON 2.0, compressed or not, a folder of such files, or an address. The records add to those imported earlier, and count "
        "for each recipe whose `cpe` they name. If any file is damaged, nothing is imported.",
    .examples = "advisories import nvdcve-2.0-2026.json.gz",
    .options = OPT(JSON),
    .least = 1,
    .before_specs = 1,
    .needs = NEEDS_STORE,
    .run = import,
};
