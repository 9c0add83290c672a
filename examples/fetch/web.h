/* libcurl's multi interface, as something to await. */
#ifndef FETCH_WEB_H
#define FETCH_WEB_H

#include <coax.h>

#include <curl/curl.h>

struct web {
    CURLM *multi;
    coax_scope *scope;
    int64_t deadline;
    coax_waitlist deadline_moved;
};

/* Starts the tasks that drive libcurl, in a scope that the caller cancels after the last transfer.
 * Returns:   0; -ENOMEM.
 * Ownership: once that scope has been left, call web_close. */
int web_open(struct web *web, coax_scope *scope);
void web_close(struct web *web);

/* Like curl_easy_perform. It uses the handle's CURLOPT_PRIVATE.
 * Returns: a CURLcode; -ECANCELED or -ETIMEDOUT.
 * Cancel:  ends the transfer, and libcurl lets go of the handle. */
co_async int web_perform(struct web *web, CURL *easy);

#endif
