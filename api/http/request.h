/* A request as its handler sees it. A handler blocks as it likes, on a thread of its own. It either calls one reply_
 * function and returns true, or sets *error, which becomes a problem document:
 *
 *     USAGE 400, NOT_FOUND 404, CONFLICT 409, TOO_LARGE 413, BAD_INPUT 422, BUSY 503, DISK_FULL 507, others 500.
 *
 * What a request lends lasts until the handler returns. Parameters are decoded, valid UTF-8 and never empty. */
#pragma once

#include "base/json.h"
#include "base/source.h"
#include "service/service.h"

typedef struct Request Request;

const Service *request_service(const Request *request);
const char *request_path(const Request *request, const char *name); /* the part at {name} in the route's path */
const char *request_header(const Request *request, const char *name);
bool request_may_write(const Request *request); /* false for the read-only token */
const char *request_origin(Request *request);   /* the site as the client reached it: "http://host:8080" */
const char *request_base_url(Request *request); /* the same, with the prefix under which a proxy has the service */

const char *request_query(const Request *request, const char *name);      /* NULL if absent */
const char *const *request_query_all(Request *request, const char *name); /* ends with NULL */
/* Leaves *value alone if the parameter is absent. */
bool request_query_int(const Request *request, const char *name, int64_t min, int64_t max, int64_t *value,
                       GError **error);
/* The place of the value among `choices` ("json|text"): 0 if it is absent, -1 with *error set if it is none of them. */
int request_query_choice(const Request *request, const char *name, const char *choices, GError **error);

/* The raw body of a POST or PUT, while it arrives. An upload that is cut off reads as an error, never as the end. */
Source *request_body(Request *request);
/* Receives a multipart body whose fields are among `names` (ends with NULL). fields[i] is lent, or NULL if absent. */
bool request_form(Request *request, const char *const *names, Source **fields, GError **error);

#define PAGE_PARAMETERS "limit offset"
typedef struct {
    int64_t offset, limit;
    int64_t fetch; /* how many items to give reply_page: one over the limit, which shows whether there are more */
    int64_t total; /* on all pages; for the handler to set */
} Page;
bool request_page(const Request *request, Page *page, GError **error);
/* Adds `total`, and the paths of the `next` and the `previous` page or null. The page holds `shown` items. */
void page_add_links(const Request *request, const Page *page, int64_t shown, bool has_more, json_t *reply);

/* These take over the value or text that they are given, and return true. */
bool reply_json(Request *request, int status, json_t *value);
bool reply_text(Request *request, int status, const char *content_type, GString *text);
bool reply_spool(Request *request, int status, const char *content_type, Source *spool); /* for a long text */
bool reply_page(Request *request, const Page *page, const char *name, json_t *items);    /* {name: items}, and links */
bool reply_embedded(Request *request, const char *content_type, const char *path);
bool reply_empty(Request *request); /* 204 */
void reply_header(Request *request, const char *name, const char *format, ...) G_GNUC_PRINTF(3, 4);

#define TEXT_PLAIN "text/plain; charset=utf-8"
