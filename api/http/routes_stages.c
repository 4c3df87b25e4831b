/* A run's stages: a page of them, or all. */
#include "api/http/reply_report.h"
#include "api/http/routes.h"
#include "api/render/stages.h"
#include "base/spool.h"
#include "service/runs/stage_pages.h"

enum { HTTP_OK = 200, HELD_BYTES = 4 * MIB /* a longer reply waits in a temporary file */ };

typedef struct {
    StageWriter writer;
    Source *spool;
} StageListing;

static void listing_clear(StageListing *listing)
{
    stage_writer_clear(&listing->writer);
    source_free(listing->spool);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StageListing, listing_clear)

static bool move_to_spool(StageListing *listing, GError **error)
{
    GString *out = listing->writer.out;
    if ((!listing->spool && !(listing->spool = spool_new(error))) ||
        !spool_append(listing->spool, out->str, out->len, error))
        return false;
    g_string_truncate(out, 0);
    return true;
}

static bool add_stage(void *context, const Stage *stage, GError **error)
{
    StageListing *listing = context;
    stage_writer_add(&listing->writer, stage);
    return listing->writer.out->len < HELD_BYTES || move_to_spool(listing, error);
}

static bool get_stages(Request *request, GError **error)
{
    int format = request_query_choice(request, "format", PROSE_FORMATS, error);
    Page page;
    int64_t stage_id = -1;
    if (format < 0 || !request_page(request, &page, error) ||
        !request_query_int(request, "stage", 0, INT64_MAX, &stage_id, error))
        return false;
    bool is_paged = request_query(request, "limit") || request_query(request, "offset") || stage_id >= 0;
    if (request_query(request, "offset"))
        stage_id = -1; /* the links to other pages have both */
    g_auto(StageListing) listing = {stage_writer_start(format)};
    StageRequest stages = {page.offset, is_paged ? page.limit : INT64_MAX, add_stage, &listing};
    const char *run_id = request_path(request, "id");
    if (!stored_run_list_stages(request_service(request), run_id, stage_id, &stages, &page.total, error))
        return false;
    page.offset = stages.offset;
    g_autoptr(json_t) links = is_paged ? json_pack("{s:I}", "offset", (json_int_t)page.offset) : NULL;
    if (links)
        page_add_links(request, &page, listing.writer.count, page.offset + listing.writer.count < page.total, links);
    stage_writer_finish(&listing.writer, links);
    if (!listing.spool)
        return reply_text(request, HTTP_OK, format_media_type(format), g_steal_pointer(&listing.writer.out));
    return move_to_spool(&listing, error) &&
           reply_spool(request, HTTP_OK, format_media_type(format), g_steal_pointer(&listing.spool));
}

const Route stage_routes[] = {
    {"GET", "/v1/runs/{id}/stages", get_stages, ROUTE_HEAVY_READ, "format stage " PAGE_PARAMETERS},
    {0},
};
