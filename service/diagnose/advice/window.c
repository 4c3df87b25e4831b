/* Cures for a skewed window. */
#include "service/diagnose/advice/advice.h"

static void mend_window(Offers *offers, const Site *site)
{
    bool whole = !(site->node->flags & (NODE_RUNNING_FRAME | NODE_OTHER_FRAME));
    bool ranks =
        node_calls(site->node, "row_number") || node_calls(site->node, "rank") || node_calls(site->node, "dense_rank");
    offer(offers, site_dependant(site) ? half_cured_load(site) : roughly_even_load(site),
          &(Advice){
              .strategy = STRATEGY_REWRITE_WINDOW,
              .why = whole ? "The window covers each whole key, so it is an aggregate, which combines on the map side. "
                             "Aggregate the hot keys apart, and broadcast the results to their rows."
                     : ranks
                         ? "If only the first rows of each key are kept, rank within salted pieces and then among "
                           "their winners; a plan does that. Otherwise cut each key into ranges of its order and add "
                           "what came before each range."
                         : "Cut each key into ranges of its order, run the window within each range, and carry in "
                           "what came before it.",
              .cost = whole ? "The input is read four times, once to find the hot keys."
                            : "Two more shuffles, and the input is stored once.",
              .wrong_if =
                  site_dependant(site)
                      ? say(site,
                            "The %s that follows on the same key is left as it is: it would gather the hot key again.",
                            site_dependant(site)->name)
                  : whole ? "The input differs between two reads."
                          : "The hot key's rows all have the same order value, which no range can part.",
              .snippet = snippet_window(site),
          });
    rule_out(offers, "Adding a salt to partitionBy",
             "It changes the result: each piece would be ranked or summed by itself.");
}

Cure *const window_cures[] = {mend_window, NULL};
