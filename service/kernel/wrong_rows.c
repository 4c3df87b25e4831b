/* Says which rows differ and why; declared in problems.h. */
#include "base/units.h"
#include "service/kernel/problems.h"

enum { MAX_EXAMPLES = 5 };

static const Step *find_join(const Comparison *comparison)
{
    const Step *join = program_find_step(comparison->programs[QUERY_PLANNED], STEP_JOIN);
    return join && join->inputs[0]->salted && join->inputs[1]->salted ? join : NULL;
}

static bool explain_copied_side(Verdict *verdict, ProblemCode code, const Step *join)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        StepKind kind = join->inputs[side]->kind;
        bool is_copied = kind == STEP_COPY || kind == STEP_GRID || kind == STEP_MANUAL_COPY;
        if (!is_copied || join_can_copy(join->join_type, side) || join->matched[side])
            continue;
        const char *type = join_type_name(join->join_type);
        verdict_report(verdict, code,
                       "The %s side is copied for each salt, but a %s join returns that side's rows that %s, so each "
                       "copy that does is returned.",
                       side_name(side), type, join->join_type == JOIN_LEFT_SEMI ? "find a match" : "meet nothing");
        if (join_can_copy(join->join_type, side_other(side)))
            verdict_report(verdict, code, "Salt the %s side and copy the %s, or use the `salt` strategy.",
                           side_name(side), side_name(side_other(side)));
        else
            verdict_report(verdict, code, "Neither side of this join may simply be copied: use the `salt` strategy.");
        return true;
    }
    return false;
}

/* A salt of `pieces` that none of `copies` has, or NULL. */
static const RowSlice *find_orphan(const Relation *pieces, const Relation *copies)
{
    g_autoptr(GHashTable) salts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < copies->count; i++)
        g_hash_table_add(salts, GINT_TO_POINTER(copies->slices[i].salt));
    for (size_t i = 0; copies->count && i < pieces->count; i++)
        if (!g_hash_table_contains(salts, GINT_TO_POINTER(pieces->slices[i].salt)))
            return &pieces->slices[i];
    return NULL;
}

static bool explain_orphan_salt(Verdict *verdict, ProblemCode code, const Comparison *comparison, const Step *join,
                                KeyId key)
{
    const ManualSalting *manual = &comparison->inputs->spec->manual;
    Side side = join->inputs[SIDE_RIGHT]->kind == STEP_SALT || join->inputs[SIDE_RIGHT]->kind == STEP_MANUAL_SALT;
    g_autoptr(Execution) execution = execution_new(comparison->programs[QUERY_PLANNED]);
    execution_run(execution, key, key + 1, NULL);
    const RowSlice *orphan = find_orphan(&execution->relations[join->inputs[side]->index],
                                         &execution->relations[join->inputs[side_other(side)]->index]);
    if (!orphan)
        return false;
    if (orphan->salt == NULL_SALT)
        verdict_report(verdict, code, "Where %.200s is NULL the salt is NULL, which matches no copy: hash the column.",
                       manual->column);
    else if (orphan->salt < 0 && join->inputs[side]->kind == STEP_MANUAL_SALT)
        verdict_report(verdict, code, "Where %.200s is negative so is its remainder (%d), which no copy has: use pmod.",
                       manual->column, orphan->salt);
    else
        verdict_report(verdict, code, "Some %s rows get salt %d, for which the %s side has no copy.", side_name(side),
                       orphan->salt, side_name(side_other(side)));
    return true;
}

static void explain(Verdict *verdict, ProblemCode code, const Comparison *comparison, KeyId key)
{
    const Step *join = find_join(comparison);
    if (join && code == PROBLEM_ROWS_MULTIPLIED && explain_copied_side(verdict, code, join))
        return;
    if (join && explain_orphan_salt(verdict, code, comparison, join, key))
        return;
    const char *kind = !comparison->inputs->key_facts[key].can_match      ? "a NULL key"
                       : comparison->programs[QUERY_PLANNED]->listed[key] ? "a key that it lists"
                                                                          : "a key that it does not list";
    verdict_report(verdict, code, "The plan's steps do not add up to the query for %s.", kind);
}

static void report(Verdict *verdict, ProblemCode code, const Comparison *comparison, KeyId key, json_t *examples)
{
    bool is_lost = code == PROBLEM_ROWS_LOST;
    const Difference *net = &comparison->differences[is_lost ? DIFFERENCE_FEWER : DIFFERENCE_MORE];
    g_autofree char *name = inputs_describe_key(comparison->inputs, key);
    if (net->keys)
        verdict_report(verdict, code, "The plan returns %s too %s rows for %s key%s, such as %.200s.",
                       count_text(net->rows), is_lost ? "few" : "many", count_text(net->keys),
                       net->keys == 1 ? "" : "s", name);
    else
        verdict_report(verdict, code, "For key %.200s, the plan returns some rows %s often than the plain query does.",
                       name, is_lost ? "less" : "more");
    explain(verdict, code, comparison, key);
    while (json_array_size(examples) > MAX_EXAMPLES)
        json_array_remove(examples, MAX_EXAMPLES);
    verdict->problems[code].examples = json_incref(examples);
}

void report_wrong_rows(Verdict *verdict, const Comparison *comparison)
{
    g_autoptr(json_t) lost = json_array();
    g_autoptr(json_t) multiplied = json_array();
    KeyId lost_key = NO_KEY, multiplied_key = NO_KEY;
    for (DifferenceKind kind = 0; kind < DIFFERENCE_KINDS; kind++) {
        KeyId key = comparison->differences[kind].example;
        if (!comparison->differences[kind].keys)
            continue;
        comparison_find_examples(comparison, key, lost, multiplied);
        if (kind == DIFFERENCE_FEWER ||
            (lost_key == NO_KEY && (json_array_size(lost) || kind == DIFFERENCE_OTHER_ROWS)))
            lost_key = key;
        if (kind == DIFFERENCE_MORE || (multiplied_key == NO_KEY && json_array_size(multiplied)))
            multiplied_key = key;
    }
    verdict->equivalent = lost_key == NO_KEY && multiplied_key == NO_KEY;
    if (lost_key != NO_KEY)
        report(verdict, PROBLEM_ROWS_LOST, comparison, lost_key, lost);
    if (multiplied_key != NO_KEY)
        report(verdict, PROBLEM_ROWS_MULTIPLIED, comparison, multiplied_key, multiplied);
}
