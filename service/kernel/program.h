/* A rewrite bound to samples: its names are columns, and its salt table is indexed by key. Threads share it. */
#pragma once

#include "base/limits.h"
#include "model/rewrite.h"
#include "service/kernel/predicate.h"

typedef struct {
    const Vector **items;
    size_t count;
} Vectors;

typedef struct {
    const Vector *column; /* NULL for count(*) */
    int exponent;         /* a real is summed as a whole multiple of 2^exponent, so that the order does not matter */
} Measure;

typedef struct {
    Arena *arena;
    const Inputs *inputs;
    const Spec *spec;
    const Rewrite *rewrite;
    const Predicate *predicate; /* NULL without a condition */
    uint32_t *listed;           /* by KeyId: its place in the salt table, plus one; 0 if it is not listed */
    Vectors salt_columns[REWRITE_MAX_STEPS]; /* by step: the row id, or the column of a manual salt */
    Measure *measures;                       /* for each of spec->aggregates */
    const Vector **order;                    /* for each of spec->top.order_by */
    const Limits *limits; /* once the work is abandoned, steps end early and their results mean nothing */
} Program;

/* Borrows all three. ERROR_BAD_INPUT if a sample lacks a column that the rewrite needs. */
Program *program_new(const Rewrite *rewrite, const Inputs *inputs, const Predicate *predicate, GError **error);
void program_free(Program *program);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Program, program_free)

static inline const HotKey *program_hot_key(const Program *program, KeyId key)
{
    return program->listed[key] ? &program->rewrite->table.items[program->listed[key] - 1] : NULL;
}

const Step *program_find_step(const Program *program, StepKind kind); /* the first; NULL if there is none */
