/* Replies with a report or a gate, in the format that the request asks for. */
#pragma once

#include "api/http/request.h"
#include "api/render/gate.h"

const char *format_media_type(OutputFormat format);

/* An empty document in a format for people, and the reply that takes it over. */
Prose prose_in(OutputFormat format);
bool reply_prose(Request *request, int status, Prose *prose);

bool reply_gate(Request *request, int status, OutputFormat format, const Gate *gate);
/* `gate` may be NULL. */
bool reply_report(Request *request, int status, OutputFormat format, const Report *report, const Gate *gate);
