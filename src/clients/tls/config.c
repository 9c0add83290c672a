/* From options and files to OpenSSL's contexts. All of it may block, and runs on the pool. */
#include "config.h"

#include "errors.h"

#include <errno.h>
#include <limits.h>
#include <openssl/x509v3.h>
#include <pthread.h>
#include <string.h>

/* Output is still encrypted and sent at exit, after OpenSSL's own handler would have run. */
__attribute__((constructor)) static void keep_openssl_at_exit(void) {
    OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

/* ALPN and SNI */

static int encode_protocols(coax_tls_config *config, const char *names) {
    size_t size = strlen(names) + 1;
    if (size > UINT16_MAX) return -EINVAL;
    unsigned char *next = config->protocols = malloc(size);
    if (!next) return -ENOMEM;
    do {
        names += strspn(names, " ");
        size_t length = strcspn(names, ",");
        if (!length || length > UCHAR_MAX) return -EINVAL;
        *next++ = (unsigned char)length;
        memcpy(next, names, length);
        next += length;
        names += length;
    } while (*names++);
    config->protocols_size = (unsigned)(next - config->protocols);
    return 0;
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *data) {
    (void)ssl;
    const coax_tls_config *config = data;
    int result = SSL_select_next_proto((unsigned char **)chosen, chosen_size, config->protocols,
                                       config->protocols_size, offered, offered_size);
    return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is OpenSSL's */
static int choose_identity(SSL *ssl, int *alert, void *data) {
    (void)alert;
    const coax_tls_config *config = data;
    const char *name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    for (size_t i = 0; name && i < config->context_count; i++) {
        SSL_CTX *context = config->contexts[i];
        if (X509_check_host(SSL_CTX_get0_certificate(context), name, 0, 0, NULL) == 1)
            return SSL_set_SSL_CTX(ssl, context) ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
    }
    return SSL_TLSEXT_ERR_OK;
}

/* Files */

struct password {
    const char *text;
    bool was_needed;
};

/* Without this, OpenSSL would ask at the terminal. */
static int give_password(char *buffer, int capacity, int is_writing, void *data) {
    (void)is_writing;
    struct password *password = data;
    password->was_needed = true;
    size_t size = password->text ? strlen(password->text) : SIZE_MAX;
    if (size >= (size_t)capacity) return -1;
    memcpy(buffer, password->text, size + 1);
    return (int)size;
}

static int load_key(SSL_CTX *context, const char *path, const char *password_text) {
    BIO *file = BIO_new_file(path, "re");
    if (!file) return coax__tls_file_failure(-COAX_ETLS_KEY_FILE);
    co_defer BIO_free(file);
    struct password password = {.text = password_text};
    EVP_PKEY *key = PEM_read_bio_PrivateKey(file, NULL, give_password, &password);
    if (!key) return password.was_needed ? -COAX_ETLS_KEY_PASSWORD : -COAX_ETLS_KEY_FILE;
    co_defer EVP_PKEY_free(key);
    bool fits = SSL_CTX_use_PrivateKey(context, key) && SSL_CTX_check_private_key(context);
    return fits ? 0 : -COAX_ETLS_KEY_MISMATCH;
}

static int load_identity(SSL_CTX *context, coax_tls_identity identity, const char *password) {
    if (!identity.certificate_file) return identity.key_file ? -EINVAL : 0;
    if (!SSL_CTX_use_certificate_chain_file(context, identity.certificate_file))
        return coax__tls_file_failure(-COAX_ETLS_CERTIFICATE_FILE);
    const char *key_file = identity.key_file ? identity.key_file : identity.certificate_file;
    return load_key(context, key_file, password);
}

static int load_issuers(SSL_CTX *context, const char *ca_file) {
    /* What is trusted need not be a root. */
    X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    int loaded = ca_file ? SSL_CTX_load_verify_file(context, ca_file)
                         : SSL_CTX_set_default_verify_paths(context);
    return loaded ? 0 : coax__tls_file_failure(-COAX_ETLS_CA_FILE);
}

/* Contexts */

static int set_up_client(SSL_CTX *context, const coax_tls_config *config,
                         const coax_tls_options *options) {
    if (SSL_CTX_set_alpn_protos(context, config->protocols, config->protocols_size)) return -ENOMEM;
    if (options->insecure_skip_verification) return 0;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    return load_issuers(context, options->ca_file);
}

static int set_up_server(SSL_CTX *context, coax_tls_config *config,
                         const coax_tls_options *options) {
    /* Without a session ID context, a client with a certificate that tries to resume is refused. */
    static const unsigned char session_id_context[] = "coax";
    SSL_CTX_set_session_id_context(context, session_id_context, sizeof session_id_context);
    /* Sessions resume by ticket, which costs the server no memory. */
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    /* Each connection brings the next ticket, and a second is a tenth of a handshake's work. */
    SSL_CTX_set_num_tickets(context, 1);
    SSL_CTX_set_tlsext_servername_callback(context, choose_identity);
    SSL_CTX_set_tlsext_servername_arg(context, config);
    if (config->protocols) SSL_CTX_set_alpn_select_cb(context, choose_protocol, config);
    if (!options->ca_file) return 0;

    co_try load_issuers(context, options->ca_file);
    SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(options->ca_file));
    int demand = options->client_certificate_optional ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | demand, NULL);
    return 0;
}

static int add_context(coax_tls_config *config, const coax_tls_options *options,
                       coax_tls_identity identity) {
    if (config->is_server && !identity.certificate_file) return -EINVAL;
    SSL_CTX *context = SSL_CTX_new(config->is_server ? TLS_server_method() : TLS_client_method());
    if (!context) return -ENOMEM;
    config->contexts[config->context_count++] = context;
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION)
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    co_try load_identity(context, identity, options->key_password);
    if (config->is_server) co_try set_up_server(context, config, options);
    else co_try set_up_client(context, config, options);
    return options->customize ? options->customize(context, options->data) : 0;
}

static bool make_sense(const coax_tls_options *options, bool is_server) {
    if (options->handshake_timeout_ns < 0) return false;
    if (!is_server) return !options->more_identity_count && !options->client_certificate_optional;
    return !options->insecure_skip_verification &&
           (options->ca_file || !options->client_certificate_optional);
}

static int fill(coax_tls_config *config, const coax_tls_options *options) {
    coax__tls_clear_errors();
    co_defer coax__tls_clear_errors();
    if (options->protocols) co_try encode_protocols(config, options->protocols);
    coax_tls_identity first = {options->certificate_file, options->key_file};
    co_try add_context(config, options, first);
    for (size_t i = 0; i < options->more_identity_count; i++)
        co_try add_context(config, options, options->more_identities[i]);
    return 0;
}

static int load(coax_tls_config **out, const coax_tls_options *options, bool is_server) {
    static const coax_tls_options none;
    if (!options) options = &none;
    if (!make_sense(options, is_server)) return -EINVAL;
    coax_tls_config *config =
        calloc(1, sizeof *config + (1 + options->more_identity_count) * sizeof(SSL_CTX *));
    if (!config) return -ENOMEM;
    atomic_init(&config->users, 1);
    config->is_server = is_server;
    config->handshake_timeout_ns = options->handshake_timeout_ns ? options->handshake_timeout_ns
                                                                 : COAX__TLS_HANDSHAKE_TIMEOUT_NS;
    int error = fill(config, options);
    if (error < 0) {
        coax_tls_config_free(config);
        return error;
    }
    *out = config;
    return 0;
}

static co_async int load_on_pool(coax_tls_config **out, const coax_tls_options *options,
                                 bool is_server) {
    *out = NULL;
    co_try coax_cancelled();
    coax_tls_config *config = NULL;
    int error;
    co_offload { error = load(&config, options, is_server); }
    *out = config;
    return error;
}

co_async int coax_tls_client_config(coax_tls_config **out, const coax_tls_options *options) {
    return co_await load_on_pool(out, options, false);
}

co_async int coax_tls_server_config(coax_tls_config **out, const coax_tls_options *options) {
    return co_await load_on_pool(out, options, true);
}

int coax__tls_default_config(coax_tls_config **out) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static coax_tls_config *config;
    pthread_mutex_lock(&lock);
    co_defer pthread_mutex_unlock(&lock);
    if (!config) co_try load(&config, NULL, false);
    *out = config;
    return 0;
}

void coax_tls_config_free(coax_tls_config *config) {
    if (!config || atomic_fetch_sub(&config->users, 1) > 1) return;
    for (size_t i = 0; i < config->context_count; i++) SSL_CTX_free(config->contexts[i]);
    free(config->protocols);
    free(config);
}
