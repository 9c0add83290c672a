/* src/thread/blocking.c: every job starts, though each may block for ever, while threads are left.
 *
 * A spin or a nap may end at any time. A sleeper may retire, but need not, so no job may depend on
 * that. Steps under the lock that touch nothing else are joined. */
#define THREADS 3
#define JOBS 3
#define NOBODY 255

byte incoming, queued, taken, overdue_until, threads, busy, summoned, to_start, sleepers;
byte standby = NOBODY;
bool is_attended, has_spinner, locked;
bool sleeping[THREADS], is_summoned[THREADS];

#define CAN_SUMMON (standby != NOBODY || sleepers || threads < THREADS)

inline lock() { atomic { !locked -> locked = true } }
inline take_in_jobs() { atomic { queued = queued + incoming; incoming = 0 } }
inline update_attendance() {
    is_attended = has_spinner || summoned || (standby != NOBODY && busy) || (busy && !CAN_SUMMON)
}
inline ring(who) { sleeping[who] = false; sleepers--; is_summoned[who] = true; summoned++ }
inline summon() {
    atomic {
        if
        :: sleeping[0] -> ring(0)
        :: sleeping[1] -> ring(1)
        :: sleeping[2] -> ring(2)
        :: !sleepers && standby != NOBODY -> is_summoned[standby] = true; standby = NOBODY; summoned++
        :: !sleepers && standby == NOBODY && threads < THREADS -> threads++; summoned++; to_start++
        :: else
        fi
    };
    update_attendance()
}
inline see_to_queue() {
#ifdef SABOTAGE
    take_in_jobs();
    update_attendance();
#else
    update_attendance();
    if :: !is_attended -> take_in_jobs() :: else fi;
#endif
    if :: !is_attended && taken < queued -> summon() :: else fi
}

active [THREADS] proctype thread() {
    byte queued_before;
end_unborn:
    atomic { to_start -> to_start-- };
    lock();
    summoned--;
work:
    if :: taken == queued -> take_in_jobs() :: else fi;
    if
    :: taken < queued ->
        atomic { taken++; busy++ };
        if :: taken < overdue_until -> summon() :: else fi;
        see_to_queue();
        locked = false;
        if :: skip :: true -> end_blocked: false fi;
        lock();
        busy--;
        goto work
    :: taken == queued && !has_spinner && !busy ->
        has_spinner = true;
        update_attendance();
        locked = false;
        lock();
        has_spinner = false;
        goto work
    :: taken == queued
    fi;
    do
    :: standby == NOBODY && (busy || has_spinner || queued_before) ->
        atomic { queued_before = queued + 1; standby = _pid };
        see_to_queue();
        locked = false;
        lock();
        if :: is_summoned[_pid] -> queued_before = 0; goto summoned_now :: else fi;
        standby = NOBODY;
        take_in_jobs();
        if
        :: taken < queued_before - 1 -> overdue_until = queued; queued_before = 0; goto work
        :: taken >= queued_before - 1 && queued == queued_before - 1 -> queued_before = 0; break
        :: else
        fi
    :: else -> break
    od;
    atomic { sleeping[_pid] = true; sleepers++ };
    see_to_queue();
    locked = false;
    if :: skip :: true -> end_asleep: is_summoned[_pid] fi;
    lock();
    if
    :: is_summoned[_pid] ->
summoned_now:
        atomic { is_summoned[_pid] = false; summoned-- };
        goto work
    :: else
    fi;
    atomic { sleeping[_pid] = false; sleepers--; threads-- };
    see_to_queue();
    locked = false;
    goto end_unborn
}

active proctype submitter() {
    byte submitted;
    for (submitted : 1 .. JOBS) {
        incoming++;
        if :: !is_attended -> lock(); see_to_queue(); locked = false :: else fi
    }
    taken == JOBS
}
