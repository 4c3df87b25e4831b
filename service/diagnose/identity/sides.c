#include "service/diagnose/identity/sides.h"

Sides sides_of_node(const PlanNode *node)
{
    if (node_is_join(node))
        return (Sides){{node->keys[0], node->keys[1]},
                       {node->inputs[0], node->inputs[1]},
                       {node_child(node, 0), node_child(node, 1)}};
    return (Sides){
        {node->keys[0]}, {node->inputs[0]}, {node}, node->kind == NODE_EXCHANGE && exchange_is_jobs_own(node)};
}

Sides sides_of_site(const Site *site)
{
    if (site->node && (node_is_join(site->node) || site->node->flags & NODE_GENERATOR))
        return sides_of_node(site->node);
    const Input *input = &site->inputs[0];
    const PlanNode *taker = input->exchange ? input->exchange : site->node;
    Sides sides = taker ? sides_of_node(taker) : (Sides){0};
    bool follows_mappers = input->reader && input->reader->flags & NODE_LOCAL_READ;
    if (!input->exchange || follows_mappers)
        sides.lists[SIDE_LEFT] = (PlanKeys){0};
    sides.branches[SIDE_LEFT] = input->branch;
    return sides;
}

const PlanKey *sides_key(const Sides *sides, Side side, uint32_t position)
{
    return position < sides->lists[side].count ? &sides->lists[side].items[position] : NULL;
}

bool key_is_our_salt(const PlanKey *key)
{
    return key && name_is_helper(key->name, strlen(key->name));
}

static bool is_named_salt(const PlanKey *key)
{
    return strcasestr(key->name, "salt") != NULL;
}

static bool is_arbitrary(const PlanKey *key)
{
    return key->flags & KEY_RANDOM || (key->flags & KEY_HASHED && key->flags & KEY_REMAINDER);
}

/* `day % 7` may well be joined to an exploded list of weekdays. */
static bool is_plainly_salt(const PlanKey *key, const PlanKey *partner)
{
    if (!key)
        return false;
    bool meets_copies = partner ? partner->flags & KEY_GENERATED : key->flags & (KEY_RANDOM | KEY_FROM_OTHER_KEYS);
    return key_is_our_salt(key) || (is_named_salt(key) && key->flags & (KEY_REMAINDER | KEY_RANDOM)) ||
           (is_arbitrary(key) && meets_copies);
}

bool sides_plainly_salted_at(const Sides *sides, uint32_t position)
{
    const PlanKey *left = sides_key(sides, SIDE_LEFT, position), *right = sides_key(sides, SIDE_RIGHT, position);
    return position > 0 && (is_plainly_salt(left, right) || is_plainly_salt(right, left));
}

/* The copies show a salt whose own computation Spark cut from the plan. */
static bool is_hidden_salt(const PlanKey *key, const PlanKey *partner)
{
    return key && partner && key->flags & KEY_UNKNOWN && is_named_salt(key) && partner->flags & KEY_COUNTED_OFF;
}

static bool is_our_unnamed_salt(const PlanKey *key)
{
    return key && key->flags & KEY_HELPER && key->flags & KEY_EXPRESSION;
}

bool sides_salted_at(const Sides *sides, uint32_t position)
{
    const PlanKey *left = sides_key(sides, SIDE_LEFT, position), *right = sides_key(sides, SIDE_RIGHT, position);
    if (position == 0 || !left)
        return false;
    return sides_plainly_salted_at(sides, position) || (sides->is_repartition && is_arbitrary(left)) ||
           is_our_unnamed_salt(left) || is_our_unnamed_salt(right) || is_hidden_salt(left, right) ||
           is_hidden_salt(right, left);
}
