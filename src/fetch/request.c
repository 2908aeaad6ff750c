#include "fetch/request.h"

#include <curl/curl.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "transfer/files.h"
#include "transfer/names.h"
#include "transfer/sandbox.h"

enum { MOST_REDIRECTS = 10, BUFFER_SIZE = 256 << 10 };
enum {
    HTTP_NOT_YET = 202,
    HTTP_PART = 206,
    HTTP_REDIRECT = 300,
    HTTP_SEE_OTHER = 303,
    HTTP_TIMEOUT = 408,
    HTTP_TOO_MANY = 429,
    HTTP_SERVER_ERROR = 500,
    FTP_TRANSIENT_HUNDREDS = 4,
};

struct exchange {
    enum url_direction direction;
    int fd;
    int file_errno;
    char explanation[CURL_ERROR_SIZE];
};

static size_t take(char *bytes, size_t unit XP_UNUSED, size_t size, void *context)
{
    struct exchange *exchange = context;

    if (files_write(exchange->fd, bytes, size) == 0)
        return size;
    exchange->file_errno = errno;
    return 0;
}

static size_t ignore(char *bytes XP_UNUSED, size_t unit XP_UNUSED, size_t size,
                     void *context XP_UNUSED)
{
    return size;
}

static size_t give(char *bytes, size_t unit XP_UNUSED, size_t size, void *context)
{
    struct exchange *exchange = context;
    ssize_t got = read(exchange->fd, bytes, size);

    if (got >= 0)
        return got;
    exchange->file_errno = errno;
    return CURL_READFUNC_ABORT;
}

static int seek(void *context, curl_off_t offset, int origin)
{
    return lseek(((struct exchange *)context)->fd, offset, origin) < 0 ? CURL_SEEKFUNC_FAIL
                                                                       : CURL_SEEKFUNC_OK;
}

/* Mirrors do send a download on to http, and libcurl takes no password there. */
static const char *redirect_schemes(const struct request *request)
{
    bool is_private = g_strcmp0(g_uri_peek_scheme(request->url), "https") == 0;

    return request->direction == URL_PUT && is_private ? "https" : "http,https";
}

static void set_limits(CURL *curl, const struct request *request)
{
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, SANDBOX_URL_SCHEMES);
    curl_easy_setopt(curl, CURLOPT_REDIR_PROTOCOLS_STR, redirect_schemes(request));
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, request->timeout_s);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, request->timeout_s);
    if (*request->authorities) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, request->authorities);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL); /* or the system's would count as well */
    }
}

static void set_upload(CURL *curl, struct exchange *exchange)
{
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)lseek(exchange->fd, 0, SEEK_END));
    curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(curl, CURLOPT_FTP_CREATE_MISSING_DIRS, (long)CURLFTP_CREATE_DIR_RETRY);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, give);
    curl_easy_setopt(curl, CURLOPT_READDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, seek);
    curl_easy_setopt(curl, CURLOPT_SEEKDATA, exchange);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, ignore);
}

static void set_download(CURL *curl, struct exchange *exchange)
{
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)BUFFER_SIZE);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, exchange);
}

static bool may_pass(CURLcode code, long status)
{
    switch (code) {
    case CURLE_OK:
        return false;
    case CURLE_HTTP_RETURNED_ERROR:
        return status == HTTP_TIMEOUT || status == HTTP_TOO_MANY || status >= HTTP_SERVER_ERROR;
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return status / 100 == FTP_TRANSIENT_HUNDREDS;
    }
}

/* The status by which an exchange that libcurl calls a success has not moved the file, or 0. It
 * follows a 303 with a GET, so a page that asks to log in would pass for a stored upload. */
static long hidden_failure(CURL *curl, const struct exchange *exchange, long status)
{
    const char *method = NULL;
    long redirects = 0;

    if (status >= HTTP_REDIRECT)
        return status;
    if (exchange->direction == URL_GET)
        return status == HTTP_NOT_YET || status == HTTP_PART ? status : 0;
    curl_easy_getinfo(curl, CURLINFO_REDIRECT_COUNT, &redirects);
    curl_easy_getinfo(curl, CURLINFO_EFFECTIVE_METHOD, &method);
    return redirects > 0 && g_strcmp0(method, "PUT") != 0 ? HTTP_SEE_OTHER : 0;
}

static int judge(CURL *curl, CURLcode code, const struct exchange *exchange, struct mishap *mishap)
{
    long status = 0;
    long os_errno = 0;
    enum mishap_kind kind;

    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &os_errno);
    kind = may_pass(code, status) ? MISHAP_LOST : MISHAP_FAILED;
    if ((errno = exchange->file_errno))
        return mishap_errno(mishap, "cannot use the file on the execute host");
    if (code == CURLE_OK && !(status = hidden_failure(curl, exchange, status)))
        return 0;
    if (code == CURLE_OK || code == CURLE_HTTP_RETURNED_ERROR)
        return mishap_set(mishap, kind, (int)status, "the server answered with status %ld", status);
    return mishap_set(mishap, kind, code == CURLE_OPERATION_TIMEDOUT ? ETIMEDOUT : (int)os_errno,
                      "%s",
                      *exchange->explanation ? exchange->explanation : curl_easy_strerror(code));
}

static int try_server(const struct request *request, struct mishap *mishap)
{
    struct exchange exchange = { request->direction, .fd = request->fd };
    CURL *curl = curl_easy_init();
    int rc;

    if (!curl)
        return mishap_set(mishap, MISHAP_FAILED, ENOMEM, "libcurl does not start");
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, PACKAGE_NAME "/" PACKAGE_VERSION);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, exchange.explanation);
    set_limits(curl, request);
    (request->direction == URL_PUT ? set_upload : set_download)(curl, &exchange);
    lseek(request->fd, 0, SEEK_SET);
    rc = judge(curl, curl_easy_perform(curl), &exchange, mishap);
    curl_easy_cleanup(curl);
    return rc;
}

/* file:// URLs. libcurl would write in place, and would take a folder for an empty file. */

static int get_file(const char *path, int to_fd, struct mishap *mishap)
{
    struct stat status;
    int fd = files_open(path, &status);
    int rc = 0;

    if (fd < 0 || files_copy(fd, to_fd, -1) < 0)
        rc = mishap_errno(mishap, "cannot copy it on the execute host");
    if (fd >= 0)
        close(fd);
    return rc;
}

static int put_file(const char *path, int from_fd, struct mishap *mishap)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *draft = name_join(folder, NAME_OWN_PREFIX "XXXXXX");
    struct stat status;
    int fd = -1;
    int rc = 0;

    if (fstat(from_fd, &status) < 0 || g_mkdir_with_parents(folder, ACCESSPERMS) < 0 ||
        (fd = g_mkstemp_full(draft, O_WRONLY, (int)(status.st_mode & ACCESSPERMS))) < 0 ||
        files_copy(from_fd, fd, -1) < 0 || fsync(fd) < 0 || rename(draft, path) < 0 ||
        files_sync(folder) < 0) {
        rc = mishap_errno(mishap, "cannot write it on the execute host");
        unlink(draft);
    }
    if (fd >= 0)
        close(fd);
    return rc;
}

int request_try(const struct request *request, struct mishap *mishap)
{
    g_autofree char *path = NULL;

    if (request->direction == URL_GET && ftruncate(request->fd, 0) < 0)
        return mishap_errno(mishap, "cannot use the file on the execute host");
    if (g_strcmp0(g_uri_peek_scheme(request->url), "file") != 0)
        return try_server(request, mishap);
    if (!(path = g_filename_from_uri(request->url, NULL, NULL)))
        return mishap_set(mishap, MISHAP_FAILED, EINVAL, "it must read file:///PATH");
    return (request->direction == URL_GET ? get_file : put_file)(path, request->fd, mishap);
}
