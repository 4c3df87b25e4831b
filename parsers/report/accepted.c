#include "parsers/report/accepted.h"

#include "base/json_document.h"
#include "base/limits.h"
#include "parsers/report/level.h"

enum { ID_DIGITS = 16, LONGEST_DATE = 40, MAX_FILE_BYTES = 8 * MIB };

static bool set_date(GDate *date, int64_t year, int64_t month, int64_t day)
{
    if (!g_date_valid_dmy(day, month, year))
        return false;
    g_date_set_dmy(date, day, month, year);
    return true;
}

/* Takes any spelling with a whole year that can mean only one day: 03/04/2027 cannot. */
static bool read_date(const char *text, GDate *date)
{
    g_date_clear(date, 1);
    if (g_regex_match_simple("^(?=.*[A-Za-z]{3})(?=.*\\b\\d{4}\\b)(?=.*\\b\\d\\d?\\b)", text, 0, 0)) {
        g_date_set_parse(date, text);
        return g_date_valid(date);
    }
    bool is_year_first = g_regex_match_simple("^\\d{4}([-/.])\\d\\d?\\1\\d\\d?$", text, 0, 0);
    if (!is_year_first && !g_regex_match_simple("^\\d\\d?([-/.])\\d\\d?\\1\\d{4}$", text, 0, 0))
        return false;
    g_auto(GStrv) parts = g_strsplit_set(text, "-/.", 3);
    int64_t first = g_ascii_strtoll(parts[0], NULL, 10), second = g_ascii_strtoll(parts[1], NULL, 10);
    int64_t third = g_ascii_strtoll(parts[2], NULL, 10);
    if (is_year_first)
        return set_date(date, first, second, third);
    bool is_day_first = set_date(date, third, second, first), is_month_first = set_date(date, third, first, second);
    return is_day_first != is_month_first || (is_day_first && first == second);
}

bool acceptance_set_terms(Acceptance *acceptance, const char *reason, const char *until, Arena *arena, GError **error)
{
    g_autofree char *why = g_strstrip(g_utf8_make_valid(reason ? reason : "", -1));
    g_autofree char *date = g_strstrip(g_strdup(until ? until : ""));
    if (!*why)
        return fail(error, ERROR_BAD_INPUT, "a reason is needed, as text that says why this skew can stay");
    if (g_utf8_strlen(why, -1) > MAX_REASON_CHARACTERS)
        return fail(error, ERROR_BAD_INPUT, "the reason is longer than %d characters", MAX_REASON_CHARACTERS);
    GDate last_day;
    if (strlen(date) > LONGEST_DATE || !g_str_is_ascii(date) || !read_date(date, &last_day))
        return fail(error, ERROR_BAD_INPUT,
                    "until is \"%.40s\"; give the last day as YEAR-MONTH-DAY, such as 2027-03-31", date);
    acceptance->reason = arena_strdup(arena, why);
    acceptance->until = arena_printf(arena, "%04d-%02d-%02d", g_date_get_year(&last_day), g_date_get_month(&last_day),
                                     g_date_get_day(&last_day));
    return true;
}

static bool is_finding_id(const char *text)
{
    return strlen(text) == ID_DIGITS && strspn(text, "0123456789abcdef") == ID_DIGITS;
}

bool acceptance_from_json(json_t *entry, Acceptance *acceptance, Arena *arena, GError **error)
{
    *acceptance = (Acceptance){0};
    const char *id, *title = NULL, *reason = NULL, *until = NULL;
    json_t *level = NULL, *expired = NULL;
    json_error_t problem;
    if (json_unpack_ex(entry, &problem, JSON_STRICT, "{s:s, s?s, s?s, s?s, s?o, s?F, s?o}", "id", &id, "title", &title,
                       "reason", &reason, "until", &until, "level", &level, "max_ratio", &acceptance->max_ratio,
                       "expired", &expired))
        return fail(error, ERROR_BAD_INPUT, "it must have id, reason, until, and level or max_ratio (%s)",
                    problem.text);
    g_autofree char *folded = g_strstrip(g_ascii_strdown(id, -1));
    if (!is_finding_id(folded))
        return fail(error, ERROR_BAD_INPUT, "id is \"%.40s\"; a finding's id has %d hex digits", id, ID_DIGITS);
    if (level ? acceptance->max_ratio != 0 : acceptance->max_ratio < 1)
        return fail(error, ERROR_BAD_INPUT,
                    "it must say how bad the finding may be: by the level that `unskew accept` writes, or else by a "
                    "max_ratio of 1 or more");
    acceptance->level.id = arena_strdup(arena, folded);
    acceptance->level.title = arena_strdup(arena, title);
    return acceptance_set_terms(acceptance, reason, until, arena, error) &&
           (!level || level_from_json(level, &acceptance->level, arena, error));
}

json_t *acceptance_to_json(const Acceptance *acceptance)
{
    bool is_by_hand = acceptance->max_ratio > 0;
    return json_pack("{s:s, s:s*, s:s, s:s, s:o}", "id", acceptance->level.id, "title", acceptance->level.title,
                     "reason", acceptance->reason, "until", acceptance->until, is_by_hand ? "max_ratio" : "level",
                     is_by_hand ? json_real(acceptance->max_ratio) : level_to_json(&acceptance->level));
}

bool acceptances_read(Source *source, Acceptances *acceptances, Arena *arena, GError **error)
{
    g_autoptr(json_t) document = json_document_read(source, "the list of accepted findings", MAX_FILE_BYTES, error);
    if (!document)
        return false;
    json_t *entries = json_object_get(document, "accepted");
    if (!json_is_array(entries))
        return fail(error, ERROR_BAD_INPUT, "this is no list of accepted findings, which is {\"accepted\": [...]}");
    if (json_array_size(entries) > MAX_ACCEPTANCES)
        return fail(error, ERROR_TOO_LARGE, "more than %d findings are accepted", MAX_ACCEPTANCES);
    *acceptances = (Acceptances){arena_array(arena, Acceptance, json_array_size(entries))};
    for (size_t i = 0; i < json_array_size(entries); i++) {
        Acceptance *item = &acceptances->items[i];
        if (!acceptance_from_json(json_array_get(entries, i), item, arena, error)) {
            g_prefix_error(error, "accepted finding %zu: ", i + 1);
            return false;
        }
        if (acceptances_find(acceptances, &item->level))
            return fail(error, ERROR_BAD_INPUT, "finding %s is accepted twice; keep one entry", item->level.id);
        acceptances->count++;
    }
    return true;
}

json_t *acceptances_to_json(const Acceptances *acceptances)
{
    json_t *entries = json_array();
    for (uint32_t i = 0; i < acceptances->count; i++)
        json_array_append_new(entries, acceptance_to_json(&acceptances->items[i]));
    return json_pack("{s:o}", "accepted", entries);
}
