#include "parsers/log/databricks.h"

#include "base/json.h"
#include "base/limits.h"

enum { LONGEST_NAME = 512, LONGEST_TAGS = 64 * KIB };

static void note_job_id(DatabricksNames *names, const char *id)
{
    if (!id || !*id)
        return;
    if (names->job_id)
        names->has_several_jobs |= !g_str_equal(names->job_id, id);
    else
        names->job_id = g_strdup(id);
}

/* [{"key": "JobId", "value": "215"}, {"key": "RunName", "value": "nightly"}], unless Spark redacted it. */
static void read_tags(DatabricksNames *names, Slice text)
{
    g_autofree char *unescaped = json_unescape(text, LONGEST_TAGS);
    g_autoptr(json_t) tags = json_loads(unescaped, 0, NULL);
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *key, *value;
        if (json_unpack(json_array_get(tags, i), "{s:s, s:s}", "key", &key, "value", &value) != 0)
            continue;
        if (g_str_equal(key, "RunName") && *value && !names->run_name)
            names->run_name = g_strdup(value);
        else if (g_str_equal(key, "JobId"))
            note_job_id(names, value);
    }
}

void databricks_names_fold(DatabricksNames *names, const DatabricksProperties *properties)
{
    if (properties->tags.length && !names->has_read_tags) {
        read_tags(names, properties->tags);
        names->has_read_tags = true;
    }
    if (properties->cluster_name.length && !names->cluster_name)
        names->cluster_name = json_unescape(properties->cluster_name, LONGEST_NAME);
    if (properties->job_id.length) {
        g_autofree char *id = json_unescape(properties->job_id, LONGEST_NAME);
        note_job_id(names, id);
    }
}

static const char *without(const char *pattern, const char *name, Arena *arena)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
    g_autofree char *rest = g_regex_replace_literal(regex, name, -1, 0, "", 0, NULL);
    return arena_strdup(arena, rest);
}

const char *databricks_names_job(const DatabricksNames *names, Arena *arena)
{
    /* The name comes before the id, which is new each time that Airflow or Data Factory submits the job.
     * Data Factory also ends the name with its own run's UUID. */
    if (names->run_name)
        return without("(?<=.)[_-][[:xdigit:]]{8}(-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}$", names->run_name, arena);
    if (names->job_id && !names->has_several_jobs)
        return arena_printf(arena, "job-%s", names->job_id);
    /* A job's own cluster is named job-215-run-7. */
    return names->cluster_name ? without("^job-\\d+\\K-run-\\d+.*", names->cluster_name, arena) : NULL;
}

void databricks_names_clear(DatabricksNames *names)
{
    g_free(names->run_name);
    g_free(names->cluster_name);
    g_free(names->job_id);
}
