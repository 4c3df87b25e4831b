/* The walk over a query's plan. */
#include "storage/facts/codes.h"

#define HASH(field) BOUNDED(field, G_MAXUINT64)

static void transfer_keys(Tape *tape, PlanKeys *keys)
{
    EACH (key, keys->items, keys->count) {
        TEXT(key->name);
        TEXT(key->type);
        TEXT(key->table);
        SET(key->id, (int64_t)transfer_up_to(tape, key->id + 1, 2 * QUANTITY_MAX) - 1);
        BOUNDED(key->flags, G_MAXUINT32);
        tape->broken |= !key->name;
        if (tape->format >= 2) {
            TEXT(key->expression);
            TEXT(key->column);
            HASH(key->lineage);
        }
    }
}

static void transfer_aqe_read(Tape *tape, AqeRead *read)
{
    NUMBER(read->tasks);
    NUMBER(read->skewed_partitions);
    NUMBER(read->skewed_splits);
    NUMBER(read->largest_task);
    transfer_spread(tape, &read->believed_bytes);
    if (tape->format >= 2)
        NUMBER(read->empty_partitions);
}

static void transfer_format_2_fields(Tape *tape, PlanNode *node)
{
    NUMBER(node->made_partitions);
    NUMBER(node->advisory_bytes);
    TEXT(node->former_table);
    HASH(node->source);
    HASH(node->filter_shape);
    BOUNDED(node->filter_number, G_MAXUINT32);
    for (PlanInput *input = node->inputs; input < node->inputs + G_N_ELEMENTS(node->inputs); input++) {
        CODE(input->kind, input_kind_codes);
        BOUNDED(input->is_folder, 1);
        TEXT(input->table);
        HASH(input->source);
    }
}

static void transfer_origin(Tape *tape, QueryOrigin *origin)
{
    TEXT(origin->where.description);
    TEXT(origin->where.writes);
    TEXT(origin->where.call_site);
    HASH(origin->label);
    HASH(origin->target);
    HASH(origin->action);
    BOUNDED(origin->is_code, 1);
}

/* Of the metric ids only `read_id` is still needed: it is the same wherever a reused exchange stands. */
static void transfer_node(Tape *tape, PlanNode *node)
{
    TEXT(node->name);
    CODE(node->kind, node_kind_codes);
    BOUNDED(node->flags, G_MAXUINT32);
    BOUNDED(node->size, G_MAXUINT32);
    CODE(node->join_type, join_type_codes);
    transfer_keys(tape, &node->keys[0]);
    transfer_keys(tape, &node->keys[1]);
    EACH (call, node->calls, node->call_count) {
        TEXT(call->name);
        TEXT(call->column);
        TEXT(call->alias);
        tape->broken |= !call->name;
        if (tape->format >= 2) {
            TEXT(call->expression);
            BOUNDED(call->frame, G_MAXUINT32);
        }
    }
    CODE(node->spread, spread_codes);
    CODE(node->origin, origin_codes);
    NUMBER(node->partitions);
    TEXT(node->table);
    TEXT(node->format);
    NUMBER(node->files);
    BOUNDED(node->read_id, QUANTITY_MAX + 1);
    if (node->kind == NODE_AQE_READ) {
        SET(node->read, tape->out ? NULL : arena_array(tape->run->arena, AqeRead, 1));
        transfer_aqe_read(tape, node->read);
    }
    tape->broken |= !node->name;
    if (tape->format >= 2)
        transfer_format_2_fields(tape, node);
}

void transfer_query(Tape *tape, Query *query)
{
    NUMBER(query->execution_id);
    if (tape->format >= 2) {
        transfer_origin(tape, &query->origin);
        HASH(query->result);
    }
    EACH (node, query->nodes, query->node_count)
        transfer_node(tape, node);
    tape->broken |= !tape->out && !query_link(query);
}
