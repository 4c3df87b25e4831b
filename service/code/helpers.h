/* The helper modules in helpers/, which the steps of PySpark and Scala code call. */
#pragma once

#include "service/code/quote.h"

/* The whole module, to be shared by several plans. */
const char *helpers_module(Language language);

/* What a self-contained file must hold of it. */
typedef struct {
    char *imports; /* Python's, for the top of the file */
    char *definitions;
} EmbeddedHelpers;

/* For Python, only what `code` calls, directly or not. The caller frees both texts. */
EmbeddedHelpers helpers_for(Language language, const char *code);
