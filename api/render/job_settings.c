#include "api/render/job_settings.h"

#include "base/text.h"

/* Names come from the log. Made printable, they hold no line break, so they cannot end their comment. */
G_GNUC_PRINTF(2, 3) static void append_comment(GString *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_string_append(out, "# ");
    text_append_printable(out, text);
    g_string_append_c(out, '\n');
}

static void append_setting(GString *out, SettingId id, const JobSetting *setting)
{
    g_string_append_c(out, '\n');
    if (setting->asked_by)
        append_comment(out, "For the %s.", setting->asked_by);
    else
        append_comment(out, "Kept: the job runs with it, and skew may return without it.");
    if (setting->overruled)
        append_comment(out, "The %s needs it the other way; set it in the code around that query.", setting->overruled);
    if (setting->is_set_in_code)
        append_comment(out, "The job's code sets this too, and overrules this file. Change it there.");
    g_string_append_printf(out, "%s=%s\n", setting_name(id), setting->value);
}

GString *job_settings_text(const JobSettings *file)
{
    GString *out = g_string_new(NULL);
    append_comment(out, "Settings against skew for the job %s, as of run %s.", file->job, file->run_id);
    append_comment(out, "spark-submit --properties-file reads this instead of spark-defaults.conf, so append it to a");
    append_comment(out, "copy of that file if you have one. On Spark 4, --load-spark-defaults reads both.");
    if (file->doubt)
        append_comment(out, "The job may have more skew than that run shows, since %s.", file->doubt);
    for (uint32_t i = 0; i < file->uncured_count; i++)
        append_comment(out, "No setting cures the %s; see its advice.", file->uncured[i]);
    bool is_empty = true;
    for (SettingId id = 0; id < SETTING_COUNT; id++) {
        if (file->settings[id].value) {
            append_setting(out, id, &file->settings[id]);
            is_empty = false;
        }
    }
    if (is_empty)
        append_comment(out, "There is nothing to set.");
    return out;
}
