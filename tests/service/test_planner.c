#include "service/plans/planner/planner.h"

#include "model/spark_hash.h"
#include "service/plans/planner/salt_value.h"
#include "tests/support/test.h"

#define KEYS "'keys': [{'name': 'k', 'type': 'bigint'}]"
#define NULL_KEY INT64_MIN
#define COUNTS(total, ...) \
    counts_of(total, (const int64_t[][2]){__VA_ARGS__}, sizeof((const int64_t[][2]){__VA_ARGS__}) / sizeof(int64_t[2]))

static Counts *counts_of(int64_t total, const int64_t (*keys_and_rows)[2], size_t count)
{
    Counts *counts = counts_new();
    counts->keys = columns_copy((Columns){&(Column){"k", {TYPE_BIGINT}}, 1}, counts->arena);
    counts->types_stated = counts->rows_stated = true;
    counts->rows = counts->tail_rows = total;
    counts->head = arena_array(counts->arena, KeyCount, count);
    counts->head_count = count;
    for (size_t i = 0; i < count; i++) {
        Value key = keys_and_rows[i][0] == NULL_KEY ? NULL_VALUE : (Value){.integer = keys_and_rows[i][0]};
        counts->head[i] = (KeyCount){key_copy(counts->keys, &key, counts->arena), keys_and_rows[i][1]};
        counts->tail_rows -= keys_and_rows[i][1];
        counts->null_rows += key.is_null ? keys_and_rows[i][1] : 0;
    }
    counts_sort_head(counts);
    return counts;
}

/* Apostrophes stand for quotes. */
static Spec *spec_of(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    g_autoptr(json_t) json = json_loads(quoted, 0, NULL);
    ck_assert_ptr_nonnull(json);
    g_autoptr(GError) error = NULL;
    Spec *spec = planner_parse_spec(json, &error);
    assert_no_error(error);
    return spec;
}

static Plan *plan_of(const char *spec_text, const Counts *left, const Counts *right)
{
    g_autoptr(Spec) spec = spec_of(spec_text);
    g_autoptr(GError) error = NULL;
    Plan *plan = planner_plan(spec, left, right, &error);
    assert_no_error(error);
    return plan;
}

static Plan *refreshed(const char *spec_text, const Plan *deployed, const Counts *left, const Counts *right,
                       Refresh *refresh)
{
    g_autoptr(Spec) spec = spec_of(spec_text);
    g_autoptr(GError) error = NULL;
    Plan *plan = planner_refresh(spec, deployed, left, right, refresh, &error);
    assert_no_error(error);
    return plan;
}

static bool mentions(Names notes, const char *part)
{
    for (size_t i = 0; i < notes.count; i++)
        if (strstr(notes.items[i], part))
            return true;
    return false;
}

static void assert_salts_are_distinct(const HotKey *hot)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int32_t i = 0; i < hot_key_cells(hot); i++)
        if (hot->salts[i] == COLD_SALT || !g_hash_table_add(seen, GINT_TO_POINTER(hot->salts[i])))
            ck_abort_msg("salt %d is the cold one, or repeats", hot->salts[i]);
}

TEST(a_solved_salt_lands_in_its_partition)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 2000; i++) {
        int32_t hash = (int32_t)g_rand_int(random), partitions = g_rand_int_range(random, 1, i % 2 ? 9 : 1000000);
        int32_t wanted = g_rand_int_range(random, 0, partitions), tried = 0;
        int32_t first = salt_for_partition(hash, wanted, partitions, &tried);
        int32_t second = salt_for_partition(hash, wanted, partitions, &tried);
        ck_assert(first > 0 && second > 0 && first != second &&
                  spark_pmod(spark_hash_int(first, hash), partitions) == wanted &&
                  spark_pmod(spark_hash_int(second, hash), partitions) == wanted);
    }
}

TEST(target_rows_fixes_the_pieces_and_no_two_share_a_partition)
{
    g_autoptr(Counts) left = COUNTS(4100000000, {17, 1900000000}, {4, 610000000}, {92, 240000000}, {5, 20000});
    g_autoptr(Plan) plan =
        plan_of("{'partitions': 200, 'target_rows': 25e6, " KEYS ", 'right': {'rows': 2000000}}", left, NULL);
    ck_assert_int_eq(plan->layout.strategy, STRATEGY_SALT);
    ck_assert_int_eq(plan->table.count, 3);
    ck_assert_int_eq(plan->predicted.extra_rows, 108);
    ck_assert_int_eq(plan->predicted.mean_partition_rows, 20510000);
    bool taken[200] = {0};
    for (size_t i = 0; i < 3; i++) {
        const HotKey *hot = &plan->table.items[i];
        ck_assert_int_eq(hot_key_cells(hot), ((int[]){76, 25, 10})[i]);
        for (int32_t j = 0; j < hot_key_cells(hot); j++) {
            int32_t hash = spark_hash_int(hot->salts[j], spark_hash_long(hot->key->integer, SPARK_HASH_SEED));
            ck_assert(!taken[spark_pmod(hash, 200)]);
            taken[spark_pmod(hash, 200)] = true;
        }
    }
    ck_assert_int_eq(plan->warnings.count, 0);
}

TEST(keys_under_the_target_are_moved_apart_if_they_collide)
{
    g_autoptr(Counts) left = COUNTS(2000000, {17, 920000}, {4, 300000}, {92, 120000});
    g_autoptr(Plan) plan =
        plan_of("{'strategy': 'salt', 'partitions': 64, 'target_rows': 300000, " KEYS "}", left, NULL);
    ck_assert_int_lt(plan->predicted.max_partition_rows, 315000);
    ck_assert_int_eq(plan->predicted.extra_rows, 3);
}

TEST(too_few_partitions_are_named)
{
    g_autoptr(Counts) left = COUNTS(1000000, {1, 900000});
    g_autoptr(Plan) plan = plan_of("{'partitions': 8, 'target_rows': 10000, " KEYS "}", left, NULL);
    ck_assert(mentions(plan->warnings, "90 pieces must share 8 partitions"));
    assert_salts_are_distinct(&plan->table.items[0]);
}

TEST_LOOP(salting_evens_out_any_head, 40)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(_i);
    int64_t head[300][2], rows = g_rand_int_range(random, 10000000, 2000000000), total = rows * (_i % 3);
    size_t count = g_rand_int_range(random, 1, G_N_ELEMENTS(head));
    for (size_t i = 0; i < count; i++) {
        head[i][0] = (int64_t)i;
        total += head[i][1] = rows;
        rows = (int64_t)(rows * g_rand_double_range(random, _i % 2 ? 0.3 : 0.95, 1)) + 1;
    }
    g_autoptr(Counts) left = counts_of(total, head, count);
    g_autofree char *spec =
        g_strdup_printf("{'strategy': 'salt', 'partitions': %d, " KEYS "}", g_rand_int_range(random, 2, 2000));
    g_autoptr(Plan) plan = plan_of(spec, left, NULL);
    ck_assert_double_le(plan->predicted.max_partition_rows, 1.06 * plan->predicted.mean_partition_rows);
    ck_assert_int_le(plan->predicted.extra_rows, 4 * plan->spec->partitions + 50);
    for (size_t i = 0; i < plan->table.count; i++)
        assert_salts_are_distinct(&plan->table.items[i]);
}

TEST(a_grid_spreads_the_output_with_few_copies)
{
    g_autoptr(Counts) left = COUNTS(1000000, {1, 400000}), right = COUNTS(1000000, {1, 100000});
    g_autoptr(Plan) plan = plan_of("{'partitions': 64, " KEYS "}", left, right);
    ck_assert_int_eq(plan->layout.strategy, STRATEGY_SALT_2D);
    ck_assert_int_eq(plan->table.items[0].pieces[SIDE_LEFT], 16);
    ck_assert_int_eq(plan->table.items[0].pieces[SIDE_RIGHT], 4);
    ck_assert_int_eq(plan->predicted.extra_rows, 3 * 400000 + 15 * 100000);
    ck_assert_double_le(plan->predicted.max_partition_output_rows, 1.01 * 400000 * 100000 / 64);
}

TEST_LOOP(auto_takes_the_simplest_cure, 12)
{
    static const struct {
        const char *fields;
        int64_t left[2], right[2]; /* a key and its rows, of a million */
        Strategy strategy;
        Side side;
    } cases[] = {
        {"'join_type': 'inner'", {1, 100}, {1, 1}, STRATEGY_NONE, SIDE_NONE},
        {"'join_type': 'inner'", {NULL_KEY, 500000}, {1, 1}, STRATEGY_NONE, SIDE_NONE},
        {"'join_type': 'left'", {NULL_KEY, 500000}, {1, 1}, STRATEGY_HANDLE_NULLS, SIDE_NONE},
        {"'join_type': 'inner'", {1, 500000}, {1, 1}, STRATEGY_SALT, SIDE_LEFT},
        {"'join_type': 'left'", {1, 1}, {1, 500000}, STRATEGY_SALT, SIDE_RIGHT},
        {"'join_type': 'full'", {1, 500000}, {2, 500000}, STRATEGY_SALT_2D, SIDE_BOTH},
        {"'join_type': 'semi'", {1, 1}, {1, 500000}, STRATEGY_DISTINCT_KEYS, SIDE_NONE},
        {"'join_type': 'anti'", {1, 500000}, {1, 500000}, STRATEGY_SALT, SIDE_LEFT},
        {"'join_type': 'anti', 'condition': 'a < b'", {1, 1}, {1, 500000}, STRATEGY_SALT, SIDE_RIGHT},
        {"'left': {'row_id': ['k']}", {1, 500000}, {1, 1}, STRATEGY_ISOLATE_BROADCAST, SIDE_LEFT},
        {"'operation': 'aggregate', 'aggregates': [{'function': 'count'}]", {1, 500000}, {0}, STRATEGY_NONE, SIDE_NONE},
        {"'operation': 'window', 'aggregates': [{'function': 'count'}]",
         {1, 500000},
         {0},
         STRATEGY_REWRITE_WINDOW,
         SIDE_NONE},
    };
    g_autoptr(Counts) left = counts_of(1000000, &cases[_i].left, 1), right = counts_of(1000000, &cases[_i].right, 1);
    g_autofree char *spec = g_strdup_printf("{%s, " KEYS "}", cases[_i].fields);
    g_autoptr(Plan) plan = plan_of(spec, left, cases[_i].right[1] ? right : NULL);
    ck_assert_str_eq(strategy_name(plan->layout.strategy), strategy_name(cases[_i].strategy));
    ck_assert_int_eq(plan->layout.side, cases[_i].side);
}

TEST(isolation_wins_when_it_skips_nearly_all_of_the_shuffle)
{
    g_autoptr(Counts) left = COUNTS(1000000, {1, 960000}), right = COUNTS(1000, {1, 1});
    g_autoptr(Plan) plan = plan_of("{" KEYS "}", left, right);
    ck_assert_int_eq(plan->layout.strategy, STRATEGY_ISOLATE_BROADCAST);
    ck_assert_int_eq(plan->predicted.broadcast_rows, 1);
}

TEST(a_refresh_changes_salts_only_when_that_pays)
{
    const char *spec = "{'partitions': 64, " KEYS "}";
    g_autoptr(Counts) monday = COUNTS(6000000, {17, 3000000}), tuesday = COUNTS(6100000, {17, 3060000});
    g_autoptr(Counts) friday = COUNTS(6000000, {8, 2000000});
    g_autoptr(Plan) first = plan_of(spec, monday, NULL);
    Refresh refresh;

    g_autoptr(Plan) kept = refreshed(spec, first, tuesday, NULL, &refresh);
    ck_assert(!refresh.changed && kept->version == 1 && !kept->needs_redeploy);
    ck_assert_int_eq(kept->table.items[0].rows[SIDE_LEFT], 3060000);
    ck_assert_mem_eq(kept->table.items[0].salts, first->table.items[0].salts,
                     hot_key_cells(&first->table.items[0]) * sizeof(int32_t));

    g_autoptr(Plan) renewed = refreshed(spec, kept, friday, NULL, &refresh);
    ck_assert(refresh.changed && renewed->version == 2 && !renewed->needs_redeploy);
    ck_assert_int_gt(refresh.stale.max_partition_rows, 2000000);
    ck_assert_int_lt(renewed->predicted.max_partition_rows, 100000);
    ck_assert(renewed->table.count == 1 && renewed->table.items[0].key->integer == 8);
}

TEST(a_refresh_keeps_the_strategy_and_says_when_another_is_better)
{
    const char *spec = "{'join_type': 'left', " KEYS "}";
    g_autoptr(Counts) nulls = COUNTS(1000000, {NULL_KEY, 500000}), hot = COUNTS(1000000, {7, 500000});
    g_autoptr(Plan) first = plan_of(spec, nulls, NULL);
    Refresh refresh;
    g_autoptr(Plan) second = refreshed(spec, first, hot, NULL, &refresh);
    ck_assert_int_eq(second->layout.strategy, STRATEGY_HANDLE_NULLS);
    ck_assert(second->needs_redeploy && second->better_strategy == STRATEGY_SALT && !refresh.changed);
}

TEST(a_strategy_chosen_against_the_figures_is_no_news_on_refresh)
{
    const char *spec = "{'strategy': 'none', " KEYS "}";
    g_autoptr(Counts) hot = COUNTS(1000000, {7, 500000});
    g_autoptr(Plan) first = plan_of(spec, hot, NULL);
    Refresh refresh;
    g_autoptr(Plan) second = refreshed(spec, first, hot, NULL, &refresh);
    ck_assert(!first->needs_redeploy && !second->needs_redeploy && second->overruled);
}

TEST(a_plan_made_before_any_counts_learns_its_key_type)
{
    const char *spec = "{'strategy': 'salt', 'keys': ['k']}";
    g_autoptr(Counts) hot = COUNTS(1000000, {7, 500000});
    g_autoptr(Plan) first = plan_of(spec, NULL, NULL);
    Refresh refresh;
    g_autoptr(Plan) second = refreshed(spec, first, hot, NULL, &refresh);
    ck_assert(refresh.changed && second->needs_redeploy && mentions(second->warnings, "now give k as bigint"));
    g_autofree char *before = plan_signature(first), *after = plan_signature(second);
    ck_assert_str_eq(before, after);
}

TEST_LOOP(storage_loses_nothing, 4)
{
    static const char *const specs[] = {
        "{'join_type': 'full', 'strategy': 'salt_2d', 'partitions': 9, 'condition': 'left.a < b', 'keys': [{'name': "
        "'k', 'type': 'decimal(30,2)', 'null_safe': true}], 'left': {'table': 't', 'row_id': 'id', 'hot_keys': 'h'}}",
        "{'strategy': 'manual', 'manual': {'salts': 8, 'column': 'i', 'function': 'xxhash64'}, 'keys': ['k']}",
        "{'operation': 'window', 'top': {'order_by': [{'column': 'a', 'descending': true}], 'limit': 2}, 'keys': "
        "['k']}",
        "{'operation': 'window', 'aggregates': [{'function': 'max', 'column': 'a'}], 'keys': ['k']}",
    };
    g_autoptr(Counts) left = COUNTS(1000, {7, 500}, {NULL_KEY, 300});
    g_autoptr(Plan) plan = plan_of(specs[_i], left, NULL);
    plan_set_name(plan, "nightly");
    g_autoptr(json_t) stored = plan_to_stored_json(plan);
    g_autoptr(Plan) again = plan_from_stored_json(stored, NULL);
    g_autoptr(json_t) stored_again = plan_to_stored_json(again);
    ck_assert(json_equal(stored, stored_again));
    ck_assert_int_eq(again->rewrite->step_count, plan->rewrite->step_count);
    ck_assert_int_eq(again->table.count, _i == 1 ? 0 : 2);

    json_object_del(stored, "predicted");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(plan_from_stored_json(stored, &error));
    assert_contains(error->message, "damaged");
}

static Counts *text_counts(const char *const keys[3], const int64_t rows[3])
{
    Counts *counts = COUNTS(1000, {0, rows[0]}, {1, rows[1]}, {2, rows[2]});
    counts->keys.items[0].type = (Type){TYPE_STRING};
    for (size_t i = 0; i < 3; i++) {
        Value key = {.bytes = keys[i], .length = strlen(keys[i])};
        counts->head[i] = (KeyCount){key_copy(counts->keys, &key, counts->arena), rows[i]};
    }
    return counts;
}

TEST(a_join_lists_text_once_whatever_its_trailing_spaces)
{
    static const char join[] = "{'strategy': 'salt', 'partitions': 8, 'target_rows': 100, 'keys': ['k']}";
    g_autoptr(Counts) left = text_counts((const char *[]){"ab ", "ab\t", "ab"}, (int64_t[]){400, 300, 200});
    g_autoptr(Counts) right = text_counts((const char *[]){"ab   ", " ab", "ab"}, (int64_t[]){5, 3, 2});
    g_autoptr(Plan) plan = plan_of(join, left, right);
    ck_assert_int_eq(plan->table.count, 2);
    const HotKey *hot = &plan->table.items[0];
    ck_assert_int_eq(hot->key->length, strlen("ab "));
    ck_assert_mem_eq(hot->key->bytes, "ab ", hot->key->length);
    ck_assert_int_eq(hot->rows[SIDE_LEFT], 600);
    ck_assert_int_eq(hot->rows[SIDE_RIGHT], 7);

    g_autoptr(Counts) later = text_counts((const char *[]){"ab  ", "ab\t", "ab"}, (int64_t[]){400, 300, 200});
    Refresh refresh;
    g_autoptr(Plan) next = refreshed(join, plan, later, right, &refresh);
    ck_assert_int_eq(next->table.count, 2);

    g_autoptr(Plan) window = plan_of("{'operation': 'window', 'strategy': 'rewrite_window', 'keys': ['k'], "
                                     "'aggregates': [{'function': 'count'}]}",
                                     left, NULL);
    ck_assert_int_eq(window->table.count, 3);
}
