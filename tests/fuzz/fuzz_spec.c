/* Whatever is accepted as a spec can be planned or refused, stored, and printed in every language. */
#include "api/render/plan.h"
#include "service/code/code.h"
#include "service/plans/planner/planner.h"

enum { MOST_PARTITIONS = 5000 };

static Counts *skewed_counts(Columns keys)
{
    Counts *counts = counts_new();
    counts->keys = columns_copy(keys, counts->arena);
    counts->types_stated = true;
    counts->head = arena_array(counts->arena, KeyCount, 2);
    for (; counts->head_count < 2; counts->head_count++) {
        Value *key = arena_array(counts->arena, Value, keys.count);
        for (size_t i = 0; i < keys.count; i++)
            if (counts->head_count || !value_parse(keys.items[i].type, "1", 1, counts->arena, &key[i]))
                key[i] = NULL_VALUE;
        counts->head[counts->head_count] = (KeyCount){key, 300};
        counts->rows += 300;
    }
    counts_sort_head(counts);
    return counts;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    g_autoptr(Source) source = source_from_memory(bytes, length);
    g_autoptr(json_t) json = planner_read_spec_json(source, NULL);
    g_autoptr(Spec) spec = json ? planner_parse_spec(json, NULL) : NULL;
    if (!spec || spec->partitions > MOST_PARTITIONS)
        return 0;
    g_autoptr(Counts) counts = skewed_counts(spec_keys(spec));
    const Counts *right = length % 2 ? counts : NULL;
    g_autoptr(Plan) plan = planner_plan(spec, counts, right, NULL);
    if (!plan)
        return 0;
    g_autoptr(json_t) stored = plan_to_stored_json(plan);
    g_autoptr(Plan) again = plan_from_stored_json(stored, NULL);
    g_assert_nonnull(again);
    Refresh refresh;
    g_autoptr(Plan) refreshed = planner_refresh(spec, again, counts, right, &refresh, NULL);
    g_assert_true(refreshed && !refresh.changed);
    for (Language language = 0; language_names[language]; language++)
        g_free(code_generate(again, (CodeOptions){language, "http://localhost/salts"}, NULL));
    g_free(render_plan_text(again));
    g_free(render_salts_csv(again));
    return 0;
}
