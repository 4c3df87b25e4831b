/* Decompression, chosen by a stream's first bytes: gzip, zstd, and Spark's framings of lz4, snappy and lzf. */
#pragma once

#include "base/limits.h"
#include "base/source.h"

/* A source of the decoded bytes; plain bytes pass through. It borrows `raw`, which must outlive it.
 * A stream that is cut short or corrupt ends early, with the result's `damage` set: check it at the end. */
Source *codec_open(Source *raw, const Limits *limits, GError **error);
