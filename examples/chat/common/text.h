/* Showing text that somebody else wrote. */
#ifndef CHAT_TEXT_H
#define CHAT_TEXT_H

#include <coax.h>
#include <stdbool.h>
#include <stdio.h>

/* Whether UTF-8 text could steer a terminal, break a line or reverse its direction. */
bool has_controls(coax_view text);

/* Writes UTF-8 text with each such character as \xNN. */
void put_safely(FILE *file, coax_view text);

/* Writes a line to standard error, safely. A thread repeats its last line only after a pause. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

/* Reports an error, if it is one, as "cannot ATTEMPT SUBJECT: CAUSE". Returns it. */
int explain(int error, const char *attempt, const char *subject);

#endif
