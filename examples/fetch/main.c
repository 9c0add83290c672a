/* fetch [-k IN_FLIGHT] [-t SECONDS] URL...: fetches each URL with libcurl, a few at a time, and
 * prints its status and size, or why it failed. Each has SECONDS from its start. Ctrl-C cancels
 * those in flight. It exits 0 if every URL gave a status below 400.
 *
 *     coaxcc main.c web.c -lcurl -o fetch */
#include "web.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { FIRST_ERROR_STATUS = 400, OPTION_MAX = 1000000 };

struct batch {
    struct web web;
    char **urls;
    size_t count, in_flight, successes;
    int64_t timeout_ns;
};

static size_t count_bytes(const char *bytes, size_t size, size_t count, void *total) {
    (void)bytes;
    *(uint64_t *)total += size * count;
    return size * count;
}

static co_async int fetch_one(size_t index, void *data) {
    struct batch *batch = data;
    const char *url = batch->urls[index];
    CURL *easy = curl_easy_init();
    if (!easy) return -ENOMEM;
    co_defer curl_easy_cleanup(easy);
    uint64_t size = 0;
    curl_easy_setopt(easy, CURLOPT_URL, url);
    curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, count_bytes);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &size);

    int result;
    co_timeout (batch->timeout_ns) { result = co_await web_perform(&batch->web, easy); }
    long status = 0;
    curl_easy_getinfo(easy, CURLINFO_RESPONSE_CODE, &status);
    if (result < 0) printf("%s: %s\n", url, coax_strerror(result));
    else if (result) printf("%s: %s\n", url, curl_easy_strerror((CURLcode)result));
    else printf("%s: %ld, %llu bytes\n", url, status, (unsigned long long)size);
    batch->successes += !result && status < FIRST_ERROR_STATUS;
    return 0; /* one URL's failure does not stop the others */
}

static co_async int fetch_all(struct batch *batch) {
    int result = 0;
    co_defer web_close(&batch->web);
    co_scope {
        co_try web_open(&batch->web, co_this_scope);
        co_race (NULL) {
            co_spawn coax_wait_signal(SIGINT);
            result = co_spawn coax_run_jobs(batch->count, batch->in_flight, fetch_one, batch);
        }
        coax_cancel(co_this_scope);
    }
    return result;
}

/* Returns 0 unless it is a number in range. */
static double parse_number(const char *text) {
    char *end;
    double number = strtod(text, &end);
    return !*end && number > 0 && number <= OPTION_MAX ? number : 0;
}

co_async int main(int argc, char **argv) {
    struct batch batch = {.in_flight = 8, .timeout_ns = 30 * COAX_SECOND};
    int option;
    while ((option = getopt(argc, argv, "k:t:")) == 'k' || option == 't') {
        if (option == 'k') batch.in_flight = (size_t)parse_number(optarg);
        else batch.timeout_ns = (int64_t)(parse_number(optarg) * COAX_SECOND);
    }
    if (option != -1 || optind == argc || !batch.in_flight || !batch.timeout_ns) {
        fputs("usage: fetch [-k IN_FLIGHT] [-t SECONDS] URL...\n", stderr);
        return 2;
    }
    batch.urls = argv + optind;
    batch.count = (size_t)(argc - optind);
    setvbuf(stdout, NULL, _IOLBF, 0);

    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) return -ENOMEM;
    co_defer curl_global_cleanup();
    co_try co_await fetch_all(&batch);
    return batch.successes < batch.count;
}
