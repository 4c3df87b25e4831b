/* Photon has one node to write a shuffle and another to read it, where Spark has one exchange for both. These give the
 * reader's metrics to the writer, which stands for the exchange. */
#pragma once

#include "model/run.h"

void photon_link_reads(Query *query);
/* Photon counts a read's rows as the reader's output. The stage's series must have their nodes. */
void photon_add_rows_to_reads(Stage *stage);
