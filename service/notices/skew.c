/* Each finding is held against the level that was last announced, not against the run before: small steps add up to
 * a notice, and a log that is stored again as it grows gives no second one. */
#include <math.h>

#include "base/units.h"
#include "parsers/report/level.h"
#include "service/history/accept.h"
#include "service/history/words.h"
#include "service/notices/notices.h"
#include "storage/notices.h"
#include "storage/runs.h"

/* A log that reaches the service later than this after its last event is history, not news. It spans a weekend's
 * outage. */
static const int64_t news_ms = 3 * G_TIME_SPAN_DAY / G_TIME_SPAN_MILLISECOND;

typedef struct {
    Transaction *transaction;
    Arena *arena;
    const RunReadings *run;
    RunReadings announced;
    RunReadings previous; /* the last whole run's findings, for skew that was there before the webhook was */
    const Acceptances *accepted;
    GPtrArray *lines;
    json_t *changes;
} Review;

static RunReadings read_announced(Transaction *transaction, const char *job, Arena *arena)
{
    g_autoptr(json_t) levels = announced_findings(transaction, job);
    RunReadings announced = {.items = arena_array(arena, Reading, json_object_size(levels))};
    const char *id;
    json_t *level;
    json_object_foreach(levels, id, level)
    {
        Reading reading = {arena_strdup(arena, id)};
        reading.query = json_integer_value(json_object_get(level, "query"));
        if (level_from_json(level, &reading, arena, NULL))
            announced.items[announced.count++] = reading;
    }
    run_readings_sort(&announced);
    return announced;
}

static void remember(Review *review, const Reading *reading)
{
    g_autoptr(json_t) level = level_to_json(reading);
    json_object_set_new(level, "query", json_integer((json_int_t)reading->query));
    announced_level_put(review->transaction, review->run->run.job, reading->id, level);
}

static void tell(Review *review, const Reading *now, const Reading *before, Worsening worsening)
{
    const char *line = arena_printf(review->arena, "%s (%s): %s. One task holds %.1fx a typical one's data; %s lost.",
                                    before ? "Worse" : "New", severity_name(now->severity), now->title, now->ratio,
                                    duration_text(now->lost_ms));
    if (before)
        line = arena_printf(review->arena, "%s Now %s before.", line,
                            change_in_words(worsening, before, now, review->arena));
    g_ptr_array_add(review->lines, (char *)line);
    json_array_append_new(review->changes,
                          json_pack("{s:s, s:s, s:s, s:s, s:s, s:f, s:I}", "id", now->id, "title", now->title, "trend",
                                    trend_name(before ? TREND_WORSE : TREND_NEW), "cause", cause_name(now->cause),
                                    "severity", severity_name(now->severity), "ratio", round(now->ratio * 10) / 10,
                                    "lost_ms", now->lost_ms));
}

static void review_finding(Review *review, const Reading *reading)
{
    Sighting now = {&review->run->run, reading};
    const Reading *announced = sighting_in(&review->announced, reading).reading;
    const Reading *before = announced ? announced : sighting_in(&review->previous, reading).reading;
    before = reading_is_skewed(before) ? before : NULL;
    Trend trend = trend_between((Sighting){.reading = before}, now);
    Worsening worsening = before ? worsening_between(before, reading) : WORSENING_NONE;
    /* The size of a task that was still running was a guess, so its real size is no change. */
    bool was_guess = before && !before->finished;
    bool is_news = !was_guess && (trend == TREND_NEW || trend == TREND_WORSE || worsening == WORSENING_SEVERITY);
    /* An announced level stays where it is, so that the change is told once its acceptance is over. */
    if (is_news && acceptance_state(acceptances_find(review->accepted, reading), now) == ACCEPTANCE_HOLDS) {
        if (!announced)
            remember(review, reading);
        return;
    }
    if (is_news)
        tell(review, reading, before, worsening);
    if (is_news || was_guess || trend == TREND_BETTER)
        remember(review, reading);
    else if (!announced && before)
        remember(review, before);
}

static void forget_fixed(Review *review)
{
    const RunReadings *announced = &review->announced;
    for (const Reading *level = announced->items; level < announced->items + announced->count; level++)
        if (trend_between((Sighting){.reading = level}, sighting_in(review->run, level)) == TREND_FIXED)
            announced_level_delete(review->transaction, review->run->run.job, level->id);
}

static void queue(const Service *service, const Review *review)
{
    const RunSummary *run = &review->run->run;
    const char *base = service->settings.public_url;
    const char *url = base ? arena_printf(review->arena, "%s/#/runs/%s", base, run->id) : NULL;
    const char *heading = arena_printf(review->arena, "Skew in the job %s, run %s", run->job, url ? url : run->id);
    notice_queue(review->transaction, "skew", heading, review->lines,
                 json_pack("{s:s, s:s, s:s*, s:O}", "job", run->job, "run_id", run->id, "url", url, "findings",
                           review->changes));
}

/* A job may have several applications, which run side by side. */
static bool is_newest_of_its_kind(Transaction *transaction, const RunSummary *run, Arena *arena)
{
    RunFilter filter = {run->job, .limit = 1, .app_name = run->app_name, .only_whole = true};
    RunList whole = stored_runs(transaction, &filter, arena);
    return !whole.count || whole.items->start_ms <= run->start_ms;
}

static RunReadings read_previous(Transaction *transaction, const RunSummary *run, Arena *arena)
{
    const RunSummary *stored = stored_run(transaction, run->id, arena);
    RunFilter filter = {run->job, .limit = 1, .before = stored, .app_name = run->app_name, .only_whole = true};
    RunList runs = stored_runs(transaction, &filter, arena);
    if (!runs.count) {
        filter.app_name = NULL;
        runs = stored_runs(transaction, &filter, arena);
    }
    return runs.count ? stored_findings(transaction, runs.items, arena) : (RunReadings){0};
}

void notices_of_run(const Service *service, Transaction *transaction, const RunReadings *run, bool is_backlog)
{
    g_autoptr(Arena) arena = arena_new();
    const RunSummary *summary = &run->run;
    if (!service->settings.webhook_url || !is_newest_of_its_kind(transaction, summary, arena))
        return;
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(json_t) changes = json_array();
    Review review = {
        .transaction = transaction,
        .arena = arena,
        .run = run,
        .announced = read_announced(transaction, summary->job, arena),
        .previous = read_previous(transaction, summary, arena),
        .accepted = accept_load(transaction, summary->job, arena, NULL),
        .lines = lines,
        .changes = changes,
    };
    g_autoptr(GPtrArray) skewed = run_readings_skewed(run);
    for (guint i = 0; i < skewed->len; i++)
        review_finding(&review, skewed->pdata[i]);
    forget_fixed(&review);
    bool is_old = is_backlog || g_get_real_time() / G_TIME_SPAN_MILLISECOND - summary->end_ms > news_ms;
    if (lines->len && !is_old)
        queue(service, &review);
}
