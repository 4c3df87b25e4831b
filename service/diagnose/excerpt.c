/* Picks what a long run's report needs of its stages and queries. */
#include <stdlib.h>

#include "base/hash.h"
#include "service/diagnose/diagnose.h"
#include "service/diagnose/survey.h"

enum {
    UNJUDGED_KEPT = 20, /* for each operator and reason: as many as a warning names */
    NO_SITE = G_MAXINT32,
};

typedef struct {
    const Run *run;
    bool *stages, *whole_queries, *queries;
    int64_t *query_counts;
    GArray *tallies;
} Picks;

static void pick_stage(Picks *picks, const Stage *stage)
{
    picks->stages[stage - picks->run->stages] = true;
    if (stage->query)
        picks->whole_queries[stage->query->index] = true;
}

static void pick_worst(Picks *picks, const Worst *worst)
{
    const Site *site = &worst->site;
    pick_stage(picks, site->stage);
    g_array_append_val(picks->tallies, ((Tally){site->stage->id, site->stage->attempt, worst->number, worst->repeats}));
}

/* A tally of no site has the stage measured again, and so listed again. */
static void pick_unjudged(Picks *picks, const GArray *unjudged)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < unjudged->len; i++) {
        const Unjudged *entry = &g_array_index(unjudged, Unjudged, i);
        void *kind = GSIZE_TO_POINTER(hash_text(entry->id, entry->reason));
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, kind));
        if (count == UNJUDGED_KEPT)
            continue;
        g_hash_table_insert(counts, kind, GUINT_TO_POINTER(count + 1));
        pick_stage(picks, entry->stage);
        g_array_append_val(picks->tallies, ((Tally){entry->stage->id, entry->stage->attempt, NO_SITE}));
    }
}

/* A stage that is measured again must meet the same writers of all that it reads. */
static void pick_writers(Picks *picks, const Diagnosis *diagnosis)
{
    const Run *run = picks->run;
    g_autofree bool *measured = g_memdup2(picks->stages, run->stage_count + 1);
    g_autoptr(GArray) sites = g_array_new(FALSE, FALSE, sizeof(Site));
    for (uint32_t i = 0; i < run->stage_count; i++) {
        if (!measured[i])
            continue;
        sites_find(diagnosis, &run->stages[i], g_array_set_size(sites, 0));
        for (size_t site = 0; site < sites->len; site++)
            for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
                const Writer *writer = g_array_index(sites, Site, site).inputs[side].writer;
                if (writer)
                    picks->stages[writer->stage - run->stages] = true;
            }
    }
}

/* These decide whether a run can pass a gate, and a failed task is followed into its stage's later attempts. */
static bool had_trouble(const Stage *stage)
{
    return stage->status != STAGE_SUCCEEDED || stage->attempt > 0 || stage_lacks_tasks(stage);
}

static void pick_company(Picks *picks)
{
    const Run *run = picks->run;
    for (uint32_t i = 0; i < run->stage_count; i++) {
        const Stage *stage = &run->stages[i];
        picks->stages[i] |= had_trouble(stage) || (stage->query && picks->whole_queries[stage->query->index]);
    }
}

static uint64_t hash_node(const PlanNode *node, uint64_t hash)
{
    const uint64_t traits[] = {node->kind, node->size, node->join_type, node->source, node->filter_shape};
    hash = hash_text(node->table, hash_bytes(traits, sizeof traits, hash));
    for (size_t side = 0; side < G_N_ELEMENTS(node->keys); side++)
        for (uint32_t i = 0; i < node->keys[side].count; i++)
            hash = hash_text(node->keys[side].items[i].name, hash_number(node->keys[side].items[i].lineage, hash));
    return hash;
}

/* `plans` remembers the hash of each pattern. */
static uint64_t hash_query(const Query *query, GHashTable *plans)
{
    uint64_t hash = query->pattern ? GPOINTER_TO_SIZE(g_hash_table_lookup(plans, query->pattern)) : 0;
    if (!hash) {
        for (uint32_t i = 0; i < query->node_count; i++)
            hash = hash_node(&query->nodes[i], hash);
        g_hash_table_insert(plans, (Query *)query->pattern, GSIZE_TO_POINTER(hash));
    }
    return query_hash_origin(query, hash);
}

/* Ids, and the proof that a query ran, depend on which different queries a run has. The first of each kind stands for
 * all, unless one that is kept anyway can. */
static void pick_queries(Picks *picks)
{
    const Run *run = picks->run;
    for (uint32_t i = 0; i < run->stage_count; i++)
        if (picks->stages[i] && run->stages[i].query)
            picks->queries[run->stages[i].query->index] = true;
    g_autoptr(GHashTable) plans = g_hash_table_new(NULL, NULL), standing = g_hash_table_new(NULL, NULL);
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < run->query_count; i++) {
            if (picks->queries[i] != (round == 0))
                continue;
            void *kind = GSIZE_TO_POINTER(hash_query(run->queries[i], plans));
            const Query *first = g_hash_table_lookup(standing, kind);
            if (!first)
                g_hash_table_insert(standing, kind, (Query *)(first = run->queries[i]));
            picks->queries[first->index] = true;
            picks->query_counts[first->index] =
                quantity_add(picks->query_counts[first->index], run_query_repeats(run, run->queries[i]));
        }
}

static Run *select_picks(const Picks *picks, const RunTotals *totals)
{
    Run *run = run_select(picks->run, picks->stages, picks->queries);
    g_array_sort(picks->tallies, tally_compare);
    Excerpt *excerpt = run->excerpt = arena_array(run->arena, Excerpt, 1);
    excerpt->totals = *totals;
    excerpt->tally_count = picks->tallies->len;
    excerpt->tallies = arena_copy(run->arena, picks->tallies->data, picks->tallies->len, sizeof(Tally));
    excerpt->query_counts = arena_array(run->arena, int64_t, run->query_count);
    for (uint32_t i = 0, kept = 0; i < picks->run->query_count; i++)
        if (picks->queries[i])
            excerpt->query_counts[kept++] = picks->query_counts[i];
    return run;
}

Run *diagnose_excerpt(const Run *run, int64_t medium_ms, int64_t high_ms)
{
    g_autoptr(Arena) arena = arena_new();
    Report report = {arena, run};
    g_autoptr(Survey) survey = survey_new(&report, medium_ms, high_ms, true);
    g_autoptr(GArray) tallies = g_array_new(FALSE, FALSE, sizeof(Tally));
    Picks picks = {run,
                   arena_array(arena, bool, run->stage_count + 1),
                   arena_array(arena, bool, run->query_count),
                   arena_array(arena, bool, run->query_count),
                   arena_array(arena, int64_t, run->query_count),
                   tallies};
    for (size_t i = 0; i < survey->worst->len; i++)
        pick_worst(&picks, survey->worst->pdata[i]);
    pick_unjudged(&picks, survey->unjudged);
    pick_writers(&picks, &survey->diagnosis);
    pick_company(&picks);
    pick_queries(&picks);
    Run *excerpt = select_picks(&picks, &survey->totals);
    arena_keep(excerpt->arena, arena);
    return excerpt;
}
