#include "model/plugin_report.h"

void plugin_report_free(PluginReport *report)
{
    if (!report)
        return;
    g_hash_table_unref(report->shuffles);
    run_free(report->run);
    arena_free(report->arena);
}

const CountedShuffle *plugin_report_shuffle(const PluginReport *report, int64_t metric_id)
{
    return g_hash_table_lookup(report->shuffles, &metric_id);
}

Type plugin_wire_type(Type type)
{
    if (type.kind == TYPE_DATE)
        return (Type){TYPE_INT};
    if (type.kind == TYPE_TIMESTAMP || type.kind == TYPE_TIMESTAMP_NTZ)
        return (Type){TYPE_BIGINT};
    return type;
}
