/* The scanner against jansson, on generated task events and on mutations of them, with each instruction set. */
#include "base/json.h"
#include "parsers/log/event.h"
#include "tests/support/test.h"

enum { ROUNDS = 1500, MUTATIONS_EACH = 8 };

static json_t *random_text(GRand *random)
{
    static const char *const pieces[] = {"\\", "\"", "{", "}", "[",    "]",   ",",
                                         ":",  "\n", "é", "😀", "\\\\", "abc", "\"Index\":7"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (int count = g_rand_int_range(random, 0, 40); count > 0; count--)
        g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
    return json_string(text->str);
}

static json_t *random_number(GRand *random)
{
    return json_integer(((int64_t)g_rand_int(random) << 27 ^ g_rand_int(random)) >> g_rand_int_range(random, 0, 59));
}

static json_t *random_value(GRand *random, int depth)
{
    int kind = g_rand_int_range(random, 0, depth > 0 ? 7 : 5);
    if (kind < 5)
        return kind == 0   ? random_text(random)
               : kind == 1 ? random_number(random)
               : kind == 2 ? json_real(-1.5e-7)
               : kind == 3 ? json_null()
                           : json_false();
    json_t *container = kind == 5 ? json_array() : json_object();
    for (int count = g_rand_int_range(random, 0, 4); count > 0; count--)
        if (kind == 5)
            json_array_append_new(container, random_value(random, depth - 1));
        else
            json_object_set_new(container,
                                count == 1   ? "Index"
                                : count == 2 ? "Event"
                                             : "Task Info",
                                random_value(random, depth - 1));
    return container;
}

/* Takes `object` over and returns it with unknown members added, perhaps in another order. */
static json_t *disguise(GRand *random, json_t *object)
{
    json_object_set_new(object, "Unknown", random_value(random, 3));
    json_t *result = json_object();
    bool reorders = g_rand_boolean(random);
    while (json_object_size(object)) {
        void *member = json_object_iter(object);
        for (int skip = reorders ? g_rand_int_range(random, 0, json_object_size(object)) : 0; skip > 0; skip--)
            member = json_object_iter_next(object, member);
        json_object_set(result, json_object_iter_key(member), json_object_iter_value(member));
        json_object_del(object, json_object_iter_key(member));
    }
    json_decref(object);
    return result;
}

static json_t *random_accumulables(GRand *random)
{
    static const char *const names[] = {"records read", "local bytes read", "number of output rows",
                                        "internal.metrics.x", "duration"};
    json_t *list = json_array();
    for (int count = g_rand_int_range(random, 0, 6); count > 0; count--) {
        json_t *update = g_rand_boolean(random) ? json_sprintf("%u", g_rand_int(random)) : random_number(random);
        json_array_append_new(list,
                              disguise(random, json_pack("{s:o, s:s, s:o, s:o}", "ID", random_number(random), "Name",
                                                         names[g_rand_int_range(random, 0, G_N_ELEMENTS(names))],
                                                         "Update", update, "Value", random_text(random))));
    }
    return list;
}

static char *random_line(GRand *random)
{
    json_t *info =
        json_pack("{s:o, s:o, s:o, s:o}", "Index", random_number(random), "Launch Time", random_number(random), "Host",
                  random_text(random), "Accumulables", random_accumulables(random));
    json_t *read =
        json_pack("{s:o, s:o}", "Remote Bytes Read", random_number(random), "Local Bytes Read", random_number(random));
    json_t *metrics = json_pack("{s:o, s:o}", "Executor Run Time", random_number(random), "Shuffle Read Metrics",
                                disguise(random, read));
    g_autoptr(json_t) event =
        disguise(random, json_pack("{s:s, s:o, s:{s:s}, s:o, s:o}", "Event", "SparkListenerTaskEnd", "Stage ID",
                                   random_number(random), "Task End Reason", "Reason", "Success", "Task Info",
                                   disguise(random, info), "Task Metrics", disguise(random, metrics)));
    return json_dumps(event,
                      (g_rand_boolean(random) ? JSON_COMPACT : 0) | (g_rand_boolean(random) ? JSON_ENSURE_ASCII : 0));
}

static void scan(EventBatch *batch, GString *line)
{
    size_t length = line->len;
    g_string_append_c(line, '\n');
    g_string_set_size(line, length + 1 + JSON_PADDING);
    memset(line->str + length + 1, '"', JSON_PADDING);
    event_batch_scan(batch, line->str, length + 1, 100);
}

static int64_t number_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_integer(value))
        return CLAMP(json_integer_value(value), 0, QUANTITY_MAX);
    return quantity_round(json_is_string(value) ? g_ascii_strtod(json_string_value(value), NULL)
                                                : json_number_value(value));
}

static void check_fields(const Event *event, const json_t *expected)
{
    const json_t *info = json_object_get(expected, "Task Info"), *metrics = json_object_get(expected, "Task Metrics");
    const json_t *read = json_object_get(metrics, "Shuffle Read Metrics");
    ck_assert_int_eq(event->stage_id, number_at(expected, "Stage ID"));
    ck_assert_int_eq(event->task.index, number_at(info, "Index"));
    ck_assert_int_eq(event->task.launch_ms, number_at(info, "Launch Time"));
    ck_assert_int_eq(event->task.metrics[METRIC_RUN_TIME], number_at(metrics, "Executor Run Time"));
    ck_assert_int_eq(event->task.metrics[METRIC_SHUFFLE_BYTES],
                     quantity_add(number_at(read, "Remote Bytes Read"), number_at(read, "Local Bytes Read")));
    g_autofree char *host = json_unescape(event->task.host, SIZE_MAX);
    ck_assert_pstr_eq(host, json_string_value(json_object_get(info, "Host")));
}

static void check_updates(const EventBatch *batch, const json_t *expected)
{
    size_t position, wanted = 0;
    const json_t *item;
    json_array_foreach(json_object_get(json_object_get(expected, "Task Info"), "Accumulables"), position, item)
    {
        const char *name = json_string_value(json_object_get(item, "Name"));
        if (!strchr(name, ' '))
            continue;
        ck_assert_uint_lt(wanted, batch->update_count);
        ck_assert_int_eq(batch->updates[wanted].id, number_at(item, "ID"));
        ck_assert_int_eq(batch->updates[wanted++].value, number_at(item, "Update"));
    }
    ck_assert_uint_eq(batch->update_count, wanted);
}

static void open_batch(EventBatch *batch, JsonInstructions instructions)
{
    event_batch_init(batch);
    batch->index.instructions = MIN(batch->index.instructions, instructions);
}

TEST_LOOP(generated_events_read_as_jansson_reads_them, JSON_AVX512 + 1)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    EventBatch batch;
    open_batch(&batch, _i);
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *text = random_line(random);
        g_autoptr(json_t) expected = json_loads(text, 0, NULL);
        g_autoptr(GString) line = g_string_new(text);
        scan(&batch, line);
        ck_assert_msg(batch.event_count == 1 && batch.events[0].kind == EVENT_TASK_END, "%s", text);
        check_fields(batch.events, expected);
        check_updates(&batch, expected);
    }
    event_batch_clear(&batch);
}

TEST_LOOP(a_mutated_line_is_refused_or_read_as_jansson_reads_it, JSON_AVX512 + 1)
{
    static const char bytes[] = "\"\\{}[],: 019-.ex";
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    EventBatch batch;
    open_batch(&batch, _i);
    int compared = 0;
    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *text = random_line(random);
        for (int mutation = 0; mutation < MUTATIONS_EACH; mutation++) {
            g_autoptr(GString) line = g_string_new(text);
            int at = g_rand_int_range(random, 0, line->len);
            g_string_erase(line, at, g_rand_boolean(random));
            g_string_insert_len(line, at, bytes + g_rand_int_range(random, 0, sizeof bytes - 1),
                                g_rand_boolean(random));
            g_autoptr(json_t) expected = json_loads(line->str, JSON_REJECT_DUPLICATES, NULL);
            scan(&batch, line);
            if (expected && batch.event_count && batch.events[0].kind == EVENT_TASK_END) {
                check_fields(batch.events, expected);
                compared++;
            }
        }
    }
    ck_assert_int_gt(compared, ROUNDS);
    event_batch_clear(&batch);
}

TEST_LOOP(no_beginning_of_a_line_passes_for_the_whole, JSON_AVX512 + 1)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    EventBatch batch;
    open_batch(&batch, _i);
    for (int round = 0; round < 20; round++) {
        g_autofree char *text = random_line(random);
        for (size_t length = 1; length < strlen(text); length++) {
            g_autoptr(GString) line = g_string_new_len(text, length);
            scan(&batch, line);
            ck_assert_msg(batch.bad_lines == 1 && batch.update_count == 0, "%.*s", (int)length, text);
        }
    }
    event_batch_clear(&batch);
}

TEST(a_wanted_number_that_is_not_one_spoils_the_line)
{
    static const char *const values[] = {"12x", "1 2", "\"twelve\"", "[12]", "true", "1.", "-", ""};
    EventBatch batch;
    event_batch_init(&batch);
    for (size_t i = 0; i <= G_N_ELEMENTS(values); i++) {
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "{\"Event\":\"SparkListenerTaskStart\",\"Stage ID\":1,\"Task Info\":{\"Index\":%s}}",
                        i < G_N_ELEMENTS(values) ? values[i] : "1.2e1");
        scan(&batch, line);
        ck_assert_uint_eq(batch.bad_lines, i < G_N_ELEMENTS(values));
    }
    ck_assert_int_eq(batch.events[0].task.index, 12);
    event_batch_clear(&batch);
}
