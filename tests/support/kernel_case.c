#include "tests/support/kernel_case.h"

#include "parsers/spec/spec.h"
#include "tests/support/test.h"

enum { MAX_LISTED_KEYS = 16 };

static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdelimit(g_strdup(text), "'", '"'), "~", '\'');
    json_t *json = json_loads(quoted, JSON_DECODE_ANY, NULL);
    ck_assert_msg(json, "not JSON: %s", quoted);
    return json;
}

KernelCase *kernel_case_new(const char *spec_text, const char *left, const char *right)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) json = parse(spec_text);
    Spec *spec = spec_from_json(json, &error);
    assert_no_error(error);
    KernelCase *made = g_new0(KernelCase, 1);
    made->plan = plan_new(spec);
    made->plan->table.items = arena_array(made->plan->arena, HotKey, MAX_LISTED_KEYS);

    g_autoptr(Source) left_source = source_from_memory(left, strlen(left));
    g_autoptr(Source) right_source = right ? source_from_memory(right, strlen(right)) : NULL;
    samples_read(spec, (Source *[]){left_source, right_source}, (const char *[]){"left", "right"}, &default_limits,
                 made->samples, &error);
    assert_no_error(error);
    made->inputs = inputs_new(spec, made->samples, &error);
    assert_no_error(error);
    inputs_bind(made->inputs, spec);
    return made;
}

void kernel_case_free(KernelCase *kernel_case)
{
    inputs_free(kernel_case->inputs);
    sample_free(kernel_case->samples[SIDE_LEFT]);
    sample_free(kernel_case->samples[SIDE_RIGHT]);
    plan_free(kernel_case->plan);
    g_free(kernel_case);
}

HotKey *kernel_case_list(KernelCase *kernel_case, const char *key, int left_pieces, int right_pieces, int first_salt)
{
    Plan *plan = kernel_case->plan;
    g_autoptr(json_t) json = parse(key);
    ck_assert_uint_lt(plan->table.count, MAX_LISTED_KEYS);
    HotKey *hot = &plan->table.items[plan->table.count++];
    *hot = (HotKey){key_from_json(spec_keys(plan->spec), json, plan->arena), .pieces = {left_pieces, right_pieces},
                    .salts = arena_array(plan->arena, int32_t, left_pieces * right_pieces)};
    ck_assert_ptr_nonnull(hot->key);
    for (int cell = 0; cell < hot_key_cells(hot); cell++)
        hot->salts[cell] = first_salt + cell;
    return hot;
}

void kernel_case_build(KernelCase *kernel_case, Layout layout)
{
    kernel_case->plan->layout = layout;
    plan_build_rewrites(kernel_case->plan);
}

Verdict *kernel_case_validate(KernelCase *kernel_case)
{
    g_autoptr(GError) error = NULL;
    Verdict *verdict = kernel_validate(kernel_case->plan, kernel_case->inputs, &default_limits, &error);
    assert_no_error(error);
    return verdict;
}
