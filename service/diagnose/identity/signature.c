#include "service/diagnose/identity/signature.h"

#include "base/hash.h"

enum { MAX_TWIN_NODES = 2000 }; /* twins that differ only further down are taken for one */

uint64_t signature_of_sides(const Sides *sides)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < sides->lists[SIDE_LEFT].count; i++) {
        const PlanKey *left = sides_key(sides, SIDE_LEFT, i), *right = sides_key(sides, SIDE_RIGHT, i);
        if (!sides_salted_at(sides, i))
            sum += hash_number(right ? right->lineage : 0, left->lineage + (left->flags & KEY_NULL_SAFE));
    }
    return sum ? sum : hash_number(sides->inputs[SIDE_RIGHT].source, sides->inputs[SIDE_LEFT].source);
}

/* A cure that joins in another way than the user did ends its salt's name with the user's: `_unskew_salt_full_outer`.
 */
static JoinType users_join_type(const PlanNode *join)
{
    for (const PlanKey *key = join->keys[0].items; key < join->keys[0].items + join->keys[0].count; key++)
        for (JoinType type = 0; key_is_our_salt(key) && type < JOIN_UNKNOWN; type++)
            if (g_str_has_suffix(key->name, join_type_name(type)))
                return type;
    return join->join_type;
}

static bool is_users_operator(const PlanNode *node)
{
    bool has_keys = node->kind == NODE_AGGREGATE || node->kind == NODE_WINDOW || node->flags & NODE_GENERATOR;
    bool has_helper_key = node->keys[0].count && node->keys[0].items[0].flags & KEY_HELPER;
    return (node_is_join(node) || (has_keys && node->keys[0].count)) && !(node->flags & NODE_HELPER) && !has_helper_key;
}

uint64_t signature_of_operator(const PlanNode *node)
{
    if (!is_users_operator(node))
        return 0;
    Sides sides = sides_of_node(node);
    const char *kind = node_is_join(node)             ? join_type_name(users_join_type(node))
                       : node->kind == NODE_AGGREGATE ? "aggregate"
                       : node->kind == NODE_WINDOW    ? "window"
                                                      : "generator";
    return hash_text(kind, signature_of_sides(&sides));
}

/* A hash of members in any order, each counted once. */
typedef struct {
    GHashTable *members;
    uint64_t sum;
} Set;

static void set_add(Set *set, uint64_t member)
{
    if (member && g_hash_table_add(set->members, GSIZE_TO_POINTER(member)))
        set->sum += hash_number(member, 0);
}

static void add_keys(Set *set, const PlanNode *node)
{
    Sides sides = sides_of_node(node);
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++)
        for (uint32_t i = 0; i < sides.lists[side].count; i++)
            if (!sides_salted_at(&sides, i) && !(sides_key(&sides, side, i)->flags & KEY_HELPER))
                set_add(set, sides_key(&sides, side, i)->lineage);
}

/* The top of the table in which one of our cures looks its hot keys up. */
static bool is_look_up_table(const PlanNode *node)
{
    const PlanNode *join = node->parent;
    return join && node_is_join(join) && join->flags & NODE_HELPER &&
           node == node_child(join, join->flags & NODE_BUILD_LEFT ? SIDE_LEFT : SIDE_RIGHT);
}

/* Keys, and not operators: a window's cure makes it an aggregate and a join. */
uint64_t signature_of_outline(const PlanNode *top)
{
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    Set set = {members};
    for (const PlanNode *node = top; node < top + top->size; node++) {
        if (is_look_up_table(node)) {
            node += node->size - 1;
            continue;
        }
        set_add(&set, node->source);
        set_add(&set, node->filter_shape);
        if (is_users_operator(node) && !(node->flags & NODE_GENERATOR))
            add_keys(&set, node);
    }
    return set.sum;
}

/* An aggregate's halves and stages, and windows over one shuffle, are one operator: the lowest stands for all. */
static const PlanNode *lowest_part(const PlanNode *node, const uint64_t *signatures)
{
    const PlanNode *lowest = node;
    for (const PlanNode *below = node; !node_is_join(below) && below->kind != NODE_UNION && below->size > 1;) {
        uint64_t signature = signatures[++below - node];
        if (signature && signature != signatures[0])
            break;
        lowest = signature ? below : lowest;
    }
    return lowest;
}

/* What tells operators of one signature apart. Copies of one, as of a CTE that is used twice, do not differ in it. */
static uint64_t variant_of(const PlanNode *node, const uint64_t *signatures)
{
    g_autoptr(GHashTable) members = g_hash_table_new(NULL, NULL);
    Set set = {members};
    const PlanNode *top = lowest_part(node, signatures);
    for (uint32_t i = 0; i < top->call_count; i++)
        set_add(&set, hash_text(top->calls[i].expression, 0));
    for (const PlanNode *below = top + 1; below < top + MIN(top->size, MAX_TWIN_NODES); below++) {
        set_add(&set, below->source);
        set_add(&set, below->filter_number);
        set_add(&set, signatures[below - node]);
    }
    return hash_number(set.sum, signatures[0]);
}

static size_t count_in(GHashTable *counts, uint64_t key)
{
    return GPOINTER_TO_SIZE(g_hash_table_lookup(counts, GSIZE_TO_POINTER(key)));
}

static size_t count_up(GHashTable *counts, uint64_t key)
{
    size_t count = count_in(counts, key) + 1;
    g_hash_table_insert(counts, GSIZE_TO_POINTER(key), GSIZE_TO_POINTER(count));
    return count;
}

uint32_t *signature_number_twins(const Query *query)
{
    g_autofree uint64_t *signatures = g_new(uint64_t, query->node_count);
    g_autoptr(GHashTable) operators = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < query->node_count; i++) {
        signatures[i] = signature_of_operator(&query->nodes[i]);
        if (signatures[i])
            count_up(operators, signatures[i]);
    }
    g_autoptr(GHashTable) variants = g_hash_table_new(NULL, NULL); /* how many so far, by signature */
    g_autoptr(GHashTable) places = g_hash_table_new(NULL, NULL);   /* from 1, by variant */
    uint32_t *numbers = NULL;
    for (uint32_t i = 0; i < query->node_count; i++) {
        if (count_in(operators, signatures[i]) < 2)
            continue;
        uint64_t variant = variant_of(&query->nodes[i], &signatures[i]);
        if (!count_in(places, variant))
            g_hash_table_insert(places, GSIZE_TO_POINTER(variant), GSIZE_TO_POINTER(count_up(variants, signatures[i])));
        if (count_in(places, variant) > 1) {
            numbers = numbers ? numbers : g_new0(uint32_t, query->node_count);
            numbers[i] = count_in(places, variant) - 1;
        }
    }
    return numbers;
}
