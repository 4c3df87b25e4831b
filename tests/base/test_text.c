#include "base/text.h"
#include "tests/support/test.h"

TEST(markdown_shows_text_as_it_is)
{
    g_autoptr(GString) out = g_string_new(NULL);
    text_append_markdown(out, "user_id _a_ <b>|[x](http://y) @all\n\033");
    ck_assert_str_eq(out->str, "user_id \\_a\\_ &lt;b&gt;\\|\\[x\\](http\\://y) @&#8288;all\uFFFD\uFFFD");
}

TEST(code_cannot_close_its_block)
{
    g_autoptr(GString) out = g_string_new(NULL);
    text_append_code_block(out, "sh", "````");
    ck_assert_str_eq(out->str, "`````sh\n````\n`````\n");
}
