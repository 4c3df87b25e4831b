#include "service/code/template.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/test.h"

TEST_LOOP(a_string_stays_one_literal, 3)
{
    static const char text[] = "a'b\"c\\ ${x}\n\0\xf0\x9f\x98\x80";
    static const char *const literals[] = {
        [LANGUAGE_PYSPARK] = "\"a'b\\\"c\\\\ ${x}\\n\\u0000\\U0001f600\"",
        [LANGUAGE_SCALA] = "\"a'b\\\"c\\\\ ${x}\\n\\u0000\\ud83d\\ude00\"",
        [LANGUAGE_SQL] = "'a\\'b\"c\\\\ $\\{x}\\n\\u0000\\ud83d\\ude00'",
    };
    g_autoptr(GString) out = g_string_new(NULL);
    quote_string(out, _i, text, sizeof text - 1);
    ck_assert_str_eq(out->str, literals[_i]);
}

TEST(a_table_name_is_quoted_part_by_part)
{
    g_autoptr(GString) out = g_string_new(NULL);
    quote_sql_table(out, "lake.`a.b``c`.x; DROP`");
    ck_assert_str_eq(out->str, "`lake`.`a.b``c`.`x; DROP```");
}

TEST(text_cannot_leave_a_comment)
{
    g_autoptr(GString) out = g_string_new(NULL);
    quote_comment(out, "a\nb\\u000a coding: utf-7");
    ck_assert_str_eq(out->str, "a?b?u000a coding : utf-7");
}

static char *filled(const char *text)
{
    g_autoptr(json_t) values = json_pack("{s[ss] sb}", "names", "{{no}}", "b", "no", false);
    GString *out = g_string_new(NULL);
    template_fill(out, text, NULL, LANGUAGE_SQL, values);
    return g_string_free(out, false);
}

TEST(sections_repeat_and_values_are_not_read_as_tags)
{
    g_autofree char *text = filled("{{#names}}{{.|name}}{{^last}} AND {{/last}}{{/names}}{{#no}}!{{/no}}");
    ck_assert_str_eq(text, "`{{no}}` AND `b`");
}

static const struct {
    const char *text, *complaint;
} mistakes[] = {
    {"{{nmaes}}", "unknown name nmaes"},
    {"{{#nmaes}}x{{/nmaes}}", "unknown name nmaes"},
    {"{{^nmaes}}x{{/nmaes}}", "unknown name nmaes"},
    {"{{#nmaes}}x{{/names}}", "unknown name nmaes"},
    {"{{#no}}x{{/names}}", "closes names"},
    {"x{{/names}}", "closes names"},
    {"{{#no}}x", "never closes the section no"},
    {"{{#names}}x\n{{@next}}\n{{/names}}", "never closes the section names"},
    {"{{#no}}{{>absent}}{{/no}}", "no part absent"},
    {"{{names|shout}}", "unknown filter shout"},
    {"{{names", "no end"},
};

TEST_LOOP(a_mistake_in_a_template_is_fatal, G_N_ELEMENTS(mistakes))
{
    int ends[2], status;
    ck_assert_int_eq(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(ends[1], STDERR_FILENO);
        g_free(filled(mistakes[_i].text));
        _exit(0);
    }
    close(ends[1]);
    waitpid(child, &status, 0);
    char said[512] = "";
    ck_assert_int_gt(read(ends[0], said, sizeof said - 1), 0);
    close(ends[0]);
    ck_assert(WIFSIGNALED(status));
    ck_assert_msg(strstr(said, mistakes[_i].complaint), "%s", said);
}
