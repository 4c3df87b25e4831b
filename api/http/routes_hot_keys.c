#include "api/http/routes.h"
#include "api/render/catalog.h"
#include "service/history/totals.h"

enum { POSTED_HEAD_KEYS = 100, SHOWN_HEAD_KEYS = 1000 };

static bool post_counts(Request *request, GError **error)
{
    CountsNotes notes = {request_query_all(request, "key_type"), -1};
    int dialect = request_query_choice(request, "dialect", DIALECT_NAMES, error);
    int redefine = dialect < 0 ? -1 : request_query_choice(request, "redefine", "false|true", error);
    if (redefine < 0 || !request_query_int(request, "rows", 0, COUNTS_MAX_ROWS, &notes.rows, error))
        return false;
    notes.dialect = dialect;
    notes.redefine = redefine;
    g_autoptr(HotKeyTable) table =
        hot_keys_post(request_service(request), request_path(request, "table"), request_body(request), &notes, error);
    return table && reply_json(request, 201, render_hot_key_table_json(table, POSTED_HEAD_KEYS));
}

static bool get_table(Request *request, GError **error)
{
    int64_t version = 0, limit = SHOWN_HEAD_KEYS;
    if (!request_query_int(request, "version", 1, INT64_MAX, &version, error) ||
        !request_query_int(request, "limit", 0, INT32_MAX, &limit, error))
        return false;
    g_autoptr(HotKeyTable) table =
        hot_keys_load(request_service(request), request_path(request, "table"), version, error);
    return table && reply_json(request, 200, render_hot_key_table_json(table, limit));
}

static bool reply_snapshots(Request *request, const char *table, const char *list_name, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Page page;
    Snapshots snapshots;
    return request_page(request, &page, error) &&
           hot_keys_list(request_service(request), table, page.offset, page.fetch, arena, &snapshots, error) &&
           totals_of_list(request_service(request), LIST_SNAPSHOTS, table, &page.total, error) &&
           reply_page(request, &page, list_name, render_snapshots_json(snapshots));
}

static bool list_tables(Request *request, GError **error)
{
    return reply_snapshots(request, NULL, "tables", error);
}

static bool get_history(Request *request, GError **error)
{
    return reply_snapshots(request, request_path(request, "table"), "snapshots", error);
}

static bool delete_table(Request *request, GError **error)
{
    return hot_keys_delete(request_service(request), request_path(request, "table"), error) && reply_empty(request);
}

const Route hot_key_routes[] = {
    {"GET", "/v1/hot-keys", list_tables, 0, PAGE_PARAMETERS},
    {"POST", "/v1/hot-keys/{table}", post_counts, ROUTE_WRITES | ROUTE_HEAVY, "key_type* rows dialect redefine"},
    {"GET", "/v1/hot-keys/{table}", get_table, 0, "version limit"},
    {"DELETE", "/v1/hot-keys/{table}", delete_table, ROUTE_WRITES, ""},
    {"GET", "/v1/hot-keys/{table}/history", get_history, 0, PAGE_PARAMETERS},
    {0},
};
