/* The URLs that name a client's server:
 * scheme://[user[:password]@]host[:port][/path][?name=value&...] */
#ifndef COAX_CLIENTS_URL_H
#define COAX_CLIENTS_URL_H

#include <coax.h>

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The parts are percent-decoded, and "" if absent. */
struct coax__url {
    const char *scheme; /* in lower case */
    const char *user, *password;
    _Bool has_password; /* if only an empty one */
    const char *host;   /* an IPv6 address keeps its brackets */
    int port;           /* 0 if absent */
    const char *path;   /* with its first slash */
    char *query;        /* what coax__next_url_option has not taken */
};

#define WHITE_SPACE " \t\r\n"

/* Ends the text at the separator, which may be NULL, and returns what follows. */
static inline char *cut_at(char *text, char *separator) {
    if (!separator) return strchr(text, '\0');
    *separator = '\0';
    return separator + 1;
}

static inline int decode(char *text, const char **out) {
    char *to = text;
    for (const char *from = text; *from; to++) {
        *to = *from++;
        if (*to != '%') continue;
        if (!isxdigit((unsigned char)from[0]) || !isxdigit((unsigned char)from[1])) return -EINVAL;
        *to = (char)strtol((char[]){from[0], from[1], '\0'}, NULL, 16);
        if (!*to) return -EINVAL;
        from += 2;
    }
    *to = '\0';
    *out = text;
    return 0;
}

static inline int parse_authority(struct coax__url *out, char *text) {
    char *host = text;
    char *at = strrchr(text, '@');
    if (at) {
        host = cut_at(text, at);
        out->has_password = strchr(text, ':');
        co_try decode(cut_at(text, strchr(text, ':')), &out->password);
        co_try decode(text, &out->user);
    }
    char *bracket = strchr(host, ']');
    const char *port = cut_at(host, strchr(bracket ? bracket : host, ':'));
    if (port[strspn(port, "0123456789")] || strtol(port, NULL, 10) > UINT16_MAX) return -EINVAL;
    out->port = (int)strtol(port, NULL, 10);
    return decode(host, &out->host);
}

/* Splits the text in place, so the parts point into it. White space round it is dropped.
 * Returns 0 or -EINVAL. */
static inline int coax__parse_url(struct coax__url *out, char *text) {
    *out = (struct coax__url){.user = "", .password = ""};
    text += strspn(text, WHITE_SPACE);
    for (char *end = strchr(text, '\0'); end > text && strchr(WHITE_SPACE, end[-1]);) *--end = '\0';

    char *rest = strchr(text, ':');
    if (!rest || strncmp(rest, "://", 3) != 0) return -EINVAL;
    *rest = '\0';
    out->scheme = text;
    for (; *text; text++)
        if (*text >= 'A' && *text <= 'Z') *text += 'a' - 'A';

    rest += 3;
    size_t size = strcspn(rest, "/?");
    char *path = rest + size;
    /* A raw '/' or '?' in a password would make its start the host, and its end the path. */
    if (size && !memchr(rest, '@', size) && strchr(path, '@')) return -EINVAL;
    /* Moved back, the authority has room for its NUL without taking the path's slash. */
    char *authority = memmove(rest - 1, rest, size);
    authority[size] = '\0';
    out->query = cut_at(path, strchr(path, '?'));
    co_try decode(path, &out->path);
    return parse_authority(out, authority);
}

/* Returns 1 with the next option of the query, 0 after the last, or -EINVAL. */
static inline int coax__next_url_option(struct coax__url *url, const char **name,
                                        const char **value) {
    *name = "";
    char *option = url->query;
    if (!*option) return 0;
    url->query = cut_at(option, strchr(option, '&'));
    co_try decode(cut_at(option, strchr(option, '=')), value);
    co_try decode(option, name);
    return 1;
}

#endif
