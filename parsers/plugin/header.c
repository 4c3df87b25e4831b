/* The first line of a report. Members that we do not know are passed over, so that a newer plugin is understood. */
#include "model/cure.h"
#include "parsers/plugin/report.h"

enum { MAX_HOT_KEYS = 2000, MAX_FINGERPRINT = 64, MAX_REASON = 300, MAX_WARNINGS = 10 };

static const char *const status_names[] = {"running", "succeeded", "failed", NULL};
static const char *const move_names[] = {
#define X(constant, name) #name,
    MOVES(X)
#undef X
};

/* NULL unless it is text. */
static const char *read_sentence(const json_t *json, Arena *arena)
{
    const char *text = json_string_value(json);
    if (!text)
        return NULL;
    g_autofree char *cut = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), MAX_REASON));
    return arena_strdup(arena, cut);
}

static bool is_count(json_int_t number)
{
    return number >= 0 && number <= COUNTS_MAX_ROWS;
}

static bool read_key_types(const json_t *types, CountedShuffle *shuffle, Arena *arena)
{
    size_t count = json_array_size(types);
    shuffle->has_plain_keys = count > 0 && count <= SPEC_MAX_KEYS;
    if (!shuffle->has_plain_keys)
        return json_is_array(types);
    Columns *keys = &shuffle->counts.keys;
    *keys = (Columns){arena_array(arena, Column, count), count};
    for (size_t i = 0; i < count; i++) {
        Column *column = &keys->items[i];
        const char *name = json_string_value(json_array_get(types, i));
        column->name = arena_printf(arena, "key%zu", i + 1);
        if (!name)
            return false;
        if (!type_parse(name, arena, &column->type) || column->type.kind == TYPE_OTHER)
            shuffle->has_plain_keys = false;
    }
    return true;
}

static const Value *read_key(const json_t *texts, Columns keys, Arena *arena)
{
    if (json_array_size(texts) != keys.count)
        return NULL;
    Value *key = arena_array(arena, Value, keys.count);
    for (size_t i = 0; i < keys.count; i++) {
        const json_t *text = json_array_get(texts, i);
        Type type = plugin_wire_type(keys.items[i].type);
        if (json_is_null(text))
            key[i] = NULL_VALUE;
        else if (json_is_string(text) &&
                 value_parse(type, json_string_value(text), json_string_length(text), arena, &key[i]))
            key[i] = value_copy(type, key[i], arena);
        else
            return NULL;
    }
    return key;
}

/* Estimates of a few keys that hold nearly everything can add up to more than there is. */
static void fit_to_total(Counts *counts)
{
    double listed = 0;
    for (size_t i = 0; i < counts->head_count; i++)
        listed += (double)counts->head[i].rows;
    double scale = listed > (double)counts->rows ? (double)counts->rows / listed : 1;
    int64_t left_over = counts->rows;
    size_t kept = 0;
    for (size_t i = 0; i < counts->head_count; i++) {
        KeyCount count = counts->head[i];
        count.rows = MIN(quantity_round((double)count.rows * scale), left_over);
        left_over -= count.rows;
        if (key_has_null(counts->keys, count.key))
            counts->null_rows += count.rows;
        if (count.rows)
            counts->head[kept++] = count;
    }
    counts->head_count = kept;
}

static bool read_hot_keys(json_t *list, Counts *counts)
{
    if (!json_is_array(list) || json_array_size(list) > MAX_HOT_KEYS)
        return false;
    counts->head = arena_array(counts->arena, KeyCount, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_t *texts;
        json_int_t rows;
        if (json_unpack(json_array_get(list, i), "{s:o, s:I}", "key", &texts, "rows", &rows) != 0 || !is_count(rows))
            return false;
        const Value *key = read_key(texts, counts->keys, counts->arena);
        if (!key)
            return false;
        counts->head[counts->head_count++] = (KeyCount){key, rows};
    }
    fit_to_total(counts);
    counts_sort_head(counts);
    return true;
}

static bool read_shuffle(json_t *json, PluginReport *report)
{
    json_int_t metric_id, partitions, rows;
    json_t *types, *hot_keys;
    if (json_unpack(json, "{s:I, s:I, s:I, s:o, s:o}", "metric_id", &metric_id, "partitions", &partitions, "rows",
                    &rows, "key_types", &types, "hot_keys", &hot_keys) != 0 ||
        partitions < 1 || partitions > INT32_MAX || !is_count(rows))
        return false;
    CountedShuffle *shuffle = arena_array(report->arena, CountedShuffle, 1);
    *shuffle = (CountedShuffle){
        .metric_id = metric_id,
        .partitions = (int32_t)partitions,
        .in_place = json_is_true(json_object_get(json, "in_place")),
        .before_aggregate = json_is_true(json_object_get(json, "before_aggregate")),
        .counts = {.arena = report->arena, .types_stated = true, .rows = rows, .rows_stated = true, .tail_keys = -1},
    };
    if (!read_key_types(types, shuffle, report->arena))
        return false;
    if (shuffle->has_plain_keys && !read_hot_keys(hot_keys, &shuffle->counts))
        return false;
    counts_set_tail(&shuffle->counts, -1, 0);
    g_hash_table_replace(report->shuffles, &shuffle->metric_id, shuffle);
    return true;
}

static bool is_fingerprint(const char *text)
{
    size_t length = strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS);
    return length > 0 && length <= MAX_FINGERPRINT && !text[length];
}

static int64_t read_metric_id(const json_t *json)
{
    return json_is_integer(json) ? json_integer_value(json) : NO_METRIC;
}

static bool read_operator(json_t *json, PluginReport *report)
{
    json_int_t execution_id;
    const char *fingerprint, *status_name, *kind;
    json_t *inputs;
    if (json_unpack(json, "{s:I, s:s, s:s, s:s, s:o}", "execution_id", &execution_id, "fingerprint", &fingerprint,
                    "status", &status_name, "kind", &kind, "inputs", &inputs) != 0)
        return false;
    int status = cure_name_index(status_names, status_name);
    if (status < 0 || !is_fingerprint(fingerprint) || !json_is_array(inputs))
        return false;
    if (!g_str_equal(kind, "join") && !g_str_equal(kind, "write"))
        return true;

    const char *join_type = json_string_value(json_object_get(json, "join_type"));
    ReportedOperator *reported = &report->operators[report->operator_count++];
    *reported = (ReportedOperator){
        .fingerprint = arena_strdup(report->arena, fingerprint),
        .execution_id = execution_id,
        .status = status,
        .is_write = g_str_equal(kind, "write"),
        .metric_id = read_metric_id(json_object_get(json, "metric_id")),
        .join_type = join_type ? join_type_parse(join_type) : JOIN_UNKNOWN,
        .has_condition = json_is_true(json_object_get(json, "condition")),
        .applied = read_sentence(json_object_get(json, "applied"), report->arena),
        .declined = read_sentence(json_object_get(json, "declined"), report->arena),
    };
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        int64_t metric_id = read_metric_id(json_object_get(json_array_get(inputs, side), "shuffle"));
        reported->inputs[side] = metric_id == NO_METRIC ? NULL : plugin_report_shuffle(report, metric_id);
    }
    const json_t *cannot = json_object_get(json, "cannot");
    for (Move move = 0; move < MOVE_COUNT; move++)
        reported->cannot[move] = read_sentence(json_object_get(cannot, move_names[move]), report->arena);
    return true;
}

static bool read_each(json_t *header, const char *name, bool (*read)(json_t *, PluginReport *), PluginReport *report,
                      GError **error)
{
    json_t *list = json_object_get(header, name);
    if (list && !json_is_array(list))
        return fail(error, ERROR_BAD_INPUT, "the report's \"%s\" must be a list", name);
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read(json_array_get(list, i), report))
            return fail(error, ERROR_BAD_INPUT, "the report's %s[%zu] is not as the plugin's protocol has it", name, i);
    return true;
}

static bool read_warning(json_t *json, PluginReport *report)
{
    if (json_is_string(json) && report->warning_count < MAX_WARNINGS)
        report->warnings[report->warning_count++] = read_sentence(json, report->arena);
    return json_is_string(json);
}

PluginReport *plugin_header_read(const char *text, size_t length, GError **error)
{
    g_autoptr(json_t) header = json_loadb(text, length, JSON_ALLOW_NUL, NULL);
    json_int_t protocol, sequence, time_ms;
    const char *mode;
    if (json_unpack(header, "{s:I}", "protocol", &protocol) != 0)
        return fail_null(error, ERROR_BAD_INPUT, "this is no report of the plugin; post an event log to /v1/runs");
    if (protocol != PLUGIN_PROTOCOL)
        return fail_null(error, ERROR_BAD_INPUT,
                         "the plugin speaks protocol %" JSON_INTEGER_FORMAT ", and this service %d; use the jar that "
                         "came with the service",
                         protocol, PLUGIN_PROTOCOL);
    if (json_unpack(header, "{s:I, s:I, s:s}", "sequence", &sequence, "time_ms", &time_ms, "mode", &mode) != 0 ||
        sequence < 1 || !is_count(time_ms))
        return fail_null(error, ERROR_BAD_INPUT, "a report needs a \"sequence\" from 1, a \"time_ms\" and a \"mode\"");

    Arena *arena = arena_new();
    g_autoptr(PluginReport) report = arena_array(arena, PluginReport, 1);
    *report = (PluginReport){
        .arena = arena,
        .sequence = sequence,
        .time_ms = time_ms,
        .applies_cures = g_str_equal(mode, "cure"),
        .warnings = arena_array(arena, const char *, MAX_WARNINGS),
        .shuffles = g_hash_table_new(g_int64_hash, g_int64_equal),
        .operators = arena_array(arena, ReportedOperator, json_array_size(json_object_get(header, "operators"))),
    };
    bool is_read = read_each(header, "warnings", read_warning, report, error) &&
                   read_each(header, "shuffles", read_shuffle, report, error) &&
                   read_each(header, "operators", read_operator, report, error);
    return is_read ? g_steal_pointer(&report) : NULL;
}
