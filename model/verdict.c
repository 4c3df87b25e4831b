#include "model/verdict.h"

enum { MAX_LISTED_PARTITIONS = 10000, MAX_STORED_PARTITIONS = 2000 };

Verdict *verdict_new(const Plan *plan)
{
    Arena *arena = arena_new();
    Verdict *verdict = arena_array(arena, Verdict, 1);
    *verdict = (Verdict){.arena = arena,
                         .plan_name = arena_strdup(arena, plan->name),
                         .plan_version = plan->version,
                         .strategy = plan->layout.strategy,
                         .partitions = plan->spec->partitions,
                         .sample_rows = {-1, -1}};
    return verdict;
}

void verdict_free(Verdict *verdict)
{
    if (!verdict)
        return;
    for (ProblemCode code = 0; code < PROBLEM_CODE_COUNT; code++)
        json_decref(verdict->problems[code].examples);
    arena_free(verdict->arena);
}

void verdict_report(Verdict *verdict, ProblemCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(sentence, -1);
    const char *before = verdict->problems[code].detail;
    verdict->problems[code].detail = arena_printf(verdict->arena, "%s%s%s", before ?: "", before ? " " : "", valid);
}

VerdictStatus verdict_status(const Verdict *verdict)
{
    if (!verdict->equivalent)
        return VERDICT_FAILED;
    return verdict->problems[PROBLEM_WEAK_SAMPLE].detail ? VERDICT_INCONCLUSIVE : VERDICT_PASSED;
}

const char *verdict_status_name(VerdictStatus status)
{
    static const char *const names[] = {"passed", "failed", "inconclusive"};
    return names[status];
}

const char *verdict_summary(const Verdict *verdict)
{
    VerdictStatus status = verdict_status(verdict);
    if (status == VERDICT_FAILED)
        return "The plan does not return the plain query's rows.";
    if (status == VERDICT_INCONCLUSIVE)
        return "The rows agree, but this sample cannot show that the plan is right.";
    if (verdict->problems[PROBLEM_LOAD_WORSE].detail)
        return "The plan returns the plain query's rows, but makes the load worse on this sample.";
    for (ProblemCode code = 0; code < PROBLEM_CODE_COUNT; code++)
        if (verdict->problems[code].detail)
            return "The plan returns the plain query's rows, but does not spread the work as well as it should.";
    return "The plan returns exactly the plain query's rows.";
}

const char *problem_code_name(ProblemCode code)
{
    static const char *const names[] = {"rows_lost",     "rows_multiplied", "constant_salt",    "pieces_collide",
                                        "excess_copies", "load_worse",      "unlisted_hot_key", "weak_sample"};
    return names[code];
}

static json_t *workload_to_json(const Workload *workload, int32_t partitions, VerdictForm form)
{
    json_t *json =
        json_pack("{sI sI sI sI sI}", "rows", (json_int_t)workload->rows, "max_partition_output_rows",
                  (json_int_t)workload->fullest.written, "max_partition_rows", (json_int_t)workload->fullest.read,
                  "mean_partition_rows", (json_int_t)workload->total.read / partitions, "shuffled_rows",
                  (json_int_t)workload->total.read);
    if (partitions > (form == VERDICT_BRIEF ? MAX_STORED_PARTITIONS : MAX_LISTED_PARTITIONS))
        return json;
    json_t *read = json_array(), *written = json_array();
    for (int32_t i = 0; i < partitions; i++) {
        json_array_append_new(read, json_integer(workload->partitions[i].read));
        json_array_append_new(written, json_integer(workload->partitions[i].written));
    }
    json_object_set_new(json, "partition_output_rows", written);
    json_object_set_new(json, "partition_rows", read);
    return json;
}

static json_t *problems_to_json(const Verdict *verdict, VerdictForm form)
{
    json_t *problems = json_array();
    for (ProblemCode code = 0; code < PROBLEM_CODE_COUNT; code++) {
        const Problem *problem = &verdict->problems[code];
        if (problem->detail)
            json_array_append_new(problems,
                                  json_pack("{ss ss sO*}", "code", problem_code_name(code), "detail", problem->detail,
                                            "examples", form == VERDICT_FULL ? problem->examples : NULL));
    }
    return problems;
}

json_t *verdict_to_json(const Verdict *verdict, VerdictForm form)
{
    json_t *plan = json_pack("{ss* so* ss si}", "name", verdict->plan_name, "version",
                             verdict->plan_name ? json_integer(verdict->plan_version) : NULL, "strategy",
                             strategy_name(verdict->strategy), "partitions", verdict->partitions);
    const int64_t *rows = verdict->sample_rows;
    json_t *sample = json_pack("{sI so*}", "left_rows", (json_int_t)rows[SIDE_LEFT], "right_rows",
                               rows[SIDE_RIGHT] < 0 ? NULL : json_integer(rows[SIDE_RIGHT]));
    return json_pack("{ss so* sb ss so so so so so so}", "status", verdict_status_name(verdict_status(verdict)),
                     "validated_ms", verdict->validated_ms ? json_integer(verdict->validated_ms) : NULL, "equivalent",
                     verdict->equivalent, "summary", verdict_summary(verdict), "problems",
                     problems_to_json(verdict, form), "assumptions", names_to_json(verdict->assumptions), "plan", plan,
                     "sample", sample, "plain", workload_to_json(&verdict->plain, verdict->partitions, form), "planned",
                     workload_to_json(&verdict->planned, verdict->partitions, form));
}
