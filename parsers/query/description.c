#include "parsers/query/description.h"

#include <pthread.h>

enum {
    LONGEST_KEPT = 160,  /* it goes in a title */
    LONGEST_LABEL = 300, /* anything longer is a statement, or a program */
};

static Slice trim_white(Slice text)
{
    while (text.length && g_ascii_isspace(text.at[0]))
        text = slice_from(text, text.at + 1);
    while (text.length && g_ascii_isspace(text.at[text.length - 1]))
        text.length--;
    return text;
}

static GRegex *code_pattern;

static void compile_code_pattern(void)
{
    code_pattern = g_regex_new("\\bselect\\b.*\\bfrom\\b|^select\\s+[\\d'\"*]|\\bwhere\\b.*(?:[=<>]|\\b(?:in|"
                               "like|between)\\b)|^with\\b.*\\bas\\s*\\(|\\binsert\\s+(?:into|overwrite)\\b|"
                               "\\bmerge\\s+into\\b|^update\\b.*\\bset\\b|^delete\\s+from\\b|^(?:create|replace|"
                               "cache|alter)\\b.*\\b(?:table|view)\\b.*(?:\\bas\\b|\\()|"
                               "^(?:/\\*|--)|\\w\\.\\w+\\(",
                               G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

static bool looks_like_code(Slice text)
{
    if (text.length > LONGEST_LABEL || memchr(text.at, '\n', text.length))
        return true;
    if (!memchr(text.at, ' ', text.length) && !memchr(text.at, '(', text.length))
        return false;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, compile_code_pattern);
    return g_regex_match_full(code_pattern, text.at, text.length, 0, 0, NULL, NULL);
}

/* The length of the string that opens `text`, or of all of it if that is never closed. */
static size_t string_length(Slice text, bool is_raw)
{
    char quote = text.at[0];
    const char triple[] = {quote, quote, quote, 0};
    if (slice_has_prefix(text, triple) && text.length > 3 && text.at[3] != quote) {
        Slice after = slice_after(slice_from(text, text.at + 3), triple);
        return after.at ? (size_t)(after.at - text.at) : text.length;
    }
    for (size_t i = 1; i < text.length; i++) {
        if (text.at[i] == quote)
            return i + 1;
        i += text.at[i] == '\\' && !is_raw;
    }
    return text.length;
}

/* SQL's comments nest. A hint is one too, so that pasting one changes nothing. */
static size_t comment_length(Slice text)
{
    if (slice_starts(text, "--") || slice_starts(text, "#") || slice_starts(text, "// "))
        return slice_before(text, "\n").length;
    if (!slice_starts(text, "/*"))
        return 0;
    int depth = 0;
    for (size_t i = 0; i + 1 < text.length; i++) {
        Slice rest = slice_from(text, text.at + i);
        int step = slice_starts(rest, "/*") - slice_starts(rest, "*/");
        depth += step;
        i += step != 0;
        if (depth == 0)
            return i + 1;
    }
    return text.length;
}

static size_t length_to_space(Slice text)
{
    size_t length = 0;
    while (length < text.length && !g_ascii_isspace(text.at[length]))
        length++;
    return length;
}

static size_t number_length(Slice text)
{
    size_t length = 0;
    while (length < text.length && (is_word_byte(text.at[length]) || text.at[length] == '.'))
        length++;
    return length;
}

/* `password=...` or `token: ...`: the length up to the value; else 0. */
static size_t secrets_name_length(Slice text)
{
    Slice name = {text.at, number_length(text)}, rest = slice_trim(slice_from(text, text.at + name.length));
    bool assigns = slice_starts(rest, "=") || slice_starts(rest, ":");
    bool is_key = name.length >= strlen("key") &&
                  g_ascii_strncasecmp(name.at + name.length - strlen("key"), "key", strlen("key")) == 0;
    if (!assigns || !(text_is_sensitive(name) || is_key || slice_is(name, "pwd")))
        return 0;
    return slice_trim(slice_from(rest, rest.at + 1)).at - text.at;
}

typedef struct {
    GString *out;
    bool is_code;
    bool masks_next; /* the value of a secret comes next */
} Masker;

static void add_mask(Masker *masker)
{
    if (!g_str_has_suffix(masker->out->str, "?"))
        g_string_append_c(masker->out, '?');
}

/* Copies or masks what starts `text`, and returns its length. `before` is the byte before it. */
static size_t mask_next(Masker *masker, Slice text, char before)
{
    char first = text.at[0];
    bool is_value = masker->masks_next;
    masker->masks_next = false;
    /* In a name, the quote of "today's" opens nothing. */
    if (first == '"' || (first == '\'' && (masker->is_code || !is_word_byte(before)))) {
        add_mask(masker);
        return string_length(text, g_ascii_tolower(before) == 'r');
    }
    size_t comment = masker->is_code ? comment_length(text) : 0;
    if (comment || g_ascii_isspace(first) || g_ascii_iscntrl(first)) {
        if (masker->out->len && !g_str_has_suffix(masker->out->str, " "))
            g_string_append_c(masker->out, ' ');
        return MAX(comment, 1);
    }
    Slice word = slice_word(text), token = {text.at, length_to_space(text)};
    /* A URL may hold a password, or a signature. */
    bool is_url = word.length && slice_starts(slice_from(text, text.at + word.length), "://") &&
                  (slice_has(token, "@") || slice_has(token, "?") || slice_has(token, ";"));
    if (is_value || is_url) {
        add_mask(masker);
        return token.length;
    }
    if (masker->is_code && json_is_digit(first)) {
        add_mask(masker);
        return number_length(text);
    }
    size_t length = word.length ? secrets_name_length(text) : 0;
    masker->masks_next = length > 0;
    if (first == '`' && slice_has(slice_from(text, text.at + 1), "`")) {
        Slice name = slice_before(slice_from(text, text.at + 1), "`");
        length = name.length + strlen("``");
        /* parquet.`s3://...` */
        if (slice_has(name, "/")) {
            add_mask(masker);
            return length;
        }
    }
    length = MAX(MAX(length, word.length), 1);
    g_string_append_len(masker->out, text.at, length);
    return length;
}

static const char *mask(Slice text, bool is_code, Arena *arena)
{
    g_autoptr(GString) out = g_string_new(NULL);
    Masker masker = {out, is_code};
    for (size_t done = 0; done < text.length && out->len <= LONGEST_KEPT;)
        done += mask_next(&masker, slice_from(text, text.at + done), done ? text.at[done - 1] : ' ');
    if (out->len > LONGEST_KEPT) {
        g_string_truncate(out, g_utf8_find_prev_char(out->str, out->str + LONGEST_KEPT) - out->str);
        g_string_append(out, "...");
    }
    return *g_strchomp(out->str) ? arena_strdup(arena, out->str) : NULL;
}

/* The part that a tool's own wrapping leaves to name the query; all of it if no tool is recognised. */
static Slice name_within(Slice text)
{
    /* A micro-batch: the stream's name if it has one, then its ids and number on lines of their own. */
    if (slice_has(text, "\nrunId = "))
        return slice_starts(text, "id = ") ? (Slice){0} : slice_before(text, "\nid = ");
    /* Spark Connect prints the request. */
    if (slice_starts(text, "Spark Connect - "))
        return (Slice){0};
    /* dbt puts a comment with JSON in each statement. */
    Slice node = slice_has(text, "\"app\": \"dbt\"") ? slice_after(text, "\"node_id\": \"") : (Slice){0};
    return node.at ? slice_before(node, "\"") : text;
}

Description description_read(Slice text, Arena *arena)
{
    text = trim_white(name_within(trim_white(text)));
    if (!text.length)
        return (Description){0};
    bool is_code = looks_like_code(text);
    return (Description){mask(text, is_code, arena), is_code};
}
