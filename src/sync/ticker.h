/* What select needs of a ticker. Only the task that has locked `turn` waits for the time, and the
 * tick is that task's. But one that is_passed_over is anybody's, or else selects that are always
 * won by a channel would hand the turn round for ever. */
#ifndef COAX_SYNC_TICKER_H
#define COAX_SYNC_TICKER_H

#include <coax/ticker.h>

/* Sets ticker->next unless it is set. Returns 0 or -EINVAL. */
int coax__start_ticker(coax_ticker *ticker);

/* For the task whose turn it is: waits until a tick is due. Returns 0, -EINVAL or the scope's
 * error. */
co_async int coax__await_tick(coax_ticker *ticker);

/* Ends a turn without taking a tick. */
void coax__pass_over(coax_ticker *ticker);

/* Moves ticker->next past `now`. Returns how many ticks were due. */
int coax__take_ticks(coax_ticker *ticker, int64_t now);

#endif
