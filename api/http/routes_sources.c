/* How the folders and History Servers that the service follows are doing. */
#include "api/http/internal.h"
#include "service/fleet/follower.h"

static json_t *unreadable_json(const FollowerStatus *status)
{
    json_t *logs = json_array();
    for (size_t i = 0; i < status->latest_unreadable_count; i++) {
        const UnreadableLog *log = &status->latest_unreadable[i];
        json_array_append_new(logs, json_pack("{s:s, s:s, s:I}", "log", log->name, "detail", log->detail, "time_ms",
                                              (json_int_t)log->time_ms));
    }
    return logs;
}

static json_t *source_json(const FollowerStatus *status)
{
    return json_pack("{s:s, s:s, s:s?, s:o?, s:I, s:I, s:I, s:I, s:o}", "kind", status->kind, "location",
                     status->location, "error", status->error, "listed_ms",
                     status->listed_ms ? json_integer(status->listed_ms) : NULL, "lag_ms", (json_int_t)status->lag_ms,
                     "logs", (json_int_t)status->logs, "waiting", (json_int_t)status->waiting, "unreadable",
                     (json_int_t)status->unreadable, "errors", unreadable_json(status));
}

static bool get_sources(Request *request, G_GNUC_UNUSED GError **error)
{
    const GPtrArray *followers = request->config->followers;
    json_t *sources = json_array();
    for (guint i = 0; i < followers->len; i++) {
        FollowerStatus status = follower_status(followers->pdata[i], request->arena);
        json_array_append_new(sources, source_json(&status));
    }
    return reply_json(request, MHD_HTTP_OK, json_pack("{s:o}", "sources", sources));
}

void sources_print_metrics(Request *request, GString *text)
{
    static const struct {
        const char *name, *type, *help;
    } metrics[] = {
        {"unskew_source_up", "gauge", "Whether the last look at the source worked."},
        {"unskew_source_lag_seconds", "gauge", "All that the source showed this long ago has been dealt with."},
        {"unskew_source_logs", "gauge", "Logs that the source shows."},
        {"unskew_source_waiting_logs", "gauge", "Logs that are new or have grown, and are yet to be read."},
        {"unskew_source_unreadable_logs", "gauge", "Logs that could not be read."},
        {"unskew_source_reads_total", "counter", "Times that a log was read."},
        {"unskew_source_errors_total", "counter", "Logs found unreadable, and looks at the source that failed."},
    };
    const GPtrArray *followers = request->config->followers;
    FollowerStatus *statuses = arena_array(request->arena, FollowerStatus, followers->len);
    for (guint i = 0; i < followers->len; i++)
        statuses[i] = follower_status(followers->pdata[i], request->arena);
    for (size_t metric = 0; followers->len && metric < G_N_ELEMENTS(metrics); metric++) {
        metrics_print_heading(text, metrics[metric].name, metrics[metric].type, metrics[metric].help);
        for (const FollowerStatus *status = statuses; status < statuses + followers->len; status++) {
            const double values[] = {status->listed_ms && !status->error,
                                     status->lag_ms / 1e3,
                                     status->logs,
                                     status->waiting,
                                     status->unreadable,
                                     status->reads,
                                     status->failures};
            metrics_print_sample(text, metrics[metric].name, "source", status->location, values[metric]);
        }
    }
}

const Route source_routes[] = {
    {"GET", "/v1/sources", get_sources},
    {0},
};
