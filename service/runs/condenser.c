#include "service/runs/condenser.h"

#include <inttypes.h>
#include <pthread.h>

#include "model/excerpt.h"
#include "service/diagnose/diagnose.h"
#include "storage/facts/facts.h"

/* The sections' excerpts pile up until they have doubled and grown by this many stages, and are then made one. */
enum { PILE_STAGES = 200 };

typedef struct {
    const Service *service;
    bool shelves;
    Source *shelf;
    GPtrArray *pile;
    int64_t piled_stages, piled_nodes, stages_when_one;
    /* While a log is read, each section is taken on a thread of its own, and no more is touched until that ends. */
    pthread_t thread;
    bool has_thread;
    Run *section;
    GError *failure;
} Condenser;

const char *current_rules(const Service *service, Arena *arena)
{
    return arena_printf(arena, "%d/%" PRId64 "/%" PRId64, DIAGNOSIS_VERSION, service->settings.medium_ms,
                        service->settings.high_ms);
}

static Condenser *condenser_new(const Service *service, bool shelves)
{
    Condenser *condenser = g_new(Condenser, 1);
    *condenser = (Condenser){service, shelves, .pile = g_ptr_array_new_with_free_func((GDestroyNotify)run_free)};
    return condenser;
}

static bool await_section(Condenser *condenser, GError **error)
{
    if (condenser->has_thread)
        pthread_join(condenser->thread, NULL);
    condenser->has_thread = false;
    if (!condenser->failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&condenser->failure));
    return false;
}

static void condenser_free(Condenser *condenser)
{
    await_section(condenser, NULL);
    source_free(condenser->shelf);
    g_ptr_array_unref(condenser->pile);
    g_free(condenser);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Condenser, condenser_free)

/* A copy, so that the rest of the run can be freed. */
static Run *make_excerpt(const Service *service, const Run *run)
{
    g_autoptr(Run) excerpt = diagnose_excerpt(run, service->settings.medium_ms, service->settings.high_ms);
    excerpt->excerpt->rules = current_rules(service, excerpt->arena);
    return run_facts_copy(excerpt);
}

static void pile_up(Condenser *condenser, Run *excerpt)
{
    g_ptr_array_add(condenser->pile, excerpt);
    condenser->piled_stages += excerpt->stage_count;
    for (uint32_t i = 0; i < excerpt->query_count; i++)
        condenser->piled_nodes += excerpt->queries[i]->node_count;
}

static void make_one(Condenser *condenser)
{
    g_autoptr(Run) joined = runs_join((Run *const *)condenser->pile->pdata, condenser->pile->len);
    g_ptr_array_set_size(condenser->pile, 0);
    condenser->piled_stages = condenser->piled_nodes = 0;
    pile_up(condenser, make_excerpt(condenser->service, joined));
    condenser->stages_when_one = condenser->piled_stages;
}

static bool take_section(Condenser *condenser, const Run *section, GError **error)
{
    const Limits *limits = &condenser->service->limits;
    if (condenser->shelves && !shelf_add(&condenser->shelf, section, error))
        return false;
    pile_up(condenser, make_excerpt(condenser->service, section));
    if (condenser->piled_stages > 2 * condenser->stages_when_one + PILE_STAGES ||
        condenser->piled_nodes > limits->plan_nodes)
        make_one(condenser);
    return condenser->piled_nodes <= limits->plan_nodes || fail_limit(error, limits, plan_nodes);
}

static void *take_given_section(void *state)
{
    Condenser *condenser = state;
    g_autoptr(Run) section = g_steal_pointer(&condenser->section);
    take_section(condenser, section, &condenser->failure);
    return NULL;
}

/* A thread that cannot be started only costs speed. */
static bool start_section(void *state, Run *section, GError **error)
{
    Condenser *condenser = state;
    if (!await_section(condenser, error)) {
        run_free(section);
        return false;
    }
    condenser->section = section;
    condenser->has_thread = pthread_create(&condenser->thread, NULL, take_given_section, condenser) == 0;
    if (!condenser->has_thread)
        take_given_section(condenser);
    return true;
}

static Run *finish(void *state, const Run *last, GError **error)
{
    Condenser *condenser = state;
    if (!await_section(condenser, error) || !take_section(condenser, last, error))
        return NULL;
    make_one(condenser);
    Run *run = g_ptr_array_steal_index(condenser->pile, 0);
    run->shelf = g_steal_pointer(&condenser->shelf);
    return run;
}

static void *open_shelving(const SectionSink *sink)
{
    return condenser_new(sink->context, true);
}

static void *open_discarding(const SectionSink *sink)
{
    return condenser_new(sink->context, false);
}

static void close_condenser(void *state)
{
    condenser_free(state);
}

SectionSink condenser_sink(const Service *service, bool shelves)
{
    return (SectionSink){shelves ? open_shelving : open_discarding, start_section, finish, close_condenser, service};
}

static Run *finish_with_header(Condenser *condenser, const Run *header, GError **error)
{
    g_autoptr(Run) no_stages = run_new_like(header);
    return finish(condenser, no_stages, error);
}

Run *condense_again(const Service *service, const Run *excerpt, const Sections *sections, GError **error)
{
    g_autoptr(Condenser) condenser = condenser_new(service, false);
    for (uint32_t i = 0; i < sections->count; i++) {
        g_autoptr(Run) section = sections_open(sections, &sections->entries[i], error);
        if (!section || !take_section(condenser, section, error))
            return NULL;
    }
    Run *run = finish_with_header(condenser, excerpt, error);
    if (run && run_stage_total(run) != run_stage_total(excerpt)) {
        run_free(run);
        return fail_null(error, ERROR_STORAGE, "a stored run is damaged; delete it and post its log again");
    }
    return run;
}

/* For each stage, the place of the last one that it must not be parted from: of its query, or of one that has the
 * exchange that it writes. */
static uint32_t *find_last_kin(const Run *run)
{
    g_autofree uint32_t *last_of_query = g_new0(uint32_t, run->query_count + 1);
    for (uint32_t i = 0; i < run->stage_count; i++)
        if (run->stages[i].query)
            last_of_query[run->stages[i].query->index] = i;
    g_autoptr(GHashTable) last_reader = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < run->stage_count; i++)
        for (uint32_t series = 0; series < run->stages[i].series_count; series++)
            if (run->stages[i].series[series].kind == SERIES_READ)
                g_hash_table_insert(last_reader, GSIZE_TO_POINTER(run->stages[i].series[series].id + 1),
                                    GUINT_TO_POINTER(i));
    uint32_t *last_kin = g_new(uint32_t, run->stage_count);
    for (uint32_t i = 0; i < run->stage_count; i++) {
        const Stage *stage = &run->stages[i];
        last_kin[i] = i + (i + 1 < run->stage_count && stage[1].id == stage->id);
        if (!stage->query || !stage->fragment)
            continue;
        uint32_t reader =
            GPOINTER_TO_UINT(g_hash_table_lookup(last_reader, GSIZE_TO_POINTER(stage->fragment->read_id)));
        last_kin[i] = MAX(last_kin[i], MAX(reader, last_of_query[stage->query->index]));
    }
    return last_kin;
}

static bool take_in_sections(Condenser *condenser, const Run *run, GError **error)
{
    int64_t section_stages = section_stages_under(&condenser->service->limits);
    g_autofree uint32_t *last_kin = find_last_kin(run);
    g_autofree bool *wanted = g_new0(bool, run->stage_count + 1);
    for (uint32_t first = 0, end = 0; first < run->stage_count; first = end) {
        for (uint32_t last = first; end < run->stage_count && (end <= last || end - first < section_stages); end++) {
            last = MAX(last, last_kin[end]);
            wanted[end] = true;
        }
        g_autoptr(Run) section = run_select(run, wanted, NULL);
        if (!take_section(condenser, section, error))
            return false;
        memset(wanted + first, 0, end - first);
    }
    return true;
}

Run *condense_whole(const Service *service, const Run *run, GError **error)
{
    if (run->stage_count <= service->limits.held_stages)
        return runs_join((Run *[]){(Run *)run}, 1);
    g_autoptr(Condenser) condenser = condenser_new(service, true);
    return take_in_sections(condenser, run, error) ? finish_with_header(condenser, run, error) : NULL;
}

Run *condense_with(const Service *service, Run *run, Run *part, GError **error)
{
    if (!run->excerpt) {
        g_autoptr(Run) joined = runs_join((Run *[]){run, part}, 2);
        return condense_whole(service, joined, error);
    }
    g_autoptr(Condenser) condenser = condenser_new(service, true);
    pile_up(condenser, runs_join(&run, 1));
    return take_in_sections(condenser, part, error) ? finish_with_header(condenser, part, error) : NULL;
}
