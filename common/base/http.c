#include "common/base/http.h"

#include "common/base/assert.h"

/* Takes a whole line, without its end. */
static bool take_line(struct bytes *input, struct bytes *line)
{
    if (!bytes_contain(*input, '\n'))
        return false;
    *line = bytes_cut_line(input);
    return true;
}

static struct http_verdict judge_first_line(struct bytes line, const char *path)
{
    struct bytes method = bytes_cut(&line, ' ');
    struct bytes target = bytes_cut(&line, ' ');
    struct http_verdict verdict = {HTTP_OK, bytes_equal(method, BYTES("HEAD"))};

    if (!bytes_equal(line, BYTES("HTTP/1.1")) && !bytes_equal(line, BYTES("HTTP/1.0")))
        verdict.status = HTTP_BAD_REQUEST;
    else if (!verdict.omits_body && !bytes_equal(method, BYTES("GET")))
        verdict.status = HTTP_BAD_METHOD;
    else if (!bytes_equal(bytes_cut(&target, '?'), bytes_of(path)))
        verdict.status = HTTP_NOT_FOUND;
    return verdict;
}

struct http_verdict http_judge(struct bytes input, const char *path)
{
    struct bytes rest = {input.data, MIN(input.length, HTTP_LONGEST_HEAD)}, line;
    struct http_verdict verdict = {HTTP_OK};

    if (input.length && (input.data[0] < 'A' || input.data[0] > 'Z')) /* such as TLS, or RESP */
        return (struct http_verdict){HTTP_BAD_REQUEST};
    if (take_line(&rest, &line))
        verdict = judge_first_line(line, path);
    if (verdict.status != HTTP_OK)
        return verdict;
    while (take_line(&rest, &line))
        if (!line.length)
            return verdict;
    verdict.status = input.length >= HTTP_LONGEST_HEAD ? HTTP_TOO_LARGE : HTTP_INCOMPLETE;
    return verdict;
}

static const char *phrase_of(enum http_status status)
{
    switch (status) {
    case HTTP_OK:
        return "OK";
    case HTTP_BAD_REQUEST:
        return "Bad Request";
    case HTTP_NOT_FOUND:
        return "Not Found";
    case HTTP_BAD_METHOD:
        return "Method Not Allowed";
    case HTTP_TIMEOUT:
        return "Request Timeout";
    case HTTP_TOO_LARGE:
        return "Request Header Fields Too Large";
    case HTTP_UNAVAILABLE:
        return "Service Unavailable";
    case HTTP_INCOMPLETE:
        break;
    }
    UNREACHABLE();
}

void http_respond(struct buffer *out, struct http_verdict verdict, const char *content_type,
                  struct bytes body)
{
    buffer_printf(out,
                  "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n"
                  "Allow: GET, HEAD\r\nConnection: close\r\n\r\n",
                  (int)verdict.status, phrase_of(verdict.status), content_type, body.length);
    if (!verdict.omits_body)
        buffer_append(out, body);
}
