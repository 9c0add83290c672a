#include "server/options.h"

#include "common/protocol.h"
#include "common/system.h"
#include "common/text.h"
#include "store/schema.h"

#include <getopt.h>
#include <limits.h>
#include <stdlib.h>

enum { THREADS_MAX = 256, DB_CONNECTIONS_MAX = 10000, DAY = 24 * 60 * 60 };

/* Two servers then leave a fifth of PostgreSQL's default 100 to others. */
enum { DB_CONNECTIONS_USUAL = 40 };

static const char usage[] =
    "usage: chat-server [OPTION...]\n"
    "  --listen ADDRESS          host:port or unix:PATH; port 0 takes any (" DEFAULT_ADDRESS ")\n"
    "  --db URL                  sqlite:PATH, postgres://... or mysql://... (sqlite:chat.db)\n"
    "  --db-connections N        the most to open, at least 2 a thread (10 a thread, up to 40)\n"
    "  --redis URL               tells servers that share the database of new messages at once\n"
    "  --threads N               loops that serve connections (1)\n"
    "  --tls-cert FILE           serve TLS with this certificate chain...\n"
    "  --tls-key FILE            ...and this key\n"
    "  --heartbeat SECONDS       the silence after which a client is pinged (60)\n"
    "  --token-lifetime SECONDS  how long a login lasts (30 days)\n";

static const struct option known[] = {
    {"listen", required_argument, NULL, 'l'},
    {"db", required_argument, NULL, 'd'},
    {"db-connections", required_argument, NULL, 'n'},
    {"redis", required_argument, NULL, 'r'},
    {"threads", required_argument, NULL, 't'},
    {"tls-cert", required_argument, NULL, 'c'},
    {"tls-key", required_argument, NULL, 'k'},
    {"heartbeat", required_argument, NULL, 'b'},
    {"token-lifetime", required_argument, NULL, 'e'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static _Noreturn void reject(void) {
    fputs(usage, stderr);
    exit(2);
}

static int count_for(const char *option, int max) {
    int count = parse_count(optarg, max);
    if (count > 0) return count;
    report("%s takes a number from 1 to %d, not \"%s\"", option, max, optarg);
    reject();
}

static int default_db_connections(int threads) {
    int needed = threads * POOL_SIZE_MIN, wanted = threads * POOL_SIZE_USUAL;
    if (needed > DB_CONNECTIONS_USUAL) return needed;
    return wanted < DB_CONNECTIONS_USUAL ? wanted : DB_CONNECTIONS_USUAL;
}

struct options parse_options(int argc, char **argv) {
    struct options options = {.listen = DEFAULT_ADDRESS,
                              .db = "sqlite:chat.db",
                              .threads = 1,
                              .heartbeat_seconds = 60,
                              .token_seconds = 30 * DAY};
    for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
        switch (option) {
        case 'l': options.listen = optarg; break;
        case 'd': options.db = optarg; break;
        case 'n': options.db_connections = count_for("--db-connections", DB_CONNECTIONS_MAX); break;
        case 'r': options.redis = optarg; break;
        case 't': options.threads = count_for("--threads", THREADS_MAX); break;
        case 'c': options.tls_certificate = optarg; break;
        case 'k': options.tls_key = optarg; break;
        case 'b': options.heartbeat_seconds = count_for("--heartbeat", DAY); break;
        case 'e': options.token_seconds = count_for("--token-lifetime", INT_MAX); break;
        case 'h': fputs(usage, stdout); exit(0);
        default: reject();
        }
    }
    if (!options.db_connections) options.db_connections = default_db_connections(options.threads);
    if (optind < argc) report("unexpected argument \"%s\"", argv[optind]);
    else if (!options.tls_certificate != !options.tls_key)
        report("--tls-cert and --tls-key go together");
    else if (options.db_connections < options.threads * POOL_SIZE_MIN)
        report("--db-connections must be at least %d for each thread", POOL_SIZE_MIN);
    else return options;
    reject();
}
