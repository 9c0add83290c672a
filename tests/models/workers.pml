/* src/thread/workers.c: no child lies unstolen while a worker sleeps.
 *
 * The owner pushes children and computes for ever. Its stores to `top` wait in a buffer until it
 * makes an atomic exchange or receives a remote fence, or at any time before. A worker that steals
 * may be busy for ever too, or come back. So the model stops early only if a wake-up is lost. */
#ifndef WORKERS
#define WORKERS 2
#endif
#define CHILDREN 2

byte visible, buffered, stolen, sleepers;
bool armed = true, has_searcher, can_be_called = true, locked;
bool asleep[WORKERS] = true, doorbell[WORKERS]; /* 2 or 3 of each */
byte pushed, busy;

inline drain() { atomic { visible = visible + buffered; buffered = 0 } }
inline lock() { atomic { !locked -> locked = true } }
inline unlock() { can_be_called = !has_searcher && sleepers; locked = false }

inline call_thieves() {
    if
    :: can_be_called ->
        lock();
        atomic {
            if
            :: !has_searcher && sleepers ->
                has_searcher = true;
                sleepers--;
                if
                :: asleep[0] -> asleep[0] = false; doorbell[0] = true
                :: asleep[1] -> asleep[1] = false; doorbell[1] = true
                :: asleep[WORKERS - 1] -> asleep[WORKERS - 1] = false; doorbell[WORKERS - 1] = true
                fi
            :: else
            fi
        };
        unlock()
    :: else
    fi
}

inline steal() {
    atomic { has_stolen = visible > 0; visible = visible - has_stolen; stolen = stolen + has_stolen }
}

proctype worker(byte self) {
    bool is_searcher, has_stolen, was_armed;
    goto sleep;
    do
    :: true ->
        if :: steal() :: skip /* it is patient */ fi;
        if
        :: has_stolen -> goto leave
        :: is_searcher && !has_stolen -> goto leave /* for a message or a timer */
        :: !has_stolen
        fi;
        lock();
        atomic {
            if :: is_searcher -> has_searcher = false :: else fi;
            is_searcher = false;
            asleep[self] = true;
            sleepers++
        };
        unlock();
        atomic { was_armed = armed; armed = true };
#ifndef SABOTAGE
        if :: !was_armed -> drain() :: else fi; /* the remote fence */
#endif
        was_armed = false;
        steal();
        if
        :: !has_stolen ->
sleep:      skip;
end_sleep:  doorbell[self];
            doorbell[self] = false
        :: else
        fi;
        lock();
        atomic {
            is_searcher = !asleep[self];
            sleepers = sleepers - asleep[self];
            asleep[self] = false
        };
        unlock();
        if
        :: has_stolen ->
leave:      if :: is_searcher -> lock(); has_searcher = false; is_searcher = false; unlock() :: else fi;
            call_thieves();
            if :: has_stolen -> busy++; break :: skip fi;
            has_stolen = false
        :: else
        fi
    od
}

active proctype memory() {
end:
    do :: buffered -> drain() od
}

init {
    atomic { for (sleepers : 0 .. WORKERS - 1) { run worker(sleepers) } };
    do
    :: pushed < CHILDREN ->
        atomic { pushed++; buffered++ };
        if :: armed -> atomic { drain(); armed = false }; call_thieves() :: else fi
    :: else -> break
    od;
    stolen == CHILDREN || busy == WORKERS
}
