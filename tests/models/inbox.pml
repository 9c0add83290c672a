/* src/runtime/inbox.c: a loop never sleeps for good on a message. Every access that matters is
 * sequentially consistent, so interleaving them is exact. */
#define SENDERS 3

byte inbox;
bool asleep, doorbell;

active [SENDERS] proctype sender() {
    bool was_asleep;
    inbox++;
    if
    :: asleep ->
        atomic { was_asleep = asleep; asleep = false };
        if :: was_asleep -> doorbell = true :: else fi
    :: else
    fi
}

active proctype loop() {
    byte delivered;
    do
    :: delivered == SENDERS -> break
    :: else ->
#ifdef SABOTAGE
        if :: inbox -> skip :: else -> asleep = true; doorbell; doorbell = false fi;
#else
        asleep = true;
        if :: inbox -> skip :: else -> doorbell; doorbell = false fi;
#endif
        asleep = false;
        atomic { delivered = delivered + inbox; inbox = 0 }
    od
}
