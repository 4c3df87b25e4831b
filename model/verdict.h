/* What running a plan and its plain query on a sample showed. */
#pragma once

#include "model/plan.h"

typedef enum { VERDICT_PASSED, VERDICT_FAILED, VERDICT_INCONCLUSIVE } VerdictStatus;

typedef enum {
    PROBLEM_ROWS_LOST,
    PROBLEM_ROWS_MULTIPLIED,
    PROBLEM_CONSTANT_SALT,
    PROBLEM_PIECES_COLLIDE,
    PROBLEM_EXCESS_COPIES,
    PROBLEM_LOAD_WORSE,
    PROBLEM_UNLISTED_HOT_KEY,
    PROBLEM_WEAK_SAMPLE,
    PROBLEM_CODE_COUNT,
} ProblemCode;

typedef struct {
    const char *detail; /* NULL if there is no such problem */
    json_t *examples;   /* NULL, or [{"left": row, "right": row, "plain": times, "planned": times}] */
} Problem;

typedef struct {
    int64_t read, written;
} PartitionRows;

/* What a query did. The partitions are those of its heaviest shuffle. */
typedef struct {
    int64_t rows;
    PartitionRows *partitions;
    PartitionRows fullest, total; /* each of the two measures by itself */
} Workload;

typedef struct {
    Arena *arena;          /* holds all that follows but the examples */
    const char *plan_name; /* NULL on the command line */
    int64_t plan_version;
    int64_t validated_ms; /* 0 unless it is stored */
    Strategy strategy;
    int32_t partitions;
    int64_t sample_rows[2]; /* by Side; -1 for a side that the query lacks */
    bool equivalent;
    Workload plain, planned;
    Problem problems[PROBLEM_CODE_COUNT];
    Names assumptions;
} Verdict;

Verdict *verdict_new(const Plan *plan);
void verdict_free(Verdict *verdict);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Verdict, verdict_free)

/* Adds a sentence to the problem's detail. */
void verdict_report(Verdict *verdict, ProblemCode code, const char *format, ...) G_GNUC_PRINTF(3, 4);

VerdictStatus verdict_status(const Verdict *verdict);
const char *verdict_status_name(VerdictStatus status);
const char *verdict_summary(const Verdict *verdict);
const char *problem_code_name(ProblemCode code);

/* VERDICT_BRIEF is what may be stored: no example rows, and no long list of partitions. */
typedef enum { VERDICT_BRIEF, VERDICT_FULL } VerdictForm;
json_t *verdict_to_json(const Verdict *verdict, VerdictForm form);
