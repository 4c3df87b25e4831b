#include "api/render/plan.h"

#include "base/units.h"
#include "service/plans/planner/salts.h"

enum { TEXT_HOT_KEYS = 20 };

json_t *render_load_json(const Load *load)
{
    return json_pack("{sI sI sI}", "max_partition_rows", (json_int_t)load->max_partition_rows, "mean_partition_rows",
                     (json_int_t)load->mean_partition_rows, "max_partition_output_rows",
                     (json_int_t)load->max_partition_output_rows);
}

static json_t *charted_load_json(const Load *load, const Profile *profile)
{
    json_t *json = render_load_json(load);
    json_object_set_new(json, "partition_rows", profile_to_json(profile));
    return json;
}

/* Of the side that is spread, or of the hotter one. */
static int64_t hot_rows(const Plan *plan, const HotKey *hot)
{
    Side side = plan->layout.side;
    return side <= SIDE_RIGHT ? hot->rows[side] : MAX(hot->rows[SIDE_LEFT], hot->rows[SIDE_RIGHT]);
}

static json_t *hot_keys_json(const Plan *plan)
{
    json_t *list = json_array();
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++) {
        json_t *item = json_pack("{so sI si}", "key", key_to_json(spec_keys(plan->spec), hot->key), "rows",
                                 (json_int_t)hot_rows(plan, hot), "pieces", hot_key_cells(hot));
        if (plan->layout.side == SIDE_BOTH)
            json_object_update_new(item, json_pack("{sI sI si si}", "left_rows", (json_int_t)hot->rows[SIDE_LEFT],
                                                   "right_rows", (json_int_t)hot->rows[SIDE_RIGHT], "left_pieces",
                                                   hot->pieces[SIDE_LEFT], "right_pieces", hot->pieces[SIDE_RIGHT]));
        json_array_append_new(list, item);
    }
    return list;
}

static json_t *alternatives_json(const Plan *plan)
{
    json_t *list = json_array();
    for (const Alternative *item = plan->alternatives; item < plan->alternatives + plan->alternative_count; item++) {
        json_t *json =
            json_pack("{ss ss*}", "strategy", strategy_name(item->strategy), "unavailable", item->unavailable);
        if (!item->unavailable)
            json_object_update_new(json, json_pack("{so sI sI}", "predicted", render_load_json(&item->load),
                                                   "extra_rows", (json_int_t)item->load.extra_rows, "broadcast_rows",
                                                   (json_int_t)item->load.broadcast_rows));
        json_array_append_new(list, json);
    }
    return list;
}

static json_t *keys_json(const Spec *spec)
{
    json_t *keys = columns_to_json(spec_keys(spec));
    for (size_t i = 0; i < spec_keys(spec).count; i++)
        json_object_set_new(json_array_get(keys, i), "type_inferred",
                            json_boolean(spec->key_source[i] != KEY_TYPE_STATED));
    return keys;
}

json_t *render_plan_json(const Plan *plan)
{
    const Spec *spec = plan->spec;
    json_t *json = json_pack("{ss? sI ss ss* ss ss* ss* si so}", "name", plan->name, "version",
                             (json_int_t)plan->version, "strategy", strategy_name(plan->layout.strategy), "side",
                             side_name(plan->layout.side), "operation", operation_names[spec->operation], "join_type",
                             spec->operation == OPERATION_JOIN ? join_type_name(spec->join_type) : NULL, "why",
                             plan->why, "partitions", spec->partitions, "keys", keys_json(spec));
    json_object_update_new(json, json_pack("{sI sI so so sb ss*}", "extra_rows", (json_int_t)plan->predicted.extra_rows,
                                           "broadcast_rows", (json_int_t)plan->predicted.broadcast_rows, "assumptions",
                                           names_to_json(plan->assumptions), "warnings", names_to_json(plan->warnings),
                                           "needs_redeploy", plan->needs_redeploy, "better_strategy",
                                           plan->needs_redeploy ? strategy_name(plan->better_strategy) : NULL));
    json_object_update_new(json, json_pack("{so so so so}", "predicted",
                                           charted_load_json(&plan->predicted, &plan->predicted_profile), "unsalted",
                                           charted_load_json(&plan->unsalted, &plan->unsalted_profile), "alternatives",
                                           alternatives_json(plan), "hot_keys", hot_keys_json(plan)));
    return json;
}

/* Names and keys are users' text, and a terminal obeys control characters. */
static void append_line(GString *out, const char *indent, const char *text)
{
    g_string_append(out, indent);
    for (const char *c = text; *c; c = g_utf8_next_char(c))
        g_string_append_unichar(out, g_unichar_iscntrl(g_utf8_get_char(c)) ? '?' : g_utf8_get_char(c));
    g_string_append_c(out, '\n');
}

static void append_hot_keys(GString *out, const Plan *plan)
{
    if (plan->table.count)
        g_string_append_printf(out, "\n%17s  %9s  %s\n", "Rows", "Pieces", "Hot key");
    for (size_t i = 0; i < MIN(plan->table.count, TEXT_HOT_KEYS); i++) {
        const HotKey *hot = &plan->table.items[i];
        g_autofree char *key = key_describe(spec_keys(plan->spec), hot->key);
        g_autofree char *pieces = plan->layout.side == SIDE_BOTH
                                      ? g_strdup_printf("%d x %d", hot->pieces[SIDE_LEFT], hot->pieces[SIDE_RIGHT])
                                      : g_strdup(hot->salts ? count_text(hot_key_cells(hot)) : "-");
        g_string_append_printf(out, "%17s  %9s", count_text(hot_rows(plan, hot)), pieces);
        append_line(out, "  ", key);
    }
    if (plan->table.count > TEXT_HOT_KEYS)
        g_string_append_printf(out, "%30sand %s more\n", "", count_text(plan->table.count - TEXT_HOT_KEYS));
}

static void append_alternatives(GString *out, const Plan *plan)
{
    g_string_append_printf(out, "\n  %-19s %17s %15s %17s %15s\n", "Strategy", "Fullest partition", "Mean",
                           "Largest output", "Copied rows");
    for (const Alternative *item = plan->alternatives; item < plan->alternatives + plan->alternative_count; item++) {
        bool chosen = item->strategy == plan->layout.strategy;
        const Load *load = chosen ? &plan->predicted : &item->load;
        g_string_append_printf(out, "%c %-19s", chosen ? '*' : ' ', strategy_name(item->strategy));
        if (item->unavailable && !chosen)
            append_line(out, " no: ", item->unavailable);
        else
            g_string_append_printf(out, " %17s %15s %17s %15s\n", count_text(load->max_partition_rows),
                                   count_text(load->mean_partition_rows), count_text(load->max_partition_output_rows),
                                   count_text(MAX(load->extra_rows, load->broadcast_rows)));
    }
}

static void append_notes(GString *out, const char *heading, Names notes)
{
    if (notes.count)
        g_string_append_printf(out, "\n%s\n", heading);
    for (size_t i = 0; i < notes.count; i++)
        append_line(out, "- ", notes.items[i]);
}

char *render_plan_text(const Plan *plan)
{
    GString *out = g_string_new(NULL);
    if (plan->name) {
        g_autofree char *title = g_strdup_printf("%s, version %s", plan->name, count_text(plan->version));
        append_line(out, "Plan ", title);
    }
    g_string_append_printf(out, "Strategy: %s, at %s partitions\n%s\n", strategy_name(plan->layout.strategy),
                           count_text(plan->spec->partitions), plan->why);
    g_string_append_printf(out, "The fullest partition reads %s rows, against %s unchanged; %s rows are copied.\n",
                           count_text(plan->predicted.max_partition_rows),
                           count_text(plan->unsalted.max_partition_rows),
                           count_text(MAX(plan->predicted.extra_rows, plan->predicted.broadcast_rows)));
    append_hot_keys(out, plan);
    append_alternatives(out, plan);
    append_notes(out, "Warnings", plan->warnings);
    append_notes(out, "Assumptions", plan->assumptions);
    return g_string_free(out, false);
}

json_t *render_salts_json(const Plan *plan)
{
    return salts_to_json(plan);
}

/* Always quoted, so that the empty string differs from NULL. A spreadsheet would run text that starts like a formula:
 * it gets an apostrophe, as does text that starts with one, so that a program can undo it. */
static void append_csv_text(GString *out, const char *text, size_t length)
{
    g_string_append(out, length && *text && strchr("=+-@\t\r'", *text) ? ",\"'" : ",\"");
    for (size_t i = 0; i < length; i++)
        if (text[i] == '"')
            g_string_append(out, "\"\"");
        else if (text[i])
            g_string_append_c(out, text[i]);
        else
            g_string_append(out, "\\0");
    g_string_append_c(out, '"');
}

static GString *csv_row_start(const Plan *plan, const HotKey *hot)
{
    GString *row = g_string_new(NULL);
    g_string_printf(row, "%" G_GINT64_FORMAT ",%s,%d", plan->version, strategy_name(plan->layout.strategy),
                    plan->spec->partitions);
    Columns keys = spec_keys(plan->spec);
    for (size_t i = 0; i < keys.count; i++) {
        Type type = keys.items[i].type;
        g_autoptr(GString) text = g_string_new(NULL);
        if (!hot->key[i].is_null)
            value_append_text(text, type, hot->key[i]);
        if (!hot->key[i].is_null && (type.kind == TYPE_STRING || type.kind == TYPE_BINARY))
            append_csv_text(row, text->str, text->len);
        else
            g_string_append_printf(row, ",%s", text->str);
    }
    return row;
}

char *render_salts_csv(const Plan *plan)
{
    GString *out = g_string_new("version,strategy,partitions");
    Columns keys = spec_keys(plan->spec);
    for (size_t i = 0; i < keys.count; i++)
        append_csv_text(out, keys.items[i].name, strlen(keys.items[i].name));
    g_string_append(out, ",left_piece,right_piece,salt\n");
    for (const HotKey *hot = plan->table.items; hot < plan->table.items + plan->table.count; hot++) {
        g_autoptr(GString) start = csv_row_start(plan, hot);
        for (int32_t i = 0; i < hot_key_cells(hot); i++) {
            int32_t columns = hot->pieces[SIDE_RIGHT];
            if (hot->salts)
                g_string_append_printf(out, "%s,%d,%d,%d\n", start->str, i / columns, i % columns, hot->salts[i]);
            else
                g_string_append_printf(out, "%s,,,\n", start->str);
        }
    }
    return g_string_free(out, false);
}
