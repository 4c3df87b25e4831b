/* Sections are in order within, and nearly so among themselves, so listing them is a merge of few at a time. */
#include "service/runs/stage_pages.h"

#include "service/runs/lookup.h"
#include "storage/sections.h"

typedef struct {
    Run *section;
    uint32_t next;
} Opened;

typedef struct {
    const Sections *sections;
    uint32_t next_entry;
    GArray *opened; /* each has a stage left */
} Merge;

static void opened_clear(void *opened)
{
    run_free(((Opened *)opened)->section);
}

static const Stage *next_stage_of(const Opened *opened)
{
    return &opened->section->stages[opened->next];
}

static Opened *find_first(const Merge *merge)
{
    Opened *first = NULL;
    for (size_t i = 0; i < merge->opened->len; i++) {
        Opened *opened = &g_array_index(merge->opened, Opened, i);
        if (!first || stage_compare(next_stage_of(opened), next_stage_of(first)) < 0)
            first = opened;
    }
    return first;
}

/* Opens the next section, and passes over its stages with ids below `least_id`, which it counts. */
static bool open_next(Merge *merge, int64_t least_id, int64_t *passed, GError **error)
{
    Opened opened = {sections_open(merge->sections, &merge->sections->entries[merge->next_entry++], error)};
    if (!opened.section)
        return false;
    while (opened.next < opened.section->stage_count && next_stage_of(&opened)->id < least_id)
        opened.next++;
    *passed += opened.next;
    if (opened.next < opened.section->stage_count)
        g_array_append_val(merge->opened, opened);
    else
        run_free(opened.section);
    return true;
}

/* Goes to the start of a section that is surely not past `offset`, and counts the stages before it. */
static bool leap(Merge *merge, int64_t offset, int64_t *passed, GError **error)
{
    const SectionEntry *entries = merge->sections->entries;
    uint32_t target = 0;
    for (int64_t before = 0; target + 1 < merge->sections->count && before + entries[target].stages <= offset; target++)
        before += entries[target].stages;
    while (merge->next_entry < target) {
        if (entries[merge->next_entry].last_stage < entries[target].first_stage)
            *passed += entries[merge->next_entry++].stages;
        else if (!open_next(merge, entries[target].first_stage, passed, error))
            return false;
    }
    return true;
}

static bool list_sections(const Sections *sections, const StageRequest *request, GError **error)
{
    g_autoptr(GArray) opened = g_array_new(FALSE, FALSE, sizeof(Opened));
    g_array_set_clear_func(opened, opened_clear);
    Merge merge = {sections, 0, opened};
    int64_t place = 0;
    if (!leap(&merge, request->offset, &place, error))
        return false;
    while (place - request->offset < request->limit) {
        Opened *first = find_first(&merge);
        if (merge.next_entry < sections->count &&
            (!first || sections->entries[merge.next_entry].first_stage <= next_stage_of(first)->id)) {
            if (!open_next(&merge, 0, &place, error))
                return false;
            continue;
        }
        if (!first)
            break;
        if (place++ >= request->offset && !request->take(request->context, next_stage_of(first), error))
            return false;
        if (++first->next == first->section->stage_count)
            g_array_remove_index_fast(opened, first - (Opened *)opened->data);
    }
    return true;
}

bool run_list_stages(const Run *run, const StageRequest *request, GError **error)
{
    if (run->excerpt) {
        g_autoptr(Arena) arena = arena_new();
        Sections sections;
        return sections_on_shelf(run->shelf, arena, &sections, error) && list_sections(&sections, request, error);
    }
    for (int64_t place = request->offset; place < run->stage_count && place - request->offset < request->limit; place++)
        if (!request->take(request->context, &run->stages[place], error))
            return false;
    return true;
}

static int64_t count_stages_below(const Run *run, int64_t stage_id)
{
    int64_t count = 0;
    while (count < run->stage_count && run->stages[count].id < stage_id)
        count++;
    return count;
}

/* Returns -1 with *error set if a section cannot be read. */
static int64_t count_sections_below(const Sections *sections, int64_t stage_id, GError **error)
{
    int64_t count = 0;
    for (uint32_t i = 0; i < sections->count && sections->entries[i].first_stage < stage_id; i++) {
        if (sections->entries[i].last_stage < stage_id) {
            count += sections->entries[i].stages;
            continue;
        }
        g_autoptr(Run) section = sections_open(sections, &sections->entries[i], error);
        if (!section)
            return -1;
        count += count_stages_below(section, stage_id);
    }
    return count;
}

bool stored_run_list_stages(const Service *service, const char *run_id, int64_t stage_id, StageRequest *request,
                            int64_t *total, GError **error)
{
    g_autoptr(Arena) arena = arena_new();
    g_autoptr(Transaction) transaction = database_read(service->database, error);
    const RunSummary *summary = transaction ? lookup_run(transaction, run_id, arena, error) : NULL;
    Sections sections;
    if (!summary || !sections_stored(transaction, summary->key, arena, &sections, error))
        return false;
    *total = summary->stages;
    g_autoptr(Run) whole = sections.count ? NULL : stored_run_facts(transaction, summary, error);
    if (!sections.count && !whole)
        return false;
    if (stage_id >= 0) {
        int64_t below = whole ? count_stages_below(whole, stage_id) : count_sections_below(&sections, stage_id, error);
        if (below < 0)
            return false;
        int64_t place = MIN(below, MAX(*total - 1, 0));
        request->offset = place - place % request->limit;
    }
    return whole ? run_list_stages(whole, request, error) : list_sections(&sections, request, error);
}
