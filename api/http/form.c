/* Multipart bodies. Fields come in any order, so each is spooled to a temporary file that has no name. */
#include "api/http/internal.h"
#include "base/spool.h"

enum { BLOCK_BYTES = 256 * 1024 };

typedef struct {
    Request *request;
    const char *const *names;
    Source **fields;
    GError *failure;
} Form;

static bool append_to_field(Form *form, const char *name, const char *bytes, uint64_t offset, size_t length)
{
    size_t field = 0;
    while (form->names[field] && g_strcmp0(form->names[field], name) != 0)
        field++;
    if (!form->names[field]) {
        g_autofree char *listed = g_strjoinv(", ", (char **)form->names);
        return fail(&form->failure, ERROR_USAGE, "unknown field \"%.100s\"; the fields are: %s", name ? name : "",
                    listed);
    }
    if (!form->fields[field]) {
        form->fields[field] = spool_new(&form->failure);
        if (!form->fields[field])
            return false;
        g_ptr_array_add(form->request->form_fields, form->fields[field]);
    }
    if (offset == 0 && spool_length(form->fields[field]) > 0)
        return fail(&form->failure, ERROR_USAGE, "the field %s is given twice", name);
    return spool_append(form->fields[field], bytes, length, &form->failure);
}

static enum MHD_Result on_field_bytes(void *data, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
                                      G_GNUC_UNUSED const char *filename, G_GNUC_UNUSED const char *type,
                                      G_GNUC_UNUSED const char *encoding, const char *bytes, uint64_t offset,
                                      size_t length)
{
    Form *form = data;
    return !form->failure && append_to_field(form, name, bytes, offset, length) ? MHD_YES : MHD_NO;
}

/* Whether the body is well-formed multipart. Other failures are left in the form. */
static bool receive(Form *form)
{
    const char *type = request_header(form->request, "Content-Type");
    if (!type || g_ascii_strncasecmp(type, "multipart/form-data", strlen("multipart/form-data")) != 0)
        return false;
    struct MHD_PostProcessor *parser =
        MHD_create_post_processor(form->request->connection, BLOCK_BYTES, on_field_bytes, form);
    if (!parser)
        return false;
    g_autofree char *block = g_malloc(BLOCK_BYTES);
    gssize count;
    do
        count = source_read(form->request->body, block, BLOCK_BYTES, &form->failure);
    while (count > 0 && MHD_post_process(parser, block, count) == MHD_YES && !form->failure);
    /* Only this result shows that the last boundary is missing. */
    return MHD_destroy_post_processor(parser) == MHD_YES && count == 0;
}

bool request_form(Request *request, const char *const *names, Source **fields, GError **error)
{
    for (size_t i = 0; names[i]; i++)
        fields[i] = NULL;
    Form form = {request, names, fields};
    bool is_whole = receive(&form);
    if (form.failure) {
        g_propagate_error(error, form.failure);
        return false;
    }
    if (!is_whole)
        return fail(error, ERROR_USAGE, "the body is not whole multipart/form-data; send it as with `curl -F %s=@FILE`",
                    names[0]);
    return true;
}
