/* What a mysql:// URL says. */
#ifndef COAX_MYSQL_SETTINGS_H
#define COAX_MYSQL_SETTINGS_H

#include <coax/sql.h>

enum tls_mode { TLS_DISABLED, TLS_PREFERRED, TLS_REQUIRED, TLS_VERIFIED };

/* The strings point into `storage`. Those after `user` are NULL if the URL does not give them. */
struct mysql_settings {
    char *storage;
    const char *host; /* an IPv6 address without its brackets */
    const char *user, *password, *database;
    const char *socket, *ca, *certificate, *key;
    int port;
    enum tls_mode tls;
};

/* Returns 0 or an error. In both cases `storage` is the caller's to free. */
int coax__mysql_parse_url(struct mysql_settings *out, const char *text, coax_sql_error *error);

#endif
