#include "model/excerpt.h"

#include <stdlib.h>
#include <string.h>

/* Of equal loads, the later stage is the lesser. */
static ListedStage *find_least(const StageList *list)
{
    ListedStage *least = list->items;
    for (ListedStage *item = list->items; item < list->items + list->count; item++)
        least = item->load <= least->load ? item : least;
    return least;
}

/* The result does not depend on the order in which stages are added. A stage's attempts count as one. */
static void list_stage(StageList *list, ListedStage stage, Arena *arena)
{
    uint32_t place = list->count;
    while (place > 0 && list->items[place - 1].id > stage.id)
        place--;
    if (place > 0 && list->items[place - 1].id == stage.id) {
        list->items[place - 1].load = MAX(list->items[place - 1].load, stage.load);
        return;
    }
    if (list->count >= list->capacity) {
        list->capacity = 2 * list->count + 1;
        ListedStage *more = arena_array(arena, ListedStage, list->capacity);
        list->items = list->count ? memcpy(more, list->items, list->count * sizeof *more) : more;
    }
    memmove(&list->items[place + 1], &list->items[place], (list->count++ - place) * sizeof stage);
    list->items[place] = stage;
    if (list->count > MAX_LISTED_STAGES) {
        ListedStage *least = find_least(list);
        memmove(least, least + 1, (list->items + --list->count - least) * sizeof *least);
    }
}

void repeats_add(Repeats *sum, const Repeats *more, Arena *arena)
{
    sum->severity = MAX(sum->severity, more->severity);
    sum->occurrences = quantity_add(sum->occurrences, more->occurrences);
    sum->lost_ms = quantity_add(sum->lost_ms, MAX(more->lost_ms, 0));
    sum->peak_ratio = MAX(sum->peak_ratio, more->peak_ratio);
    for (uint32_t i = 0; i < more->stages.count; i++)
        list_stage(&sum->stages, more->stages.items[i], arena);
}

void run_totals_add(RunTotals *sum, const RunTotals *more)
{
    sum->stages = quantity_add(sum->stages, more->stages);
    sum->input_rows = quantity_add(sum->input_rows, more->input_rows);
    sum->split_partitions = quantity_add(sum->split_partitions, more->split_partitions);
    for (UnjudgedReason reason = 0; reason < UNJUDGED_REASON_COUNT; reason++)
        sum->unjudged[reason] = quantity_add(sum->unjudged[reason], more->unjudged[reason]);
    sum->has_plans |= more->has_plans;
    sum->aqe_enabled |= more->aqe_enabled;
    sum->skew_join_enabled |= more->skew_join_enabled;
}

static int compare_stage_of(const Tally *tally, int64_t id, int64_t attempt)
{
    if (tally->stage_id != id)
        return tally->stage_id < id ? -1 : 1;
    return (tally->attempt > attempt) - (tally->attempt < attempt);
}

int tally_compare(const void *a, const void *b)
{
    const Tally *left = a, *right = b;
    int order = compare_stage_of(left, right->stage_id, right->attempt);
    return order ? order : (left->site > right->site) - (left->site < right->site);
}

const Tally *excerpt_find_tallies(const Excerpt *excerpt, const Stage *stage, uint32_t *count)
{
    uint32_t first = 0;
    for (uint32_t end = excerpt->tally_count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (compare_stage_of(&excerpt->tallies[middle], stage->id, stage->attempt) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < excerpt->tally_count &&
           compare_stage_of(&excerpt->tallies[first + *count], stage->id, stage->attempt) == 0)
        ++*count;
    return *count ? &excerpt->tallies[first] : NULL;
}

int64_t run_stage_total(const Run *run)
{
    return run->excerpt ? run->excerpt->totals.stages : run->stage_count;
}

int64_t run_input_rows(const Run *run)
{
    if (run->excerpt)
        return run->excerpt->totals.input_rows;
    int64_t rows = 0;
    for (uint32_t i = 0; i < run->stage_count; i++)
        rows = quantity_add(rows, run->stages[i].metrics[METRIC_INPUT_RECORDS]->total);
    return rows;
}

int64_t run_query_repeats(const Run *run, const Query *query)
{
    return run->excerpt ? run->excerpt->query_counts[query->index] : 1;
}

static Run *run_with_room(const Run *like, size_t stages, size_t queries)
{
    Run *run = run_new_like(like);
    run->stages = arena_array(run->arena, Stage, stages);
    run->queries = arena_array(run->arena, Query *, queries);
    return run;
}

/* A query knows its place in its run, so each run has its own copy. NULL for `stages` or `queries` wants all. */
static void add_from(Run *run, const Run *part, const bool *stages, const bool *queries)
{
    arena_keep(run->arena, part->arena);
    g_autofree Query **copies = g_new0(Query *, part->query_count + 1);
    for (uint32_t i = 0; i < part->query_count; i++)
        if (!queries || queries[i]) {
            copies[i] = arena_copy(run->arena, part->queries[i], 1, sizeof(Query));
            copies[i]->index = run->query_count;
            run->queries[run->query_count++] = copies[i];
        }
    for (uint32_t i = 0; i < part->stage_count; i++)
        if (!stages || stages[i]) {
            Stage *stage = &run->stages[run->stage_count++];
            *stage = part->stages[i];
            stage->query = stage->query ? copies[stage->query->index] : NULL;
        }
}

static Excerpt *join_excerpts(Run *const *parts, size_t count, uint32_t query_count, Arena *arena)
{
    size_t tallies = 0, queries = 0;
    for (size_t i = 0; i < count; i++)
        tallies += parts[i]->excerpt->tally_count;
    Excerpt *joined = arena_array(arena, Excerpt, 1);
    joined->rules = parts[count - 1]->excerpt->rules;
    joined->tallies = arena_array(arena, Tally, tallies);
    joined->query_counts = arena_array(arena, int64_t, query_count);
    for (size_t i = 0; i < count; i++) {
        const Excerpt *excerpt = parts[i]->excerpt;
        run_totals_add(&joined->totals, &excerpt->totals);
        for (uint32_t tally = 0; tally < excerpt->tally_count; tally++)
            joined->tallies[joined->tally_count++] = excerpt->tallies[tally];
        for (uint32_t query = 0; query < parts[i]->query_count; query++)
            joined->query_counts[queries++] = excerpt->query_counts[query];
    }
    qsort(joined->tallies, joined->tally_count, sizeof(Tally), tally_compare);
    return joined;
}

Run *runs_join(Run *const *parts, size_t count)
{
    size_t stages = 0, queries = 0;
    for (size_t i = 0; i < count; i++) {
        stages += parts[i]->stage_count;
        queries += parts[i]->query_count;
    }
    Run *run = run_with_room(parts[count - 1], stages, queries);
    for (size_t i = 0; i < count; i++)
        add_from(run, parts[i], NULL, NULL);
    qsort(run->stages, run->stage_count, sizeof(Stage), stage_compare);
    run->excerpt = parts[0]->excerpt ? join_excerpts(parts, count, run->query_count, run->arena) : NULL;
    return run;
}

Run *run_select(const Run *run, const bool *wanted_stages, const bool *wanted_queries)
{
    g_autofree bool *queries = g_new0(bool, run->query_count + 1);
    size_t stage_count = 0, query_count = 0;
    for (uint32_t i = 0; i < run->stage_count; i++) {
        stage_count += wanted_stages[i];
        if (wanted_stages[i] && run->stages[i].query)
            queries[run->stages[i].query->index] = true;
    }
    for (uint32_t i = 0; i < run->query_count; i++) {
        queries[i] |= wanted_queries && wanted_queries[i];
        query_count += queries[i];
    }
    Run *selection = run_with_room(run, stage_count, query_count);
    add_from(selection, run, wanted_stages, queries);
    return selection;
}
