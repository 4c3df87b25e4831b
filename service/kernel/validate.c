#include "service/kernel/validate.h"

#include "parsers/table/parts.h"
#include "service/kernel/kernel.h"
#include "service/plans/planner/planner.h"
#include "service/plans/plans.h"
#include "storage/verdicts.h"

typedef struct {
    Sample *samples[2];
    Inputs *inputs;
} Loaded;

static void loaded_clear(Loaded *loaded)
{
    inputs_free(loaded->inputs);
    sample_free(loaded->samples[SIDE_LEFT]);
    sample_free(loaded->samples[SIDE_RIGHT]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loaded, loaded_clear)

Source *validate_open_sample(const char *path, GError **error)
{
    return parts_open(path, error);
}

static bool load(const Spec *spec, const SampleSources *samples, const Limits *limits, Loaded *loaded, GError **error)
{
    bool is_join = spec->operation == OPERATION_JOIN;
    if (!samples->sources[SIDE_LEFT] || is_join != (samples->sources[SIDE_RIGHT] != NULL))
        return fail(error, ERROR_USAGE,
                    is_join ? "a join needs two samples, left and right"
                            : "an aggregate or window takes one sample, left");
    if (samples_read(spec, samples->sources, samples->names, limits, loaded->samples, error))
        loaded->inputs = inputs_new(spec, loaded->samples, error);
    return loaded->inputs != NULL;
}

Verdict *validate_plan(const Plan *plan, const SampleSources *samples, const Limits *limits, GError **error)
{
    g_auto(Loaded) loaded = {0};
    return load(plan->spec, samples, limits, &loaded, error) ? kernel_validate(plan, loaded.inputs, limits, error)
                                                             : NULL;
}

/* The spec's sizes are of the full data, so they are scaled down to the sample's. */
static Plan *plan_from_samples(const Spec *spec, const Inputs *inputs, GError **error)
{
    Spec scaled = *spec;
    double stated_rows = 0, sampled_rows = 0;
    for (Side side = SIDE_LEFT; side < spec_side_count(spec); side++) {
        scaled.sides[side].rows = inputs_total_rows(inputs, side);
        stated_rows += (double)MAX(spec->sides[side].rows, scaled.sides[side].rows);
        sampled_rows += (double)scaled.sides[side].rows;
    }
    if (spec->target_rows && stated_rows > sampled_rows)
        scaled.target_rows = (int64_t)ceil((double)spec->target_rows * sampled_rows / stated_rows) ?: 1;
    g_autoptr(Counts) left = inputs_counts(inputs, SIDE_LEFT);
    g_autoptr(Counts) right = spec->operation == OPERATION_JOIN ? inputs_counts(inputs, SIDE_RIGHT) : NULL;
    return planner_plan(&scaled, left, right, error);
}

/* The planner corrects a key's type that contradicts the spec's columns. */
static bool adopt_key_types(Loaded *loaded, const Spec *spec, GError **error)
{
    for (size_t i = 0; i < spec_keys(spec).count; i++)
        if (!type_equal(spec_keys(spec).items[i].type, loaded->inputs->key_columns.items[i].type)) {
            inputs_free(loaded->inputs);
            loaded->inputs = inputs_new(spec, loaded->samples, error);
            break;
        }
    return loaded->inputs != NULL;
}

Verdict *validate_spec(const Spec *spec, const Counts *left, const Counts *right, const SampleSources *samples,
                       const Limits *limits, GError **error)
{
    if (left || right) {
        g_autoptr(Plan) plan = planner_plan(spec, left, right, error);
        return plan ? validate_plan(plan, samples, limits, error) : NULL;
    }
    g_auto(Loaded) loaded = {0};
    if (!load(spec, samples, limits, &loaded, error))
        return NULL;
    g_autoptr(Plan) plan = plan_from_samples(spec, loaded.inputs, error);
    if (!plan || !adopt_key_types(&loaded, plan->spec, error))
        return NULL;
    Verdict *verdict = kernel_validate(plan, loaded.inputs, limits, error);
    if (verdict && spec->strategy != STRATEGY_MANUAL)
        names_add(
            &verdict->assumptions, verdict->arena,
            "No counts were given, so the plan was made from the sample; one from full counts may list other keys.");
    return verdict;
}

Verdict *validate_stored_plan(const Service *service, const char *name, const SampleSources *samples, GError **error)
{
    g_autoptr(StoredPlan) stored = plans_load(service, name, 0, error);
    g_autoptr(Verdict) verdict = stored ? validate_plan(stored->plan, samples, &service->limits, error) : NULL;
    if (!verdict)
        return NULL;
    verdict->validated_ms = g_get_real_time() / G_TIME_SPAN_MILLISECOND;
    return verdicts_insert(service->database, verdict, error) ? g_steal_pointer(&verdict) : NULL;
}

json_t *validate_list_verdicts(const Service *service, const char *name, int64_t offset, int64_t limit, GError **error)
{
    g_autoptr(StoredPlan) stored = plans_load(service, name, 0, error);
    return stored ? verdicts_select(service->database, name, offset, limit, error) : NULL;
}
