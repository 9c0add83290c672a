/* The URLs that name a client's server:
 * scheme://[user[:password]@]host[:port][/path][?name=value&...] */
#ifndef COAX_IO_URL_H
#define COAX_IO_URL_H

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

/* Splits the text in place, so the parts point into it. White space round it is dropped.
 * Returns 0 or -EINVAL. */
int coax__parse_url(struct coax__url *out, char *text);

/* Returns 1 with the next option of the query, 0 after the last, or -EINVAL. */
int coax__next_url_option(struct coax__url *url, const char **name, const char **value);

#endif
