#include "parsers/spec/spec.h"

#include "parsers/json/fields.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define MAX_ROWS INT64_C(1000000000000000000)

enum { DEFAULT_PARTITIONS = 200, MAX_AGGREGATES = 1000 };

static void read_key_type(Fields key, Spec *spec, size_t index)
{
    const char *name = fields_text(key, "type");
    if (!name)
        return;
    Type type = {0};
    if (!type_parse(name, spec->arena, &type))
        fields_fail(key, "type", "cannot be \"%.80s\"; give a Spark SQL type such as bigint or string", name);
    else if (type.kind == TYPE_OTHER)
        fields_fail(key, "type", "cannot be %.80s: keys are numbers, uncollated strings, binary, dates or times", name);
    spec->sides[SIDE_LEFT].keys.items[index].type = spec->sides[SIDE_RIGHT].keys.items[index].type = type;
    spec->key_source[index] = fields_flag(key, "type_inferred") ? KEY_TYPE_INFERRED : KEY_TYPE_STATED;
}

static void read_key(Fields key, Spec *spec, size_t index)
{
    g_autoptr(json_t) named = json_is_string(key.json) ? json_pack("{sO}", "name", key.json) : NULL;
    if (named)
        key.json = named;
    bool joins = spec->operation == OPERATION_JOIN;
    fields_allow(key, joins ? LIST("name", "type", "right_name", "null_safe", "type_inferred")
                            : LIST("name", "type", "type_inferred"));
    fields_require(key, "name", "\"merchant_id\"");
    const char *name = fields_text(key, "name"), *right_name = fields_text(key, "right_name");
    spec->sides[SIDE_LEFT].keys.items[index].name = name;
    spec->sides[SIDE_RIGHT].keys.items[index].name = right_name ? right_name : name;
    spec->null_safe[index] = fields_flag(key, "null_safe") || !joins;
    spec->on_expression |= joins && (right_name || spec->null_safe[index]);
    read_key_type(key, spec, index);
}

/* In a case-sensitive session, k and K are two columns. */
static bool same_name(Columns columns, size_t a, size_t b)
{
    return g_str_equal(columns.items[a].name, columns.items[b].name);
}

static void read_keys(Fields top, Spec *spec)
{
    fields_require(top, "keys", "[{\"name\": \"merchant_id\", \"type\": \"bigint\"}]");
    size_t count = fields_list_size(top, "keys");
    if (count > SPEC_MAX_KEYS) {
        fields_fail(top, "keys", "has more than %d columns", SPEC_MAX_KEYS);
        return;
    }
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        spec->sides[side].keys = (Columns){arena_array(spec->arena, Column, count), count};
    spec->null_safe = arena_array(spec->arena, bool, count);
    spec->key_source = arena_array(spec->arena, KeyTypeSource, count);
    for (size_t i = 0; i < count; i++) {
        read_key(fields_item(top, "keys", i), spec, i);
        for (size_t j = 0; j < i && !*top.error; j++)
            if (same_name(spec->sides[SIDE_LEFT].keys, i, j) && same_name(spec->sides[SIDE_RIGHT].keys, i, j))
                fields_fail(top, "keys", "lists \"%.80s\" twice", spec_keys(spec).items[i].name);
    }
}

static void read_side(Fields fields, SpecSide *side)
{
    fields_allow(fields, LIST("table", "alias", "hot_keys", "rows", "tasks", "columns", "row_id"));
    side->table = fields_text(fields, "table");
    side->alias = fields_text(fields, "alias");
    side->hot_keys = fields_text(fields, "hot_keys");
    side->rows = fields_integer(fields, "rows", 0, MAX_ROWS, -1);
    side->tasks = fields_integer(fields, "tasks", 1, INT32_MAX, 0);
    side->row_id = fields_names(fields, "row_id");
    const json_t *columns = fields_get(fields, "columns");
    if (columns && !*fields.error)
        columns_from_json(columns, arena_printf(fields.arena, "%scolumns", fields.path), fields.arena, &side->columns,
                          fields.error);
}

/* The condition without its strings and comments, and with or without its quoted names. */
static char *bare_condition(const char *condition, bool keep_names)
{
    g_autoptr(GRegex) quoted = g_regex_new("(`[^`]*+`)|'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\""
                                           "|--[^\\n]*+|/\\*.*?\\*/",
                                           G_REGEX_DOTALL, 0, NULL);
    char *bare = g_regex_replace(quoted, condition, -1, 0, keep_names ? "\\1" : " ", 0, NULL);
    return bare ? bare : g_strdup(condition);
}

/* It is printed in parentheses, which it must not be able to leave. */
static bool is_one_expression(const char *condition)
{
    g_autofree char *bare = bare_condition(condition, false);
    int depth = 0;
    for (const char *c = bare; *c && depth >= 0; c++)
        depth += (*c == '(') - (*c == ')');
    return depth == 0 && !strpbrk(bare, ";'\"`") && !strstr(bare, "/*") && *g_strstrip(bare);
}

static bool qualifies_columns(const Spec *spec, const char *word)
{
    if (!spec->condition || columns_find(spec->sides[SIDE_LEFT].columns, word) >= 0 ||
        columns_find(spec->sides[SIDE_RIGHT].columns, word) >= 0)
        return false;
    g_autofree char *bare = bare_condition(spec->condition, true);
    g_autofree char *escaped = g_regex_escape_string(word, -1);
    g_autofree char *pattern = g_strdup_printf("(?<![\\w.`])`?%s`?\\s*\\.", escaped);
    return g_regex_match_simple(pattern, bare, G_REGEX_CASELESS, 0);
}

static const char *last_name_part(Arena *arena, const char *table)
{
    const char *dot = strrchr(table, '.');
    char *name = arena_strdup(arena, dot ? dot + 1 : table);
    return g_strstrip(g_strdelimit(name, "`", ' '));
}

/* A condition may call a side by its table, by "left" or "right", or by "l" or "r". */
static const char *default_alias(const Spec *spec, Side side)
{
    const char *table = spec->sides[side].table;
    const char *table_name = table ? last_name_part(spec->arena, table) : "";
    if (*table_name && qualifies_columns(spec, table_name))
        return table_name;
    if (qualifies_columns(spec, side_name(side)))
        return side_name(side);
    return side == SIDE_LEFT ? "l" : "r";
}

static void read_sides(Fields top, Spec *spec)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        read_side(fields_object(top, side_name(side)), &spec->sides[side]);
    if (*top.error)
        return;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        if (!spec->sides[side].alias)
            spec->sides[side].alias = default_alias(spec, side);
    if (g_ascii_strcasecmp(spec->sides[SIDE_LEFT].alias, spec->sides[SIDE_RIGHT].alias) == 0)
        fields_fail(top, "right.alias", "is the left side's name too: give each side its own \"alias\"");
}

static void read_join_type(Fields top, Spec *spec)
{
    const char *text = fields_text(top, "join_type");
    spec->join_type = text ? join_type_parse(text) : JOIN_INNER;
    if (spec->join_type == JOIN_CROSS)
        fields_fail(top, "join_type",
                    "is cross, which has no keys to spread; if the join has an equality condition, it is \"inner\"");
    else if (spec->join_type == JOIN_EXISTENCE || spec->join_type == JOIN_LEFT_SINGLE)
        fields_fail(top, "join_type",
                    "is %s, which Spark makes from a subquery and no join() can replace: rewrite the subquery as a "
                    "left join to the other side's distinct keys, and plan that",
                    join_type_name(spec->join_type));
    else if (spec->join_type == JOIN_UNKNOWN)
        fields_fail(top, "join_type",
                    "cannot be \"%.80s\"; it is one of: inner, left_outer, right_outer, full_outer, left_semi, "
                    "left_anti (which is not NOT IN: that treats NULL differently, and cannot be salted)",
                    text);
}

static void read_manual(Fields top, Spec *spec)
{
    Fields manual = fields_object(top, "manual");
    if (spec->strategy != STRATEGY_MANUAL) {
        if (manual.json)
            fields_fail(top, "manual", "needs \"strategy\": \"manual\"");
        return;
    }
    fields_require(top, "manual", "{\"salted_side\": \"left\", \"salts\": 8, \"column\": \"id\"}");
    fields_allow(manual, LIST("salted_side", "salts", "column", "function"));
    fields_require(manual, "salts", "8");
    fields_require(manual, "column", "\"id\"");
    spec->manual.salted_side = fields_choice(manual, "salted_side", LIST("left", "right"));
    spec->manual.salts = fields_integer(manual, "salts", 1, SPEC_MAX_MANUAL_SALTS, 1);
    spec->manual.column = fields_text(manual, "column");
    spec->manual.function = fields_choice(manual, "function", manual_names);
}

static void read_join(Fields top, Spec *spec)
{
    read_join_type(top, spec);
    read_manual(top, spec);
    spec->condition = fields_text(top, "condition");
    spec->needs_on = fields_flag(top, "needs_on");
    spec->on_expression = spec->condition != NULL;
    if (spec->condition && !is_one_expression(spec->condition))
        fields_fail(top, "condition", "must be one SQL expression, with its quotes and parentheses closed");
}

static void read_aggregate(Fields fields, Spec *spec, Aggregate *aggregate)
{
    fields_allow(fields, LIST("function", "column", "as"));
    fields_require(fields, "function", "\"sum\"");
    aggregate->function = fields_choice(fields, "function", aggregate_names);
    if (aggregate->function != AGGREGATE_COUNT)
        fields_require(fields, "column", "\"amount\"");
    if (aggregate->function == AGGREGATE_COUNT_DISTINCT && spec->operation == OPERATION_WINDOW)
        fields_fail(fields, "function", "cannot be count_distinct: Spark has no distinct aggregates over a window");
    aggregate->column = fields_text(fields, "column");
    if (aggregate->function == AGGREGATE_COUNT && g_strcmp0(aggregate->column, "*") == 0)
        aggregate->column = NULL;
    const char *function = aggregate_names[aggregate->function];
    aggregate->as = fields_text(fields, "as");
    if (!aggregate->as)
        aggregate->as = aggregate->column ? arena_printf(spec->arena, "%s_%s", function, aggregate->column) : function;
}

static void read_aggregates(Fields top, Spec *spec)
{
    fields_require(top, "aggregates", "[{\"function\": \"sum\", \"column\": \"amount\", \"as\": \"total\"}]");
    size_t count = fields_list_size(top, "aggregates");
    if (count > MAX_AGGREGATES) {
        fields_fail(top, "aggregates", "has more than %d items", MAX_AGGREGATES);
        return;
    }
    spec->aggregates = arena_array(spec->arena, Aggregate, count);
    spec->aggregate_count = count;
    for (size_t i = 0; i < count; i++)
        read_aggregate(fields_item(top, "aggregates", i), spec, &spec->aggregates[i]);
}

static void read_top(Fields fields, TopN *top)
{
    fields_allow(fields, LIST("function", "order_by", "limit", "as"));
    fields_require(fields, "order_by", "[{\"column\": \"amount\", \"descending\": true}]");
    fields_require(fields, "limit", "3");
    top->function = fields_choice(fields, "function", rank_names);
    top->limit = fields_integer(fields, "limit", 1, INT32_MAX, 1);
    top->as = fields_get(fields, "as") ? fields_text(fields, "as") : rank_names[top->function];
    top->order_count = fields_list_size(fields, "order_by");
    top->order_by = arena_array(fields.arena, SortColumn, top->order_count);
    for (size_t i = 0; i < top->order_count; i++) {
        Fields item = fields_item(fields, "order_by", i);
        fields_allow(item, LIST("column", "descending"));
        fields_require(item, "column", "\"amount\"");
        top->order_by[i] = (SortColumn){fields_text(item, "column"), fields_flag(item, "descending")};
    }
}

static void read_window(Fields top, Spec *spec)
{
    if (!fields_get(top, "top") == !fields_get(top, "aggregates"))
        fields_fail(top, "operation",
                    "is window, which takes either \"top\" (the first rows of each key) or \"aggregates\" (over whole "
                    "partitions); a window with a frame, lag or lead needs a key's rows in one task");
    else if (fields_get(top, "top"))
        read_top(fields_object(top, "top"), &spec->top);
    else
        read_aggregates(top, spec);
}

static void read_strategy(Fields top, Spec *spec)
{
    const char *text = fields_text(top, "strategy");
    g_autofree char *name = g_ascii_strdown(text ? text : "auto", -1);
    if (!strategy_parse(name, &spec->strategy))
        fields_fail(top, "strategy",
                    "cannot be \"%.80s\"; it is one of: auto, none, handle_nulls, distinct_keys, isolate_broadcast, "
                    "salt, salt_2d, two_stage_aggregate, rewrite_window, manual",
                    name);
}

Spec *spec_from_json(const json_t *json, GError **error)
{
    Arena *arena = arena_new();
    g_autoptr(Spec) spec = arena_array(arena, Spec, 1);
    spec->arena = arena;
    GError *mistake = NULL;
    Fields top = {json, "", arena, &mistake};

    spec->operation = fields_choice(top, "operation", operation_names);
#define COMMON "finding", "operation", "strategy", "partitions", "target_rows", "keys", "left"
    const char *const *allowed[] = {
        [OPERATION_JOIN] = LIST(COMMON, "right", "join_type", "condition", "needs_on", "manual"),
        [OPERATION_AGGREGATE] = LIST(COMMON, "aggregates"),
        [OPERATION_WINDOW] = LIST(COMMON, "aggregates", "top"),
    };
    fields_allow(top, allowed[spec->operation]);
    spec->finding = fields_text(top, "finding");
    read_strategy(top, spec);
    spec->partitions = fields_integer(top, "partitions", 1, SPEC_MAX_PARTITIONS, DEFAULT_PARTITIONS);
    spec->target_rows = fields_integer(top, "target_rows", 1, MAX_ROWS, 0);
    if (spec->operation == OPERATION_JOIN)
        read_join(top, spec);
    else if (spec->operation == OPERATION_AGGREGATE)
        read_aggregates(top, spec);
    else
        read_window(top, spec);
    read_keys(top, spec);
    read_sides(top, spec);
    if (!mistake)
        return g_steal_pointer(&spec);
    g_propagate_prefixed_error(error, mistake, "in the spec, ");
    return NULL;
}
