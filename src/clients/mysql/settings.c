#include "clients/mysql/connection.h"

#include "clients/common/url.h"

#include <string.h>
#include <strings.h>

static int refuse(coax_sql_error *error, const char *reason) {
    return coax__sql_fail(error, -EINVAL, "08001", "bad MySQL URL: %s", reason);
}

/* The library cannot insist on a trusted certificate without checking its name too. */
static int tls_mode_named(const char *name) {
    static const char *const names[] = {"disabled", "preferred", "required", "verify_identity"};
    for (int mode = TLS_DISABLED; mode <= TLS_VERIFIED; mode++)
        if (!strcasecmp(name, names[mode])) return mode;
    return strcasecmp(name, "verify_ca") ? -EINVAL : TLS_VERIFIED;
}

static int take_options(struct mysql_settings *out, struct coax__url *url, coax_sql_error *error) {
    const char *name, *value = "", *mode = NULL;
    for (int more; (more = coax__next_url_option(url, &name, &value));) {
        if (more < 0) return refuse(error, "a % is not followed by two hexadecimal digits");
        if (!strcmp(name, "socket")) out->socket = value;
        else if (!strcmp(name, "ssl-mode")) mode = value;
        else if (!strcmp(name, "ssl-ca")) out->ca = value;
        else if (!strcmp(name, "ssl-cert")) out->certificate = value;
        else if (!strcmp(name, "ssl-key")) out->key = value;
        else if (strcmp(name, "charset") != 0 || strcasecmp(value, "utf8mb4") != 0)
            return refuse(error, "the options are socket, ssl-mode, ssl-ca, ssl-cert and ssl-key");
    }
    int tls = mode               ? tls_mode_named(mode)
              : out->ca          ? TLS_VERIFIED
              : out->certificate ? TLS_REQUIRED
              : out->socket      ? TLS_DISABLED
                                 : TLS_PREFERRED;
    if (tls < 0)
        return refuse(error, "ssl-mode is disabled, preferred, required or verify_identity");
    out->tls = tls;
    return 0;
}

static const char *without_brackets(char *host) {
    size_t size = strlen(host);
    if (host[0] != '[' || host[size - 1] != ']') return host;
    host[size - 1] = '\0';
    return host + 1;
}

int coax__mysql_parse_url(struct mysql_settings *out, const char *text, coax_sql_error *error) {
    *out = (struct mysql_settings){.storage = strdup(text)};
    if (!out->storage) return coax__mysql_out_of_memory(error);
    struct coax__url url;
    if (coax__parse_url(&url, out->storage))
        return refuse(error, "expected mysql://USER:PASSWORD@HOST:PORT/DATABASE, percent-encoded");
    out->host = *url.host ? without_brackets((char *)url.host) : "localhost";
    out->port = url.port ? url.port : MARIADB_PORT;
    out->user = url.user;
    out->password = *url.password ? url.password : NULL;
    out->database = *url.path && url.path[1] ? url.path + 1 : NULL;
    return take_options(out, &url, error);
}
