/* A call that was given no place for its message would leave only a number behind. */
#ifndef COAX_CLIENTS_UNSEEN_H
#define COAX_CLIENTS_UNSEEN_H

#include <coax.h>

#include <stdio.h>

/* Writes one line to standard error, unless this thread has written ten in this second. The message
 * may quote a user's text, so its control characters become spaces. */
static inline void report_unseen(const char *client, char *message) {
    enum { LINES_PER_SECOND = 10 };
    static _Thread_local int64_t second, lines;
    int64_t now = coax_now() / COAX_SECOND;
    if (now != second) lines = 0;
    second = now;
    if (++lines > LINES_PER_SECOND) return;
    for (unsigned char *c = (unsigned char *)message; *c; c++) {
        if (*c == 0xC2 && c[1] >= 0x80 && c[1] < 0xA0) c[0] = c[1] = ' '; /* C1, in UTF-8 */
        if (*c < ' ' || *c == 0x7F) *c = ' ';
    }
    (void)fprintf(stderr, "coax: %s: %s\n", client, message);
}

#endif
