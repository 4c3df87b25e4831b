#include "storage/sections.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/spool.h"
#include "storage/facts/facts.h"

/* Stands before each section's facts on a shelf. */
typedef struct {
    SectionEntry entry;
    int64_t length;
} Label;

bool shelf_add(Source **shelf, const Run *section, GError **error)
{
    if (section->stage_count == 0)
        return true;
    if (!*shelf && !(*shelf = spool_new(error)))
        return false;
    g_autoptr(GBytes) facts = run_facts_encode(section);
    const Stage *first = section->stages, *last = first + section->stage_count - 1;
    Label label = {{spool_length(*shelf), first->id, last->id, section->stage_count}, g_bytes_get_size(facts)};
    return spool_append(*shelf, &label, sizeof label, error) &&
           spool_append(*shelf, g_bytes_get_data(facts, NULL), label.length, error);
}

static bool read_shelf(const Source *shelf, int64_t place, void *buffer, size_t length, GError **error)
{
    return pread(shelf->fd, buffer, length, place) == (ssize_t)length ||
           fail(error, ERROR_IO, "cannot read a temporary file: %s", g_strerror(errno));
}

static GBytes *take_from_shelf(const Source *shelf, const SectionEntry *entry, GError **error)
{
    Label label;
    if (!read_shelf(shelf, entry->key, &label, sizeof label, error))
        return NULL;
    g_autofree void *facts = g_malloc(label.length);
    if (!read_shelf(shelf, entry->key + (int64_t)sizeof label, facts, label.length, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&facts), label.length);
}

static int compare_first_stages(const void *a, const void *b)
{
    int64_t left = ((const SectionEntry *)a)->first_stage, right = ((const SectionEntry *)b)->first_stage;
    return (left > right) - (left < right);
}

static void keep_entries(Sections *sections, const GArray *entries, Arena *arena)
{
    sections->entries = arena_copy(arena, entries->data, entries->len, sizeof(SectionEntry));
    sections->count = entries->len;
}

bool sections_on_shelf(const Source *shelf, Arena *arena, Sections *sections, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(SectionEntry));
    for (int64_t place = 0, end = shelf ? spool_length(shelf) : 0; place != end;) {
        Label label;
        if (!read_shelf(shelf, place, &label, sizeof label, error))
            return false;
        g_array_append_val(entries, label.entry);
        place += (int64_t)sizeof label + label.length;
    }
    g_array_sort(entries, compare_first_stages);
    *sections = (Sections){.shelf = shelf};
    keep_entries(sections, entries, arena);
    return true;
}

bool sections_stored(Transaction *transaction, int64_t run_key, Arena *arena, Sections *sections, GError **error)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(SectionEntry));
    for (Statement *query = query_start(transaction, "run_sections_list", SQL_INT(run_key)); query_next(query);) {
        SectionEntry entry = {query_int(query, 0), query_int(query, 1), query_int(query, 2), query_int(query, 3)};
        g_array_append_val(entries, entry);
    }
    *sections = (Sections){.transaction = transaction};
    keep_entries(sections, entries, arena);
    return transaction_check(transaction, error);
}

Run *sections_open(const Sections *sections, const SectionEntry *entry, GError **error)
{
    if (sections->shelf) {
        g_autoptr(GBytes) facts = take_from_shelf(sections->shelf, entry, error);
        return facts ? run_facts_decode(g_bytes_get_data(facts, NULL), g_bytes_get_size(facts), error) : NULL;
    }
    Statement *query = query_start(sections->transaction, "run_section_get", SQL_INT(entry->key));
    size_t length = 0;
    const void *facts = query_next(query) ? query_blob(query, 0, &length) : NULL;
    return transaction_check(sections->transaction, error) ? run_facts_decode(facts, length, error) : NULL;
}

void stored_sections_clear(Transaction *transaction, int64_t run_key)
{
    query_run(transaction, "run_sections_clear", SQL_INT(run_key));
}

bool stored_sections_add(Transaction *transaction, int64_t run_key, const Source *shelf, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    Sections sections;
    if (!sections_on_shelf(shelf, arena, &sections, error))
        return false;
    for (const SectionEntry *entry = sections.entries; entry < sections.entries + sections.count; entry++) {
        g_autoptr(GBytes) facts = take_from_shelf(shelf, entry, error);
        if (!facts)
            return false;
        query_run(transaction, "run_section_add", SQL_INT(run_key), SQL_INT(entry->first_stage),
                  SQL_INT(entry->last_stage), SQL_INT(entry->stages),
                  SQL_BLOB(g_bytes_get_data(facts, NULL), g_bytes_get_size(facts)));
    }
    return true;
}
