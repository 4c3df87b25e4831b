#include "base/parallel.h"
#include "tests/support/test.h"

static void *make_square(G_GNUC_UNUSED void *context, size_t index)
{
    if (index % 100 == 0)
        g_usleep(1000);
    return GSIZE_TO_POINTER(index * index);
}

static void take_square(void *results, G_GNUC_UNUSED size_t index, void *square)
{
    g_ptr_array_add(results, square);
}

TEST_LOOP(results_come_in_order_though_some_are_slow, 3)
{
    static const size_t counts[] = {0, 1, 1000};
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    parallel_in_order(&(ParallelWork){make_square, take_square, results}, counts[_i]);
    ck_assert_uint_eq(results->len, counts[_i]);
    for (size_t i = 0; i < results->len; i++)
        ck_assert_uint_eq(GPOINTER_TO_SIZE(results->pdata[i]), i * i);
}
