/* What select needs of a ticker. */
#ifndef COAX_SYNC_TICKER_H
#define COAX_SYNC_TICKER_H

#include <coax/ticker.h>

/* Sets ticker->next unless it is set. Returns 0 or -EINVAL. */
int coax__start_ticker(coax_ticker *ticker);

/* Moves ticker->next past `now`. Returns how many ticks were due. */
int coax__take_ticks(coax_ticker *ticker, int64_t now);

#endif
