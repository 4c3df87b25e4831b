#include "parsers/log/cluster.h"

#include <xxhash.h>

/* Far beyond any cluster, so that a made-up log cannot fill the memory or overflow the sum. */
enum { MOST_EXECUTORS = 1000000, MOST_CORES_EACH = 100000 };

void cluster_fold(Cluster *cluster, const Event *event)
{
    if (!cluster->executors)
        cluster->executors = g_hash_table_new(NULL, NULL);
    Slice id = event->other.executor_id;
    void *key = GSIZE_TO_POINTER(XXH3_64bits(id.at, id.length));
    cluster->cores -= (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(cluster->executors, key));
    g_hash_table_remove(cluster->executors, key);
    if (event->kind != EVENT_EXECUTOR_ADDED || g_hash_table_size(cluster->executors) >= MOST_EXECUTORS)
        return;
    int64_t cores = MIN(event->other.executor_cores, MOST_CORES_EACH);
    g_hash_table_insert(cluster->executors, key, GSIZE_TO_POINTER(cores));
    cluster->cores += cores;
    cluster->peak_cores = MAX(cluster->peak_cores, cluster->cores);
}

void cluster_clear(Cluster *cluster)
{
    g_clear_pointer(&cluster->executors, g_hash_table_unref);
}
