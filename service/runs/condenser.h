/* Makes a long run's excerpt (model/excerpt.h) from its sections, as they come.
 * Memory: one section, and a few stages for each different operator. */
#pragma once

#include "parsers/log/section_sink.h"
#include "service/service.h"
#include "storage/sections.h"

/* Names the diagnosis and the severity bands, on which excerpts and stored findings depend. */
const char *current_rules(const Service *service, Arena *arena);

/* For reading logs. With `shelves`, a long run keeps all its sections, so that it can be stored or list its stages. */
SectionSink condenser_sink(const Service *service, bool shelves);

/* Each of these gives a new run, which shares no more than the memory of what it is given. */

/* Makes an excerpt again, under today's rules. */
Run *condense_again(const Service *service, const Run *excerpt, const Sections *sections, GError **error);
/* The run as it is to be stored: itself if it is short, else an excerpt with its sections on its shelf. */
Run *condense_whole(const Service *service, const Run *run, GError **error);
/* The same for a run and the stages that came after it, with the header of `part`. Only sections that `run` did not
 * have are on the shelf. */
Run *condense_with(const Service *service, Run *run, Run *part, GError **error);
