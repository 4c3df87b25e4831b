#include "api/http/reply_report.h"

#include "api/render/junit.h"

const char *format_media_type(OutputFormat format)
{
    static const char *const types[] = {[OUTPUT_JSON] = "application/json",
                                        [OUTPUT_TEXT] = TEXT_PLAIN,
                                        [OUTPUT_MARKDOWN] = "text/markdown; charset=utf-8",
                                        [OUTPUT_JUNIT] = "application/xml"};
    return types[format];
}

Prose prose_in(OutputFormat format)
{
    return (Prose){g_string_new(NULL), format == OUTPUT_MARKDOWN};
}

bool reply_prose(Request *request, int status, Prose *prose)
{
    return reply_text(request, status, format_media_type(prose->markdown ? OUTPUT_MARKDOWN : OUTPUT_TEXT), prose->out);
}

bool reply_gate(Request *request, int status, OutputFormat format, const Gate *gate)
{
    if (format == OUTPUT_JSON)
        return reply_json(request, status, gate_json(gate));
    if (format == OUTPUT_JUNIT)
        return reply_text(request, status, format_media_type(format), junit_document(gate));
    Prose prose = prose_in(format);
    gate_append(&prose, gate);
    return reply_prose(request, status, &prose);
}

bool reply_report(Request *request, int status, OutputFormat format, const Report *report, const Gate *gate)
{
    if (format == OUTPUT_JSON)
        return reply_json(request, status, gated_report_json(report, gate));
    if (format == OUTPUT_JUNIT)
        return reply_gate(request, status, format, gate ? gate : gate_by_default(report));
    Prose prose = prose_in(format);
    gated_report_append(&prose, report, gate);
    return reply_prose(request, status, &prose);
}
