#include "parsers/counts/columns.h"

static bool is_one_of(const char *word, const char *words)
{
    g_autofree char *padded = g_strconcat(" ", word, " ", NULL);
    return *word && !strchr(word, ' ') && strstr(words, padded);
}

int count_name_sureness(const char *name)
{
    static const char sure[] = " count cnt rows counts rowcount numrows nrows freq frequency occurrences ";
    g_autofree char *lower = g_strstrip(g_ascii_strdown(name, -1));
    if (is_one_of(lower, sure))
        return 3;
    if (is_one_of(lower, " n c num total size records "))
        return 1;
    g_auto(GStrv) words = g_strsplit_set(lower, " _-().#", 4);
    for (size_t i = 0; words[i]; i++)
        if (is_one_of(words[i], sure))
            return 2;
    return g_str_has_suffix(lower, "_id") || g_str_has_suffix(lower, "key") || g_str_equal(lower, "id") ? -1 : 0;
}

static bool is_index_name(const char *name)
{
    return !*name || g_str_has_prefix(name, "Unnamed: ");
}

static bool add_key_columns(const Table *table, CountColumns *chosen, size_t from, size_t to, bool unnamed_too,
                            GError **error)
{
    for (size_t i = from; i < to; i++) {
        if (!unnamed_too && is_index_name(table_columns(table).items[i].name))
            continue;
        if (chosen->key_count == MAX_KEY_COLUMNS)
            return fail(error, ERROR_BAD_INPUT, "more than %d key columns: send counts of keys, not rows",
                        MAX_KEY_COLUMNS);
        chosen->keys[chosen->key_count++] = i;
    }
    return true;
}

/* The keys are the columns before the count, as groupBy().count() has them; what follows it is commentary.
 * The order of JSON's members means nothing, so there they are all the others, unless one is "key". */
static bool choose_key_columns(const Table *table, CountColumns *chosen, Columns columns, GError **error)
{
    bool is_json = table_is_json(table);
    int key = columns_find(columns, "key");
    if (key >= 0 && is_json && (table_envelope(table) || g_str_equal(columns.items[chosen->count].name, "rows")))
        return add_key_columns(table, chosen, key, key + 1, true, error);
    size_t count = chosen->count;
    if (!add_key_columns(table, chosen, 0, count, false, error))
        return false;
    if (chosen->key_count && !is_json) {
        chosen->ignores_some = count + 1 < columns.count;
        return true;
    }
    return add_key_columns(table, chosen, count + 1, columns.count, false, error) &&
           (chosen->key_count || add_key_columns(table, chosen, 0, count, true, error));
}

/* A figure that people add beside a count, as in "share" or "pct_of_rows". */
static bool is_other_figure(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, " _-().#", 8);
    for (size_t i = 0; words[i]; i++)
        if (is_one_of(words[i], " share pct percent percentage ratio fraction rank cumulative avg mean amount bytes "))
            return true;
    return strchr(name, '%') != NULL;
}

/* The surest name, or the last of equals. Spark's own "count" settles a tie; so does a first column, which is a key. */
static bool choose_count_column(Columns columns, CountColumns *chosen, GError **error)
{
    int best = -1;
    size_t rival = 0;
    for (size_t i = 0; i < columns.count; i++) {
        const char *name = columns.items[i].name;
        int sureness = count_name_sureness(name);
        bool is_aside = best >= 0 && chosen->count > 0 && is_other_figure(name);
        if (sureness < best || (is_aside && sureness == best))
            continue;
        bool ties = is_aside || (sureness == best && best > 0 && !is_other_figure(columns.items[chosen->count].name));
        if (ties && chosen->count > 0 && g_ascii_strcasecmp(columns.items[chosen->count].name, "count") == 0)
            continue;
        rival = ties && g_ascii_strcasecmp(name, "count") != 0 ? chosen->count : 0;
        best = sureness;
        chosen->count = i;
    }
    if (!rival)
        return true;
    return fail(error, ERROR_BAD_INPUT,
                "either \"%.80s\" or \"%.80s\" may hold each key's rows: name that column \"count\" in the header",
                columns.items[rival].name, columns.items[chosen->count].name);
}

bool count_columns_choose(const Table *table, CountColumns *chosen, GError **error)
{
    Columns columns = table_columns(table);
    if (!choose_count_column(columns, chosen, error))
        return false;
    if (!columns.count) /* JSON with no rows */
        return true;
    if (table_is_json(table) && !table_envelope(table) && columns_find(columns, "keys") >= 0)
        return fail(
            error, ERROR_BAD_INPUT,
            "the JSON has \"keys\" but no \"head\": list the hottest keys there, as [{\"key\": 17, \"rows\": 900}]");
    if (!choose_key_columns(table, chosen, columns, error))
        return false;
    if (chosen->key_count)
        return true;
    return fail(error, ERROR_BAD_INPUT,
                "the only column is \"%.80s\": counts need key columns and a count, divided by commas, tabs, "
                "semicolons or bars",
                columns.items[0].name);
}

bool is_total_label(Field field)
{
    g_autofree char *label = g_ascii_strdown(field.text, field.length);
    g_strdelimit(g_strstrip(label), " :", '_');
    return is_one_of(label, " total total_ totals grand_total sum sum_ ");
}
