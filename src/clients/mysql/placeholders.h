/* From $1, $2... to the server's question marks. */
#ifndef COAX_MYSQL_PLACEHOLDERS_H
#define COAX_MYSQL_PLACEHOLDERS_H

#include <stdbool.h>
#include <stddef.h>

struct placeholders {
    size_t count, highest;
    bool has_foreign; /* a question mark, or $0 */
    bool has_more;    /* text after a semicolon: another statement, or the body of a routine */
    bool changes_rows;
};

/* Rewrites the text in place. Each placeholder's number goes to `numbers`, which needs room for as
 * many as the text has dollar signs, or may be NULL. */
struct placeholders coax__mysql_rewrite(char *text, bool has_backslash_escapes, size_t *numbers);

#endif
