#include "base/spool.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static void set_write_error(GError **error)
{
    bool is_full = errno == ENOSPC || errno == EDQUOT || errno == EFBIG;
    error_set(error, is_full ? ERROR_DISK_FULL : ERROR_IO,
              "cannot write a temporary file: %s; point TMPDIR at a folder with room", g_strerror(errno));
}

Source *spool_new(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "unskew-XXXXXX", NULL);
    int fd = g_mkstemp(path);
    if (fd < 0) {
        set_write_error(error);
        return NULL;
    }
    unlink(path);
    return source_from_fd(fd);
}

int64_t spool_length(const Source *spool)
{
    struct stat status;
    return fstat(spool->fd, &status) == 0 ? status.st_size : -1;
}

bool spool_append(Source *spool, const void *bytes, size_t length, GError **error)
{
    int64_t end = spool_length(spool);
    for (size_t done = 0; done < length;) {
        ssize_t count = pwrite(spool->fd, (const char *)bytes + done, length - done, end + done);
        if (count < 0) {
            set_write_error(error);
            return false;
        }
        done += count;
    }
    return true;
}
