#include "service/plans/planner/predict.h"

#include "model/spark_hash.h"

#define BALANCED 1.5 /* the fullest partition over the mean */
/* Blanket salting is followed piece by piece only for keys that hold this much of a mean partition. */
#define BLANKET_NOTABLE_SHARE 0.05
enum { BLANKET_MAX_CELLS = 4000000 };

static const int32_t whole[2] = {1, 1};

typedef struct {
    const Demand *demand;
    Layout layout;
    Share *partitions;
    Share everywhere; /* in each partition, besides its own */
    double copies, broadcast;
} Tally;

bool layout_salts(Layout layout)
{
    return layout.strategy == STRATEGY_SALT || layout.strategy == STRATEGY_SALT_2D ||
           layout.strategy == STRATEGY_TWO_STAGE_AGGREGATE ||
           (layout.strategy == STRATEGY_REWRITE_WINDOW && layout.side == SIDE_LEFT);
}

Share predict_cell(const Demand *demand, Layout layout, const KeyDemand *key, const int32_t pieces[2])
{
    double left = (double)demand_shuffled(demand, layout, key, SIDE_LEFT) / pieces[SIDE_LEFT];
    double right = (double)demand_shuffled(demand, layout, key, SIDE_RIGHT) / pieces[SIDE_RIGHT];
    return (Share){left + right, demand_output(demand, key, left, right)};
}

Share predict_tail(const Demand *demand)
{
    const Spec *spec = demand->spec;
    double left = demand->tail_rows[SIDE_LEFT] / spec->partitions;
    double right = demand->tail_rows[SIDE_RIGHT] / spec->partitions;
    return (Share){left + right, spec_filters_left(spec) ? left : MAX(left, right)};
}

double predict_work(const Demand *demand, Layout layout, Share share)
{
    return demand->explodes || layout.strategy == STRATEGY_SALT_2D ? MAX(share.read, share.made) : share.read;
}

double predict_copies(const Demand *demand, Layout layout, const KeyDemand *key, const int32_t pieces[2])
{
    return (double)demand_shuffled(demand, layout, key, SIDE_LEFT) * (pieces[SIDE_RIGHT] - 1) +
           (double)demand_shuffled(demand, layout, key, SIDE_RIGHT) * (pieces[SIDE_LEFT] - 1);
}

static int32_t salted_partition(const Demand *demand, const KeyDemand *key, int32_t salt)
{
    return spark_pmod(spark_hash_int(salt, key->hash), demand->spec->partitions);
}

int32_t predict_cold_partition(const Demand *demand, Layout layout, const KeyDemand *key)
{
    if (layout_salts(layout))
        return salted_partition(demand, key, COLD_SALT);
    return spark_pmod(key->hash, demand->spec->partitions);
}

static void add_share(Share *total, Share share, double times)
{
    total->read += share.read * times;
    total->made += share.made * times;
}

/* Rounds down, but not for the error of adding fractions. */
static int64_t whole_rows(double rows)
{
    return rows < (double)INT64_MAX ? (int64_t)(rows + 1e-3) : INT64_MAX;
}

static Prediction summarise(const Tally *tally)
{
    int32_t partitions = tally->demand->spec->partitions;
    Prediction prediction = {0};
    Share most = {0}, mean = {0};
    for (int32_t i = 0; i < partitions; i++) {
        Share share = tally->everywhere;
        add_share(&share, tally->partitions[i], 1);
        most = (Share){MAX(most.read, share.read), MAX(most.made, share.made)};
        profile_add(&prediction.profile, whole_rows(share.read));
        add_share(&mean, share, 1.0 / partitions);
    }
    /* The same measure for every layout, so that they can be compared. */
    prediction.peak_work = predict_work(tally->demand, (Layout){STRATEGY_NONE}, most);
    prediction.mean_work = predict_work(tally->demand, (Layout){STRATEGY_NONE}, mean);
    double piece = layout_salts(tally->layout) ? tally->demand->spec->target_rows : 0;
    prediction.balanced = prediction.peak_work <= BALANCED * prediction.mean_work + piece;
    prediction.load = (Load){whole_rows(most.read), whole_rows(mean.read), whole_rows(most.made),
                             whole_rows(tally->copies), whole_rows(tally->broadcast)};
    return prediction;
}

static void tally_listed(Tally *tally, const KeyDemand *key, const HotKey *hot)
{
    const Demand *demand = tally->demand;
    if (!hot->salts) {
        if (tally->layout.strategy == STRATEGY_ISOLATE_BROADCAST)
            tally->broadcast += demand_shuffled(demand, tally->layout, key, side_other(tally->layout.side));
        return;
    }
    Share cell = predict_cell(demand, tally->layout, key, hot->pieces);
    for (int32_t i = 0; i < hot_key_cells(hot); i++)
        add_share(&tally->partitions[salted_partition(demand, key, hot->salts[i])], cell, 1);
    tally->copies += predict_copies(demand, tally->layout, key, hot->pieces);
}

Prediction predict(const Demand *demand, Layout layout, SaltTable table)
{
    g_autofree Share *partitions = g_new0(Share, demand->spec->partitions);
    g_autofree bool *listed = g_new0(bool, demand->count + 1);
    Tally tally = {demand, layout, partitions, predict_tail(demand)};
    for (size_t i = 0; i < table.count; i++) {
        const KeyDemand *key = demand_find(demand, table.items[i].key);
        listed[key - demand->keys] = true;
        tally_listed(&tally, key, &table.items[i]);
    }
    for (size_t i = 0; i < demand->count; i++) {
        const KeyDemand *key = &demand->keys[i];
        if (!listed[i])
            add_share(&partitions[predict_cold_partition(demand, layout, key)],
                      predict_cell(demand, layout, key, whole), 1);
    }
    return summarise(&tally);
}

Prediction predict_blanket(const Demand *demand, Side side, int32_t salts)
{
    const Spec *spec = demand->spec;
    const Layout layout = {STRATEGY_BLANKET_SALT, side};
    double notable = BLANKET_NOTABLE_SHARE * (double)MAX(spec->sides[side].rows, 0) / spec->partitions;
    int32_t pieces[2] = {1, 1};
    pieces[side] = salts;

    g_autofree Share *partitions = g_new0(Share, spec->partitions);
    Tally tally = {demand, layout, partitions, predict_tail(demand)};
    tally.copies = demand->tail_rows[side_other(side)] * (salts - 1);
    tally.everywhere.read += tally.copies / spec->partitions;
    int64_t cells = 0;
    for (size_t i = 0; i < demand->count; i++) {
        const KeyDemand *key = &demand->keys[i];
        Share cell = predict_cell(demand, layout, key, pieces);
        tally.copies += predict_copies(demand, layout, key, pieces);
        if (cell.read < notable || (cells += salts) > BLANKET_MAX_CELLS) {
            add_share(&tally.everywhere, cell, (double)salts / spec->partitions);
            continue;
        }
        for (int32_t salt = 0; salt < salts; salt++)
            add_share(&partitions[salted_partition(demand, key, salt)], cell, 1);
    }
    return summarise(&tally);
}
