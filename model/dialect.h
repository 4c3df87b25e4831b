/* What wrote a table of delimited text. It decides what quotes, blanks and the word NULL mean. */
#pragma once

typedef enum {
    DIALECT_UNKNOWN,   /* read as CSV, but for what would mislead */
    DIALECT_CSV,       /* quotes surround a value, and nothing is NULL */
    DIALECT_SPARK_SQL, /* raw values between tabs, and the word NULL */
    DIALECT_HIVE,      /* raw values, and \N */
} Dialect;

#define DIALECT_NAMES "auto|csv|spark-sql|hive"
/* Ends an error about text that the dialects read differently. */
#define SAY_THE_DIALECT \
    "say what wrote the file with a first line dialect=spark-sql, dialect=hive or dialect=csv (or ?dialect= when " \
    "posting counts), or save it as JSON"
