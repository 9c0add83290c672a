/* What the peers use of liburing 2.8, so that lint can read them with an older one's header. */
#ifndef PEERS_NEWER_LIBURING_H
#define PEERS_NEWER_LIBURING_H

struct io_uring;

struct io_uring_buf_ring *io_uring_setup_buf_ring(struct io_uring *ring, unsigned nentries,
                                                  int bgid, unsigned flags, int *err);
int io_uring_submit_and_wait_min_timeout();

#endif
