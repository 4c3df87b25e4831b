/* Cures for uneven input files. */
#include "base/units.h"
#include "service/diagnose/advice/advice.h"

static void split_input(Offers *offers, const Site *site)
{
    static const char *const texts[] = {"csv", "json", "text", "xml", NULL}, *const columnar[] = {"parquet", "orc",
                                                                                                  NULL};
    const Finding *finding = &site->finding;
    const char *format = site->scan && site->scan->format ? site->scan->format : "";
    double split_bytes = site_setting(site, SETTING_MAX_PARTITION_BYTES);
    Advice advice = {
        .strategy = STRATEGY_SPLIT_INPUT,
        .cost = "A change to whatever writes this input.",
        .wrong_if = "The input is not yours to change: then repartition after reading it.",
    };
    if (g_str_equal(format, "jdbc"))
        advice.why = "One range of the partition column holds most of the rows. Choose an even column, or bounds that "
                     "fit its values.";
    else if (g_strv_contains(texts, format) && (double)finding->hot_bytes > split_bytes)
        advice.why = say(site,
                         "One task read %s although splits are at most %s, so that file cannot be split: it is gzipped "
                         "or read as multi-line. Store it as several files, uncompressed, as bzip2 or as Parquet.",
                         bytes_text(finding->hot_bytes), bytes_text(quantity_round(split_bytes)));
    else if (g_strv_contains(columnar, format))
        advice.why = "One file or row group holds far more rows than the others. Write it as more files or smaller row "
                     "groups; a smaller spark.sql.files.maxPartitionBytes helps only if it has several.";
    else
        advice.why = "One input partition is far larger than the others: a file that cannot be split, such as a "
                     "gzipped one, or a skewed cache or source. Store it in even pieces.";
    offer(offers, even_load(site), &advice);
    offer(offers, ((double)finding->hot + even_load(site)) / 2,
          &(Advice){
              .strategy = STRATEGY_REPARTITION,
              .why = "Repartition right after reading. One task still reads the large piece, but all share the work "
                     "that follows.",
              .cost = "One more shuffle.",
              .wrong_if = "Reading and parsing is most of the task's time.",
              .snippet = snippet(
                  site, "deal_out",
                  json_pack("{s:I}", "tasks", (json_int_t)MAX(site->stage->planned_tasks, pieces_needed(site)))),
          });
    rule_out(offers, "Salting, or more shuffle partitions", "This skew is in the files, before any shuffle.");
}

Cure *const input_cures[] = {split_input, NULL};
