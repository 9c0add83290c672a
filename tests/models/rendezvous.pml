/* src/thread/shared_spin.c: on a shared channel without capacity, every item is received exactly
 * once, whether the two sides meet in the slot or in line under the lock, and nobody is left
 * waiting beside a partner. A spin may give up at any look. */
#define PAIRS 3
#define NONE 255

mtype = { VACANT, INVITING, FILLING, FILLED };
mtype turn = VACANT;
byte slot = NONE;
bool frozen;
byte received[PAIRS];

/* Under the lock. A waiting receiver's item is put in its `given`. */
chan senders = [PAIRS] of { byte };
chan receivers = [PAIRS] of { byte };
byte given[PAIRS] = NONE;
bool is_taken[PAIRS];

inline unlock() { frozen = len(senders) + len(receivers) > 0 }

inline advance(from, to, done) {
    atomic { done = (turn == from); if :: done -> turn = to :: else fi }
}

proctype sender(byte item) {
    bool has_accepted;
    byte partner;
    do
    :: frozen -> break
    :: !frozen ->
        advance(INVITING, FILLING, has_accepted);
        if
        :: has_accepted -> assert(slot == NONE); slot = item; turn = FILLED; goto sent
        :: else
        fi
    :: break
    od;
    atomic {
        if
        :: nempty(receivers) -> receivers ? partner; given[partner] = item; is_taken[item] = true
        :: empty(receivers) -> senders ! item
        fi;
        unlock()
    };
    is_taken[item];
sent:
    skip
}

proctype receiver(byte self) {
    bool is_inviting, has_withdrawn;
    byte item = NONE;
    if :: !frozen -> advance(VACANT, INVITING, is_inviting) :: else fi;
    if
    :: is_inviting ->
#ifdef SABOTAGE
        has_withdrawn = (turn == INVITING);
        if :: has_withdrawn -> turn = VACANT :: else fi;
#else
        advance(INVITING, VACANT, has_withdrawn);
#endif
        if
        :: !has_withdrawn -> turn == FILLED; item = slot; slot = NONE; turn = VACANT
        :: else
        fi
    :: else
    fi;
    if
    :: item == NONE ->
        atomic {
            if
            :: nempty(senders) -> senders ? given[self]; is_taken[given[self]] = true
            :: empty(senders) -> receivers ! self
            fi;
            unlock()
        };
        given[self] != NONE;
        item = given[self]
    :: else
    fi;
    atomic { received[item]++; assert(received[item] == 1) }
}

init {
    byte i;
    atomic { for (i : 0 .. PAIRS - 1) { run sender(i); run receiver(i) } }
}
