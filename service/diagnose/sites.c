/* Finds the operators that a stage ran, and what feeds each. */
#include "service/diagnose/site.h"

/* A reused exchange stands in two places with one id. Ids are made odd, which no node's address is. */
static const void *writer_key(const PlanNode *exchange)
{
    return exchange->read_id ? GSIZE_TO_POINTER(exchange->read_id * 2 + 1) : exchange;
}

void sites_index_writers(Diagnosis *diagnosis)
{
    const Run *run = diagnosis->run;
    for (const Stage *stage = run->stages; stage < run->stages + run->stage_count; stage++) {
        const PlanNode *exchange = stage->fragment;
        if (!exchange || exchange->kind != NODE_EXCHANGE)
            continue;
        Writer writer = {stage, stage->metrics[METRIC_WRITE_BYTES]};
        for (const Series *series = stage->series; series < stage->series + stage->series_count; series++)
            if (series->kind == SERIES_DATA_SIZE && series->node == exchange)
                writer.data_size = series->bytes->total;
        /* A retry writes only what was lost, so the fullest attempt stands for the exchange. */
        const void *key = writer_key(exchange);
        const Writer *known = g_hash_table_lookup(diagnosis->writers, key);
        if (!known || known->written->total < writer.written->total)
            g_hash_table_insert(diagnosis->writers, (void *)key, g_memdup2(&writer, sizeof writer));
    }
}

const Writer *sites_find_writer(const Diagnosis *diagnosis, const PlanNode *exchange)
{
    return g_hash_table_lookup(diagnosis->writers, writer_key(exchange));
}

/* A stage's series are sorted by id. */
static const Series *find_read(const Stage *stage, const PlanNode *exchange)
{
    size_t low = 0, high = stage->series_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (stage->series[middle].id + 1 == exchange->read_id)
            return &stage->series[middle];
        if (stage->series[middle].id + 1 < exchange->read_id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Whether the stage computed what this cache holds, instead of reading it. */
static bool fills_cache(const Stage *stage, const PlanNode *cache)
{
    for (const Series *series = stage->series; series < stage->series + stage->series_count; series++)
        if (series->node && series->node > cache && series->node < cache + cache->size)
            return true;
    return false;
}

/* Follows the rows down from the operator's child. */
static Input read_input(const Site *site, const PlanNode *branch)
{
    Input input = {branch};
    const PlanNode *origin = branch;
    while (origin && origin->size > 1 && !node_ends_stage(origin) && origin->kind != NODE_SCAN &&
           !node_is_shuffled_join(origin) && (origin->kind != NODE_CACHE || fills_cache(site->stage, origin))) {
        input.may_grow |= node_is_join(origin) || origin->kind == NODE_OTHER || origin->kind == NODE_GROUP_MAP ||
                          origin->flags & (NODE_GENERATOR | NODE_EXPANDS) || strstr(origin->name, "Generate");
        origin = node_child(origin, node_is_join(origin) && origin->flags & NODE_BUILD_LEFT);
    }
    input.origin = origin;
    if (!origin || origin->kind != NODE_EXCHANGE)
        return input;
    input.exchange = origin;
    input.read = find_read(site->stage, origin);
    input.writer = sites_find_writer(site->diagnosis, origin);
    const PlanNode *above = origin->parent;
    while (above && above->kind == NODE_WRAPPER)
        above = above->parent;
    input.reader = above && above->kind == NODE_AQE_READ ? above : NULL;
    return input;
}

static Cause cause_of(const PlanNode *node)
{
    if (node_is_join(node))
        return CAUSE_JOIN;
    if (node->kind == NODE_AGGREGATE || node->kind == NODE_GROUP_MAP)
        return CAUSE_AGGREGATE;
    return node->kind == NODE_WINDOW ? CAUSE_WINDOW : node->kind == NODE_WRITE ? CAUSE_WRITE : CAUSE_SHUFFLE;
}

/* The broadcast join that reads this shuffle partition by partition. Spark plans none that way, so AQE made it from a
 * shuffled join. NULL if there is none. */
static const PlanNode *find_runtime_broadcast(const PlanNode *exchange)
{
    if (!exchange || exchange->spread != SPREAD_HASH || exchange_is_jobs_own(exchange))
        return NULL;
    const PlanNode *node = exchange->parent;
    while (node && (node->kind == NODE_WRAPPER || node->kind == NODE_SORT ||
                    (node->kind == NODE_AQE_READ && !(node->flags & NODE_LOCAL_READ))))
        node = node->parent;
    return node && node->kind == NODE_BROADCAST_JOIN && aqe_is_adaptive(node) ? node : NULL;
}

/* The first operator above that the rows were grouped for; NULL if there is none, or one that we do not know. */
static const PlanNode *find_consumer(const PlanNode *origin)
{
    for (const PlanNode *node = origin->parent; node && !node_ends_stage(node); node = node->parent) {
        if (node->kind == NODE_AQE_READ && node->flags & NODE_LOCAL_READ)
            break;
        if ((node->kind == NODE_OTHER && !(node->flags & NODE_STATEFUL)) || node->kind == NODE_CACHE)
            break;
        /* The first half of an aggregate takes rows however they come. */
        bool groups_nothing = node->kind == NODE_AGGREGATE && (node->flags & NODE_PARTIAL || !node->keys[0].count);
        if (groups_nothing && exchange_is_jobs_own(origin))
            continue;
        if (node_is_shuffled_join(node) || (cause_of(node) != CAUSE_SHUFFLE && !node_is_join(node)))
            return node;
    }
    return NULL;
}

typedef struct {
    const Diagnosis *diagnosis;
    const Stage *stage;
    GArray *sites;
    GHashTable *joins; /* that have their site */
    bool has_reads;
    const PlanNode *union_end, *cache_end; /* past the outermost one that the walk is in */
} Walk;

static Site *add_site(Walk *walk, const PlanNode *node, Cause cause, const PlanNode *position)
{
    Site site = {walk->diagnosis, walk->stage, node, cause, .in_union = position && position < walk->union_end};
    site.finding = (Finding){.stage = walk->stage, .cause = cause, .node = node, .side = SIDE_NONE, .partition = -1};
    site.finding.join_type = node ? node->join_type : JOIN_UNKNOWN;
    g_array_append_val(walk->sites, site);
    return &g_array_index(walk->sites, Site, walk->sites->len - 1);
}

static void add_join(Walk *walk, const PlanNode *join, const PlanNode *position)
{
    if (!g_hash_table_add(walk->joins, (void *)join))
        return;
    Site *site = add_site(walk, join, CAUSE_JOIN, position);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        const PlanNode *branch = node_child(join, side);
        site->inputs[side] = read_input(site, branch);
    }
    site->reads_shuffle =
        node_is_shuffled_join(join) || find_runtime_broadcast(site_shuffled_input(site)->exchange) == join;
    site->self_join = site->inputs[0].read && site->inputs[0].read == site->inputs[1].read;
    site->finding.has_condition = join->flags & NODE_CONDITION;
}

static void visit_exchange(Walk *walk, const PlanNode *exchange)
{
    /* What lies under a cache ran in this stage only if its metrics say so. */
    if (walk->has_reads ? !find_read(walk->stage, exchange) : exchange < walk->cache_end)
        return;
    const PlanNode *consumer = find_runtime_broadcast(exchange);
    consumer = consumer ? consumer : find_consumer(exchange);
    if (consumer && node_is_join(consumer)) {
        add_join(walk, consumer, exchange);
        return;
    }
    Site *site = add_site(walk, consumer, consumer ? cause_of(consumer) : CAUSE_SHUFFLE, exchange);
    site->inputs[0] = read_input(site, exchange);
    site->reads_shuffle = true;
}

/* A join can take rows that are stored or cached by its key without a shuffle. */
static void visit_partitioned(Walk *walk, const PlanNode *stored)
{
    const PlanNode *consumer = find_consumer(stored);
    if (consumer && node_is_shuffled_join(consumer) && stored >= walk->cache_end)
        add_join(walk, consumer, stored);
}

static void visit_scan(Walk *walk, const PlanNode *scan)
{
    if (scan->flags & NODE_BUCKETED)
        visit_partitioned(walk, scan);
    Site *site = add_site(walk, scan, CAUSE_INPUT, scan);
    site->scan = site->inputs[0].branch = scan;
    if (scan < walk->cache_end && !site_series(site, SERIES_ROWS, scan))
        g_array_set_size(walk->sites, walk->sites->len - 1);
}

static void visit_generator(Walk *walk, const PlanNode *generator)
{
    Site *site = add_site(walk, generator, CAUSE_EXPLODE, generator);
    site->inputs[0].branch = node_child(generator, 0);
    if (!site_series(site, SERIES_ROWS, generator))
        g_array_set_size(walk->sites, walk->sites->len - 1);
}

static void walk_fragment(Walk *walk)
{
    const PlanNode *top = walk->stage->fragment;
    walk->union_end = walk->cache_end = top;
    for (const PlanNode *node = top + node_ends_stage(top); node < top + top->size;) {
        if (node->kind == NODE_CACHE)
            visit_partitioned(walk, node);
        if (node->kind == NODE_UNION)
            walk->union_end = MAX(walk->union_end, node + node->size);
        else if (node->kind == NODE_CACHE)
            walk->cache_end = MAX(walk->cache_end, node + node->size);
        else if (node->kind == NODE_EXCHANGE)
            visit_exchange(walk, node);
        else if (node->kind == NODE_SCAN)
            visit_scan(walk, node);
        else if (node->flags & NODE_GENERATOR && !(node->flags & NODE_HELPER))
            visit_generator(walk, node);
        else if (node_is_join(node) && !node_is_shuffled_join(node) && node >= walk->cache_end)
            add_join(walk, node, node);
        node += node_ends_stage(node) ? node->size : 1;
    }
}

static size_t count_sites(const GArray *sites, bool shuffles)
{
    size_t count = 0;
    for (size_t i = 0; i < sites->len; i++) {
        const Site *site = &g_array_index(sites, Site, i);
        count += shuffles ? site->reads_shuffle : site->scan != NULL;
    }
    return count;
}

void sites_find(const Diagnosis *diagnosis, const Stage *stage, GArray *sites)
{
    g_autoptr(GHashTable) joins = g_hash_table_new(NULL, NULL);
    Walk walk = {diagnosis, stage, sites, joins};
    for (uint32_t i = 0; i < stage->series_count; i++)
        walk.has_reads |= stage->series[i].kind == SERIES_READ && stage->series[i].node;
    if (stage->fragment)
        walk_fragment(&walk);
    /* Without metrics for each exchange (Spark 2, some vendors), a read can be laid at one operator's door only if
     * it is the only one. */
    if (!walk.has_reads && count_sites(sites, true) > 1)
        g_array_set_size(sites, 0);
    bool unites = stage->fragment && walk.union_end > stage->fragment;
    bool shuffles = (double)stage->metrics[METRIC_SHUFFLE_BYTES]->total >
                    INCIDENTAL_SHUFFLE_SHARE * (double)stage->metrics[METRIC_INPUT_BYTES]->total;
    if (shuffles && !count_sites(sites, true) && !unites)
        add_site(&walk, NULL, CAUSE_SHUFFLE, NULL)->reads_shuffle = true;
    if (!shuffles && !count_sites(sites, false) && !unites)
        add_site(&walk, NULL, CAUSE_INPUT, NULL);
}
