/* The server's command line. */
#ifndef CHAT_OPTIONS_H
#define CHAT_OPTIONS_H

struct options {
    const char *listen, *db;
    const char *redis, *tls_certificate, *tls_key; /* or NULL */
    int threads;
    int db_connections; /* of all loops together */
    int heartbeat_seconds, token_seconds;
};

/* Ends the process after --help or a mistake. */
struct options parse_options(int argc, char **argv);

#endif
