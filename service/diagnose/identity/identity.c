/* An id hashes the query, the operator, and the operator's number among any twins in that query. */
#include "service/diagnose/identity/identity.h"

#include <inttypes.h>

#include "base/hash.h"
#include "parsers/query/run_marks.h"
#include "service/diagnose/identity/former.h"
#include "service/diagnose/identity/signature.h"

typedef struct {
    uint64_t hash;
    uint32_t *twin_numbers; /* by node; NULL if all are 0 */
} QueryIdentity;

struct Identities {
    GHashTable *queries;    /* a QueryIdentity for each that was asked for */
    GHashTable *call_sites; /* by the hash of a query that writes nothing: the places that run it, in order */
    GHashTable *sources;    /* by a table's name; 0 if several tables have it */
    GHashTable *former_join_types;
};

/* One that writes nothing may share its description with others, or have none, so its outline counts too. */
static uint64_t hash_query(const Query *query)
{
    const QueryOrigin *origin = &query->origin;
    uint64_t hash = hash_number(origin->target, origin->label);
    if (origin->target)
        return hash;
    hash = hash_number(signature_of_outline(query->nodes), hash_number(origin->action, hash));
    return origin->is_code ? hash_number(query->result, hash) : hash;
}

/* By file, then line. */
static int compare_places(const void *a, const void *b, void *unused)
{
    (void)unused;
    return strverscmp(a, b);
}

static bool is_told_by_call_site(const Query *query)
{
    return !query->origin.target && query->origin.where.call_site;
}

static void index_call_site(Identities *identities, const Query *query)
{
    void *hash = GSIZE_TO_POINTER(hash_query(query)), *place = (char *)query->origin.where.call_site;
    GSequence *places = g_hash_table_lookup(identities->call_sites, hash);
    if (!places) {
        places = g_sequence_new(NULL);
        g_hash_table_insert(identities->call_sites, hash, places);
    }
    if (!g_sequence_lookup(places, place, compare_places, NULL))
        g_sequence_insert_sorted(places, place, compare_places, NULL);
}

static void index_sources(Identities *identities, const Query *query)
{
    for (const PlanNode *node = query->nodes; node < query->nodes + query->node_count; node++) {
        void *known, *source = GSIZE_TO_POINTER(node->source);
        if (!node->table)
            continue;
        bool differs = g_hash_table_lookup_extended(identities->sources, node->table, NULL, &known) && known != source;
        g_hash_table_insert(identities->sources, (char *)node->table, differs ? NULL : source);
    }
}

static void query_identity_free(void *identity)
{
    g_free(((QueryIdentity *)identity)->twin_numbers);
    g_free(identity);
}

Identities *identities_new(const Run *run)
{
    Identities *identities = g_new(Identities, 1);
    *identities = (Identities){
        .queries = g_hash_table_new_full(NULL, NULL, NULL, query_identity_free),
        .call_sites = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_sequence_free),
        .sources = g_hash_table_new(g_str_hash, g_str_equal),
        .former_join_types = former_join_types(run),
    };
    for (uint32_t i = 0; i < run->query_count; i++) {
        index_sources(identities, run->queries[i]);
        if (is_told_by_call_site(run->queries[i]))
            index_call_site(identities, run->queries[i]);
    }
    return identities;
}

void identities_free(Identities *identities)
{
    g_hash_table_unref(identities->queries);
    g_hash_table_unref(identities->call_sites);
    g_hash_table_unref(identities->sources);
    g_hash_table_unref(identities->former_join_types);
    g_free(identities);
}

/* Lines move when a cure is pasted, so alike queries are told apart by their order in the source alone. */
static uint64_t add_call_site(const Identities *identities, const Query *query, uint64_t hash)
{
    GSequence *places =
        is_told_by_call_site(query) ? g_hash_table_lookup(identities->call_sites, GSIZE_TO_POINTER(hash)) : NULL;
    GSequenceIter *place =
        places ? g_sequence_lookup(places, (char *)query->origin.where.call_site, compare_places, NULL) : NULL;
    return hash_number(place ? g_sequence_iter_get_position(place) : 0, hash);
}

static const QueryIdentity *identify_query(Identities *identities, const Query *query)
{
    QueryIdentity *identity = g_hash_table_lookup(identities->queries, query);
    if (!identity) {
        identity = g_new(QueryIdentity, 1);
        *identity = (QueryIdentity){add_call_site(identities, query, hash_query(query)), signature_number_twins(query)};
        g_hash_table_insert(identities->queries, (Query *)query, identity);
    }
    return identity;
}

static const PlanNode *cache_above(const PlanNode *node)
{
    while (node && (node = node->parent) && node->kind != NODE_CACHE)
        ;
    return node;
}

/* An outline has no functions. Of an aggregate's only the argument counts, since two stages make an average a sum. */
static uint64_t add_first_call(const PlanNode *node, uint64_t hash)
{
    if (!node->call_count)
        return hash;
    const PlanCall *call = &node->calls[0];
    return node->kind == NODE_WINDOW ? hash_text(call->expression, hash + call->frame) : hash_text(call->column, hash);
}

static uint64_t hash_operator(const Site *site, const Sides *sides)
{
    const PlanNode *node = site->node;
    /* A write stays the same however its rows are shuffled. */
    if (node && node->kind == NODE_WRITE && site->stage->query->origin.target)
        return 0;
    uint64_t signature = node ? signature_of_operator(node) : 0;
    if (!signature)
        return signature_of_sides(sides);
    return site->stage->query->origin.target ? signature : add_first_call(node, signature);
}

static uint64_t hash_site(const Site *site, const Sides *sides)
{
    const Stage *stage = site->stage;
    uint64_t hash = hash_text(cause_name(site->operation), 0);
    if (!stage->query) {
        hash = stage->name ? hash_text(stage->name, hash) : hash_number(stage->id, hash);
        return stage->description ? hash_without_run_marks(slice_of(stage->description), hash) : hash;
    }
    hash = hash_number(hash_operator(site, sides), hash);
    /* A cache is filled by whichever query comes first. */
    const PlanNode *cache = cache_above(site->node ? site->node : site->inputs[0].exchange);
    if (cache)
        return hash_number(signature_of_outline(cache), hash);
    const QueryIdentity *query = identify_query(site->diagnosis->identities, stage->query);
    uint32_t twin = query->twin_numbers && site->node ? query->twin_numbers[site->node - stage->query->nodes] : 0;
    return hash_number(twin, hash_number(query->hash, hash));
}

static const char *id_text(const Site *site, uint64_t hash)
{
    return say(site, "%016" PRIx64, hash);
}

static void assign_ids(Site *site, const Sides *sides)
{
    Finding *finding = &site->finding;
    GHashTable *join_types = site->diagnosis->identities->former_join_types;
    uint64_t former = former_id(site, sides, join_types, false);
    if (site->diagnosis->run->is_format_1) {
        finding->id = id_text(site, former);
        return;
    }
    uint64_t with_salts = former_id(site, sides, join_types, true);
    finding->id = id_text(site, hash_site(site, sides));
    finding->former_ids[0] = id_text(site, former);
    finding->former_ids[1] = with_salts != former ? id_text(site, with_salts) : NULL;
}

static Where where_of(const Stage *stage)
{
    Where where = stage->query ? stage->query->origin.where : (Where){.description = stage->description};
    if (!where.call_site && stage->name)
        where.call_site = call_site_in_users_code(stage->name);
    return where;
}

static void take_keys(Site *site, const Sides *sides, Side side)
{
    Finding *finding = &site->finding;
    FindingSide *out = &finding->sides[side];
    out->keys = (PlanKeys){arena_array(site->diagnosis->report->arena, PlanKey, sides->lists[side].count)};
    for (uint32_t i = 0; i < sides->lists[side].count; i++) {
        const PlanKey *key = sides_key(sides, side, i);
        if (sides_salted_at(sides, i)) {
            finding->salted = true;
            finding->salted_by_plan |= key_is_our_salt(key);
            site->salt = out == site_hot_side(site) ? *key : site->salt;
        } else {
            finding->salted |= (key->flags & KEY_RANDOM) != 0;
            out->keys.items[out->keys.count++] = *key;
        }
    }
}

static bool is_stored_column(const Site *site, const FindingSide *side)
{
    const PlanNode *keyed = site->node && node_is_join(site->node) ? site->node : site->inputs[0].exchange;
    if (side->input != INPUT_STORED || !side->keys.count || !keyed || keyed->flags & NODE_KEYS_CUT)
        return false;
    for (uint32_t i = 0; i < side->keys.count; i++)
        if (!side->keys.items[i].column)
            return false;
    return g_hash_table_lookup(site->diagnosis->identities->sources, side->table) != NULL;
}

static void name_side(Site *site, const Sides *sides, Side side)
{
    FindingSide *out = &site->finding.sides[side];
    take_keys(site, sides, side);
    out->input = sides->inputs[side].kind;
    out->is_folder = sides->inputs[side].is_folder;
    out->table = site->diagnosis->run->is_format_1 ? former_table(sides, side) : sides->inputs[side].table;
    out->is_stored_column = out->table && is_stored_column(site, out);
}

void identity_assign(Site *site)
{
    Finding *finding = &site->finding;
    Sides sides = sides_of_site(site);
    assign_ids(site, &sides);
    finding->where = where_of(site->stage);
    if (finding->cause == CAUSE_SLOW_TASK)
        return;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        name_side(site, &sides, side);
    finding->null_keys &= !finding->salted;
}
