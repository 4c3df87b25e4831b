/* TEST(name) defines a check test and registers it, in a suite named for its file.
 * One suite runs alone with CK_RUN_SUITE=tests/base/test_units.c. Tests run from the project's root. */
#pragma once

#include <check.h>
#include <glib.h>

void test_register(const TTest *test, int rounds);

/* Runs `rounds` times, with `_i` counting from 0. */
#define TEST_LOOP(name, rounds) \
    static void name(int _i); \
    __attribute__((constructor)) static void register_##name(void) \
    { \
        static const TTest test = {#name, name, __FILE__, __LINE__}; \
        test_register(&test, rounds); \
    } \
    static void name(G_GNUC_UNUSED int _i)

#define TEST(name) TEST_LOOP(name, 1)

#define assert_no_error(error) ck_assert_msg(!(error), "%s", (error) ? (error)->message : "")
#define assert_contains(text, part) \
    ck_assert_msg((text) && strstr(text, part), "\"%s\" lacks \"%s\"", (text) ? (text) : "(null)", part)
