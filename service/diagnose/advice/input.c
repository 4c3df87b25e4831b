/* Cures for uneven input files. */
#include "base/units.h"
#include "service/diagnose/advice/advice.h"

static void split_input(Offers *offers, const Site *site)
{
    static const char *const columnar[] = {"parquet", "orc", NULL};
    const Finding *finding = &site->finding;
    const char *format = site->scan && site->scan->format ? site->scan->format : "";
    double split_bytes = site_setting(site, SETTING_MAX_PARTITION_BYTES);
    Advice advice = {
        .strategy = STRATEGY_SPLIT_INPUT,
        .cost = "A change to whatever writes this input.",
        .wrong_if = "The input is not yours to change: then repartition after reading it.",
    };
    bool is_narrow = finding->cause == CAUSE_FEW_TASKS;
    if (scan_is_jdbc(site->scan) && is_narrow) {
        advice.why = "Read it in ranges: set partitionColumn, lowerBound, upperBound and numPartitions.";
        advice.cost = "That many connections to the database at once.";
        advice.wrong_if = "The database is the limit, or the table has no even number or date to cut it by.";
    } else if (scan_is_jdbc(site->scan))
        advice.why = "One range of the partition column holds most of the rows. Choose an even column, or bounds that "
                     "fit its values.";
    else if (scan_is_text(site->scan) && is_narrow)
        advice.why = "Spark cannot split a file that is gzipped or read as multi-line. Store it as several files, "
                     "uncompressed, as bzip2 or as Parquet.";
    else if (scan_is_text(site->scan) && (double)finding->hot_bytes > split_bytes)
        advice.why = say(site,
                         "One task read %s although splits are at most %s, so that file cannot be split: it is gzipped "
                         "or read as multi-line. Store it as several files, uncompressed, as bzip2 or as Parquet.",
                         bytes_text(finding->hot_bytes), bytes_text(quantity_round(split_bytes)));
    else if (g_strv_contains(columnar, format))
        advice.why = "One file or row group holds far more rows than the others. Write it as more files or smaller row "
                     "groups; a smaller spark.sql.files.maxPartitionBytes helps only if it has several.";
    else
        advice.why = "One input partition is far too large: a file that cannot be split, such as a "
                     "gzipped one, or a skewed cache or source. Store it in even pieces.";
    offer(offers, even_load(site), &advice);
    offer(offers, half_cured_load(site),
          &(Advice){
              .strategy = STRATEGY_REPARTITION,
              .why = "Repartition right after reading. One task still reads the large piece, but all share the work "
                     "that follows.",
              .cost = "One more shuffle.",
              .wrong_if = "Reading and parsing is most of the task's time.",
              .snippet = snippet_deal_out(site),
          });
    rule_out(offers, "Salting, or more shuffle partitions", "This skew is in the files, before any shuffle.");
}

Cure *const input_cures[] = {split_input, NULL};
