/* Where the counts of each finding's keys belong; declared in diagnose.h. */
#include <inttypes.h>

#include "base/hash.h"
#include "service/diagnose/diagnose.h"

enum { LONGEST_JOB_PART = 100 };

/* The name goes in a URL's path. Characters past ASCII stay, so that different names stay different. */
static void make_plain(char *name)
{
    for (char *at = name; *at; at++)
        *at = g_ascii_isalnum(*at) || strchr("._-", *at) || (unsigned char)*at >= 0x80 ? *at : '_';
}

/* "payments.merchant_id". A run of format 1 cannot tell whether that is its input, and keeps the name that it had. */
static char *name_by_column(const Finding *finding, const FindingSide *side)
{
    GString *name = g_string_new(side->table ? side->table : finding->id);
    for (uint32_t i = 0; i < side->keys.count; i++) {
        const PlanKey *key = &side->keys.items[i];
        g_string_append_printf(name, "%c%s", i ? '-' : '.', key->column ? key->column : key->name);
    }
    make_plain(name->str);
    return g_string_free(name, FALSE);
}

/* A hash keeps two jobs apart whose names become one when they are made plain. */
static char *job_part(const char *job)
{
    g_autofree char *plain = g_utf8_substring(job, 0, MIN(g_utf8_strlen(job, -1), LONGEST_JOB_PART));
    make_plain(plain);
    return g_str_equal(plain, job) ? g_strdup(job)
                                   : g_strdup_printf("%s-%08" PRIx32, plain, (uint32_t)hash_text(job, 0));
}

static void name_tables(const Report *report, Finding *finding, const char *job)
{
    for (Side side = SIDE_LEFT; side <= SIDE_RIGHT; side++) {
        FindingSide *input = &finding->sides[side];
        if (!input->keys.count)
            continue;
        g_autofree char *name = input->is_stored_column || report->run->is_format_1
                                    ? name_by_column(finding, input)
                                    : g_strdup_printf("%s.%s.%s", job, finding->id, side_name(side));
        bool is_taken = side == SIDE_RIGHT && g_strcmp0(name, finding->sides[SIDE_LEFT].hot_key_table) == 0;
        input->hot_key_table = arena_printf(report->arena, "%s%s", name, is_taken ? ".right" : "");
    }
}

void diagnose_set_job(Report *report, const char *job)
{
    report->job = arena_strdup(report->arena, job);
    g_autofree char *part = job_part(job);
    for (uint32_t i = 0; i < report->finding_count; i++)
        name_tables(report, &report->findings[i], part);
    for (uint32_t i = 0; i < report->even_count; i++)
        name_tables(report, &report->even[i], part);
}
