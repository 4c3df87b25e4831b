/* The plugin's two calls, and what a job's owners see and do of its cures. */
#include "api/http/reply_report.h"
#include "api/http/routes.h"
#include "api/render/cures.h"
#include "service/cures/cures.h"

enum { HTTP_OK = 200 };

static bool fetch_cures(Request *request, GError **error)
{
    GString *answer =
        cures_fetch(request_service(request), request_query(request, "job"), request_query(request, "app_name"), error);
    return answer && reply_text(request, HTTP_OK, "application/json", answer);
}

static bool post_report(Request *request, GError **error)
{
    GString *answer =
        cures_take_report(request_service(request), request_body(request), request_query(request, "job"), error);
    return answer && reply_text(request, HTTP_OK, "application/json", answer);
}

static bool get_cures(Request *request, GError **error)
{
    const char *job = request_path(request, "job");
    int format = request_query_choice(request, "format", PROSE_FORMATS, error);
    g_autoptr(Arena) arena = arena_new();
    Page page;
    JobCures cures;
    if (format < 0 || !request_page(request, &page, error) ||
        !cures_of_job(request_service(request), job, page.offset, page.limit, arena, &cures, error))
        return false;
    if (format != OUTPUT_JSON) {
        Prose prose = prose_in(format);
        cures_append(&prose, job, cures.page, cures.total_saved_ms);
        return reply_prose(request, HTTP_OK, &prose);
    }
    json_t *reply = json_pack("{s:s, s:I, s:o}", "job", job, "total_saved_ms", (json_int_t)cures.total_saved_ms,
                              "cures", cures_json(cures.page));
    int64_t shown = (int64_t)cures.page.count;
    page.total = cures.total;
    page_add_links(request, &page, shown, shown && page.offset + shown < cures.total, reply);
    return reply_json(request, HTTP_OK, reply);
}

static bool put_control(Request *request, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    const Cure *cure = cures_control(request_service(request), request_path(request, "job"),
                                     request_path(request, "id"), request_body(request), arena, error);
    return cure && reply_json(request, HTTP_OK, cure_json(cure));
}

const Route cure_routes[] = {
    {"GET", "/v1/plugin/cures", fetch_cures, ROUTE_FOR_JOBS, "job app_name"},
    {"POST", "/v1/plugin/reports", post_report, ROUTE_FOR_JOBS | ROUTE_WRITES | ROUTE_HEAVY, "job"},
    {"GET", "/v1/jobs/{job}/cures", get_cures, 0, "format " PAGE_PARAMETERS},
    {"PUT", "/v1/jobs/{job}/cures/{id}", put_control, ROUTE_WRITES},
    {0},
};
