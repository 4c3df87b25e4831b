#include "model/query.h"

#include <glib.h>

#include "base/hash.h"

const char *input_kind_name(InputKind kind)
{
    static const char *const names[] = {
        [INPUT_UNKNOWN] = "unknown", [INPUT_STORED] = "stored", [INPUT_FILTERED] = "filtered",
        [INPUT_DERIVED] = "derived", [INPUT_JOINED] = "joined", [INPUT_UNITED] = "united"};
    return names[kind];
}

bool name_is_helper(const char *name, size_t length)
{
    /* Spark makes a column `_extract_FIELD` of a struct's field, and infers filters on it. */
    const size_t extract_length = strlen("_extract");
    size_t start = length > extract_length && memcmp(name, "_extract", extract_length) == 0 ? extract_length : 0;
    while (start < length && name[start] == '_')
        start++;
    return length - start >= strlen("unskew") && memcmp(name + start, "unskew", strlen("unskew")) == 0;
}

const char *call_site_in_users_code(const char *place)
{
    /* What Spark logs when Python, a thread pool or a server made the call. */
    static const char *const go_betweens[] = {"NativeMethodAccessorImpl.",
                                              "DirectMethodHandleAccessor.",
                                              "CompletableFuture.",
                                              "FutureTask.",
                                              "ThreadPoolExecutor.",
                                              "AccessController.",
                                              "Thread.",
                                              "Method.",
                                              "<unknown>",
                                              "SparkExecuteStatementOperation.",
                                              "SparkSQLCLIDriver.",
                                              "SparkSQLDriver.",
                                              "SparkConnect",
                                              "ExecuteThreadRunner.",
                                              "SQLExecution.",
                                              "java_gateway."};
    const char *slash = strrchr(place, '/'), *at = strstr(place, " at "), *line = strrchr(place, ':');
    const char *file = slash ? slash + 1 : at ? at + strlen(" at ") : place;
    if (!line || line <= file || line[1] < '1' || line[1] > '9' || strpbrk(file, "=?@'\"") || strstr(place, "/pyspark"))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(go_betweens); i++)
        if (g_str_has_prefix(file, go_betweens[i]))
            return NULL;
    return file;
}

const PlanNode *node_next_sibling(const PlanNode *node)
{
    const PlanNode *parent = node->parent;
    return parent && node + node->size < parent + parent->size ? node + node->size : NULL;
}

const PlanNode *node_child(const PlanNode *node, uint32_t position)
{
    const PlanNode *child = node->size > 1 ? node + 1 : NULL;
    for (; child && position > 0; position--)
        child = node_next_sibling(child);
    return child;
}

const PlanNode *node_unwrap(const PlanNode *node)
{
    while (node && node->kind == NODE_WRAPPER && node->size > 1)
        node++;
    return node;
}

bool node_ends_stage(const PlanNode *node)
{
    return node->kind == NODE_EXCHANGE || node->kind == NODE_BROADCAST || node->kind == NODE_SUBQUERY;
}

bool node_is_shuffled_join(const PlanNode *node)
{
    return node->kind == NODE_SORT_MERGE_JOIN || node->kind == NODE_HASH_JOIN;
}

bool node_is_join(const PlanNode *node)
{
    return node_is_shuffled_join(node) || node->kind == NODE_BROADCAST_JOIN || node->kind == NODE_LOOP_JOIN;
}

bool node_calls(const PlanNode *node, const char *function)
{
    for (uint32_t i = 0; i < node->call_count; i++)
        if (g_str_equal(node->calls[i].name, function))
            return true;
    return false;
}

bool query_link(Query *query)
{
    PlanNode *open = NULL;
    for (uint32_t i = 0; i < query->node_count; i++) {
        PlanNode *node = &query->nodes[i];
        while (open && node >= open + open->size)
            open = open->parent;
        size_t room = open ? (size_t)(open + open->size - node) : query->node_count;
        if (node->size == 0 || node->size > room || (!open && node->size != query->node_count))
            return false;
        node->parent = open;
        open = node;
    }
    return true;
}

uint64_t query_hash_origin(const Query *query, uint64_t seed)
{
    const QueryOrigin *origin = &query->origin;
    const uint64_t parts[] = {origin->label, origin->target, origin->action, origin->is_code, query->result};
    return hash_text(origin->where.call_site, hash_bytes(parts, sizeof parts, seed));
}
