#include "parsers/query/run_marks.h"

#include <pthread.h>

#include "base/hash.h"

enum { LONGEST_NAME = 1000 };

#define START "(?<![a-z0-9])"
#define END "(?![a-z0-9])"
#define MONTH "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
#define WEEKDAY "(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?"
#define DAY "\\d{1,2}(?:st|nd|rd|th)?"
#define ZONE \
    "(?: ?[ap]m" END ")?(?:z" END "|[+ ]\\d\\d[:_]\\d\\d|[+-]\\d\\d:?\\d\\d| ?(?:utc|gmt|[a-z]{1,2}[sde]t)" END ")?"
#define CLOCK "\\d{1,2}(?:(?::|%3a)\\d\\d){1,2}(?:[.,]\\d+)?" ZONE
/* After a date, less is enough to be a time. */
#define THEN_TIME "(?:[t_ -]+" CLOCK "|[t_ -]\\d\\d(?:[-_.]?\\d\\d){0,2}(?:[.,]\\d+)?" ZONE "(?!\\d))?"

/* Tried in this order at each place. */
static const char *const marks[] = {
    START "[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    START "(?:scheduled|manual|backfill|dataset_triggered|asset_triggered)__\\S*", /* Airflow's run ids */
    START "(?:run|batch|job|execution|invocation|request|trace|attempt)[ _-]?id[ _:=-]+[^\\s,;)]+",
    "(?:19|20)\\d\\d[-/._]\\d\\d?(?:[-/._]\\d\\d?)?(?!\\d)" THEN_TIME,
    "(?:19|20)\\d\\d[-_]?[wq]\\d\\d?" END,
    "(?:19|20)\\d{6}(?!\\d)" THEN_TIME,
    START "\\d\\d?[-/.]\\d\\d?[-/.](?:19|20)?\\d\\d(?!\\d)" THEN_TIME,
    START "(?:" WEEKDAY ",? +)?(?:" DAY "[ _-]?" MONTH "|" MONTH "\\.?[ _-]+" DAY "|" MONTH
          "(?=[ _-]?\\d{4}))(?![a-z])",
    START WEEKDAY "(?=,? +\\d)",
    START CLOCK,
    START "(?:run|batch|epoch|iter|iteration|attempt|try|retry|round|pass|loop|build|pr|day|night|hour|week|month|"
          "chunk|page|shard)"
          "[ _:=#-]*\\d+(?:(?:/| of )\\d+)?" END,
    "#\\d+",
    START "(?=[a-f]*\\d)[0-9a-f]{6,}" END,                                    /* a hash */
    START "(?=[a-z0-9]{8})[a-z]*(?:\\d+[a-z]+){2}[a-z0-9]*(?<![a-z]{9})" END, /* random letters and digits */
    "\\d{4,}",
    NULL,
};

static GRegex *any_mark;

static void compile_marks(void)
{
    g_autofree char *any = g_strjoinv("|", (char **)marks);
    any_mark = g_regex_new(any, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

static const GRegex *marks_pattern(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_marks);
    return any_mark;
}

/* Most names have no mark, and compiling the pattern costs more than reading a small log. */
static bool may_have_marks(Slice text)
{
    for (size_t i = 0; i < text.length; i++)
        if (json_is_digit(text.at[i]) || text.at[i] == '=' || text.at[i] == ':')
            return true;
    return false;
}

static uint64_t hash_words(Slice text, uint64_t seed)
{
    for (size_t start = 0, end = 0; start < text.length; start = ++end) {
        while (end < text.length && is_word_byte(text.at[end]) && text.at[end] != '_')
            end++;
        seed = hash_folded(text.at + start, end - start, seed);
    }
    return seed;
}

uint64_t hash_without_run_marks(Slice name, uint64_t seed)
{
    name.length = MIN(name.length, LONGEST_NAME);
    if (!may_have_marks(name))
        return hash_words(name, seed);
    g_autofree char *kept = g_regex_replace_literal(marks_pattern(), name.at, name.length, 0, " ", 0, NULL);
    return hash_words(kept ? slice_of(kept) : name, seed);
}

bool has_run_mark(Slice name)
{
    return hash_without_run_marks(name, 0) != hash_words(name, 0);
}

bool is_only_run_mark(Slice name)
{
    return hash_without_run_marks(name, 0) == 0;
}
