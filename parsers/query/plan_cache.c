#include "parsers/query/plan_cache.h"

enum {
    MOST_PLANS = 32,     /* a few streams, each with a few queries in its foreachBatch */
    MOST_NODES = 2000,   /* a larger plan is seldom repeated, and costly to keep */
    MOST_TEXT = 1 << 18, /* bytes, for the same reason */
    LONGEST_ID = 18,     /* digits that surely fit a number */
};

typedef struct {
    Arena *own;    /* holds this, and the texts */
    Arena *shared; /* holds the query, whose keys and names its copies point to */
    const Query *query;
    NodeText *texts; /* each description is only its telling part */
} KnownPlan;

struct PlanCache {
    GQueue plans; /* the last used first */
};

static void known_plan_free(void *opaque)
{
    const KnownPlan *known = opaque;
    arena_free(known->shared);
    arena_free(known->own);
}

PlanCache *plan_cache_new(void)
{
    return g_new0(PlanCache, 1);
}

void plan_cache_free(PlanCache *cache)
{
    g_queue_clear_full(&cache->plans, known_plan_free);
    g_free(cache);
}

static bool are_equal(Slice left, Slice right)
{
    if (!left.at || !right.at)
        return left.at == right.at;
    return left.length == right.length && memcmp(left.at, right.at, left.length) == 0;
}

/* Takes the digits at the start; -1 if they are no id, as in the column `line#2#75`. */
static int64_t take_id(Slice *text)
{
    int64_t id = 0;
    size_t digits = 0;
    for (; digits < MIN(text->length, LONGEST_ID) && json_is_digit(text->at[digits]); digits++)
        id = id * 10 + (text->at[digits] - '0');
    if (!digits || slice_starts(slice_from(*text, text->at + digits), "#"))
        return -1;
    *text = slice_from(*text, text->at + digits);
    return id;
}

/* Spark numbers a query's new columns one after another, so in a repeat each id is either the same or higher by one
 * `shift`. `*lowest_shifted` and `*highest_same` show whether the ids are still in their order. */
typedef struct {
    int64_t shift, lowest_shifted, highest_same;
} Renumbering;

static bool renumbers(Renumbering *ids, int64_t before, int64_t now)
{
    if (before < 0 || now < 0)
        return before == now;
    if (before == now) {
        ids->highest_same = MAX(ids->highest_same, before);
    } else {
        ids->shift = ids->shift ? ids->shift : now - before;
        ids->lowest_shifted = MIN(ids->lowest_shifted, before);
    }
    return (before == now || now - before == ids->shift) && ids->shift >= 0 && ids->highest_same < ids->lowest_shifted;
}

static bool differ_in_ids_alone(Slice known, Slice text, Renumbering *ids)
{
    for (const char *mark; known.length && (mark = memchr(known.at, '#', known.length));) {
        size_t before_id = mark + 1 - known.at;
        if (text.length < before_id || memcmp(known.at, text.at, before_id) != 0)
            return false;
        known = slice_from(known, mark + 1);
        text = slice_from(text, text.at + before_id);
        int64_t before = take_id(&known);
        if (!renumbers(ids, before, take_id(&text)))
            return false;
    }
    return known.length == text.length && (!known.length || memcmp(known.at, text.at, known.length) == 0);
}

static bool is_repeat(const KnownPlan *known, const NodeText *texts, const uint32_t *sizes, uint32_t count)
{
    if (known->query->node_count != count)
        return false;
    Renumbering ids = {.lowest_shifted = INT64_MAX, .highest_same = -1};
    for (uint32_t i = 0; i < count; i++) {
        const PlanNode *node = &known->query->nodes[i];
        const NodeText *before = &known->texts[i], *text = &texts[i];
        if (node->size != sizes[i] || !are_equal(before->name, text->name) ||
            !are_equal(before->location, text->location) || !are_equal(before->schema, text->schema) ||
            !are_equal(before->format, text->format) ||
            !differ_in_ids_alone(before->description, operator_telling_text(node, text->description), &ids))
            return false;
    }
    return true;
}

static Query *read_query(const NodeText *texts, const uint32_t *sizes, uint32_t count, Arena *arena)
{
    Query *query = arena_array(arena, Query, 1);
    *query = (Query){.nodes = arena_array(arena, PlanNode, count), .node_count = count};
    for (uint32_t i = 0; i < count; i++)
        query->nodes[i].size = sizes[i];
    if (!query_link(query))
        return NULL;
    operators_read(query, texts, arena);
    return query;
}

static Slice keep_slice(Slice text, Arena *arena)
{
    return text.at ? (Slice){arena_copy(arena, text.at, text.length, 1), text.length} : text;
}

static KnownPlan *learn(const NodeText *texts, const uint32_t *sizes, uint32_t count)
{
    g_autoptr(Arena) shared = arena_new();
    const Query *query = read_query(texts, sizes, count, shared);
    if (!query)
        return NULL;
    Arena *own = arena_new();
    KnownPlan *known = arena_array(own, KnownPlan, 1);
    *known = (KnownPlan){own, g_steal_pointer(&shared), query, arena_array(own, NodeText, count)};
    for (uint32_t i = 0; i < count; i++) {
        const NodeText *text = &texts[i];
        Slice description = operator_telling_text(&query->nodes[i], text->description);
        known->texts[i] =
            (NodeText){keep_slice(text->name, own), keep_slice(description, own), keep_slice(text->location, own),
                       keep_slice(text->schema, own), keep_slice(text->format, own)};
    }
    return known;
}

static Query *copy_query(const KnownPlan *known, const NodeText *texts, Arena *arena)
{
    arena_keep(arena, known->shared);
    Query *query = arena_copy(arena, known->query, 1, sizeof *query);
    query->nodes = arena_copy(arena, query->nodes, query->node_count, sizeof *query->nodes);
    query_link(query);
    query->pattern = known->query;
    query->origin = (QueryOrigin){0};
    operators_read_target(query, texts, arena);
    return query;
}

static bool is_worth_keeping(const NodeText *texts, uint32_t count)
{
    size_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += texts[i].name.length + texts[i].description.length + texts[i].location.length +
                 texts[i].schema.length + texts[i].format.length;
    return count <= MOST_NODES && bytes <= MOST_TEXT;
}

Query *plan_cache_read(PlanCache *cache, const NodeText *texts, const uint32_t *sizes, uint32_t count, Arena *arena)
{
    for (GList *link = cache->plans.head; link; link = link->next)
        if (is_repeat(link->data, texts, sizes, count)) {
            g_queue_unlink(&cache->plans, link);
            g_queue_push_head_link(&cache->plans, link);
            return copy_query(link->data, texts, arena);
        }
    if (!is_worth_keeping(texts, count))
        return read_query(texts, sizes, count, arena);
    KnownPlan *known = learn(texts, sizes, count);
    if (!known)
        return NULL;
    g_queue_push_head(&cache->plans, known);
    if (cache->plans.length > MOST_PLANS)
        known_plan_free(g_queue_pop_tail(&cache->plans));
    return copy_query(known, texts, arena);
}
