#include "service/diagnose/identity/former.h"

#include "base/hash.h"

enum { NODES_SEARCHED = 500 };

const char *former_table(const Sides *sides, Side side)
{
    const PlanKey *key = sides_key(sides, side, 0);
    const char *of_key = key ? key->table : NULL;
    const PlanNode *branch = sides->branches[side];
    for (size_t i = 0; branch && i < MIN(branch->size, NODES_SEARCHED); i++) {
        const char *name = branch[i].former_table ? branch[i].former_table : branch[i].table;
        if (name && (!of_key || g_strcmp0(of_key, branch[i].table) == 0))
            return name;
    }
    return of_key;
}

static uint64_t hash_sides(const Sides *sides, bool keeps_salts)
{
    uint64_t sum = 0;
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        uint64_t table = hash_text(former_table(sides, side), 0);
        sum += table;
        for (uint32_t i = 0; i < sides->lists[side].count; i++)
            if (keeps_salts || !sides_plainly_salted_at(sides, i))
                sum += hash_text(sides_key(sides, side, i)->name, table);
    }
    return sum;
}

GHashTable *former_join_types(const Run *run)
{
    GHashTable *join_types = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < run->query_count; i++) {
        const Query *query = run->queries[i];
        for (const PlanNode *node = query->nodes; node < query->nodes + query->node_count; node++) {
            if (!node_is_join(node))
                continue;
            Sides sides = sides_of_node(node);
            void *key = GSIZE_TO_POINTER(hash_sides(&sides, false));
            size_t known = GPOINTER_TO_SIZE(g_hash_table_lookup(join_types, key));
            if (!known || node->join_type + 1 < known)
                g_hash_table_insert(join_types, key, GSIZE_TO_POINTER(node->join_type + 1));
        }
    }
    return join_types;
}

static bool is_salted_by_plan(const Sides *sides)
{
    for (uint32_t i = 0; i < sides->lists[SIDE_LEFT].count; i++)
        if (key_is_our_salt(sides_key(sides, SIDE_LEFT, i)))
            return true;
    return false;
}

uint64_t former_id(const Site *site, const Sides *sides, GHashTable *join_types, bool keeps_salts)
{
    uint64_t hash = hash_sides(sides, keeps_salts);
    bool is_join = site->node && node_is_join(site->node);
    if (is_join && !is_salted_by_plan(sides) &&
        g_hash_table_lookup(join_types, GSIZE_TO_POINTER(hash_sides(sides, false))) !=
            GSIZE_TO_POINTER(site->node->join_type + 1))
        hash = hash_text(join_type_name(site->node->join_type), hash);
    if (!sides->lists[SIDE_LEFT].count && !former_table(sides, SIDE_LEFT))
        hash = site->stage->name ? hash_text(site->stage->name, hash) : hash + site->stage->id;
    return hash_text(cause_name(site->operation), hash);
}
