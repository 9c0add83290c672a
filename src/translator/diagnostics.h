/* Messages in the compilers' own format: place, text, the source line and a caret. */
#ifndef COAX_TRANSLATOR_DIAGNOSTICS_H
#define COAX_TRANSLATOR_DIAGNOSTICS_H

#include "translator/unit.h"

__attribute__((format(printf, 4, 5))) void report(struct unit *unit, enum severity severity,
                                                  const struct token *at, const char *format, ...);

#define report_error(unit, ...) report(unit, SEVERITY_ERROR, __VA_ARGS__)
#define report_note(unit, ...) report(unit, SEVERITY_NOTE, __VA_ARGS__)

/* In the order of the source, whichever pass found them. */
void print_messages(struct unit *unit, FILE *out);

/* The token as the user wrote it. */
const char *spelling_of(struct unit *unit, const struct token *token);

#endif
