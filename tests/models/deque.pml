/* src/thread/deque.c: every child is taken exactly once, by its owner or by one thief.
 *
 * The owner's stores wait in a buffer, so its loads can overtake them. Taking a lock or receiving a
 * remote fence drains the buffer. A child is two units long, so that a split can fall inside one. */
#define CHILDREN 4
#define SIZE 2
#define TOP 255

byte slots[CHILDREN * SIZE], top, split, bottom, exposed;
byte taken[CHILDREN + 1];
bool locked;
chan buffer = [3] of {byte, byte};

inline lock() { atomic { !locked -> locked = true } }
inline take(child) { d_step { assert(child && !taken[child]); taken[child] = 1 } }
inline lower_split(to) {
    if :: to < split -> split = to :: else fi;
    if :: to < exposed -> exposed = to :: else fi
}

active proctype memory() {
    byte address, value;
end:
    do :: atomic {
        buffer ? address, value;
        if :: address == TOP -> top = value :: else -> slots[address] = value fi;
        address = 0; value = 0
    } od
}

active proctype owner() {
    byte own_slots[CHILDREN * SIZE], own_top, pushed, base, half;
    do
    :: pushed < CHILDREN ->
        pushed++;
        own_slots[own_top] = pushed;
        buffer ! own_top, pushed;
        own_top = own_top + SIZE;
        buffer ! TOP, own_top
    :: own_top > 0 -> /* pop */
        own_top = own_top - SIZE;
        buffer ! TOP, own_top;
        if
        :: own_top >= split -> take(own_slots[own_top])
        :: else ->
            empty(buffer); lock();
            if
            :: own_top >= bottom ->
                half = bottom + (own_top - bottom) / 2;
                lower_split(half);
                half = 0;
                take(own_slots[own_top]);
                locked = false
            :: else -> locked = false; own_top = own_top + SIZE; buffer ! TOP, own_top; goto withdraw
            fi
        fi
    :: own_top > 0 ->
withdraw: /* down to the base of any block */
        base = own_top - SIZE;
        do :: base > 0 -> base = base - SIZE :: break od;
        empty(buffer); lock();
        top = base;
        do
        :: own_top > base ->
            own_top = own_top - SIZE;
            if
            :: own_top >= bottom -> take(own_slots[own_top])
            :: else -> assert(taken[own_slots[own_top]])
            fi
        :: else -> break
        od;
        if :: base < bottom -> bottom = base :: else fi;
        lower_split(base);
        base = 0;
        locked = false
    :: pushed == CHILDREN && own_top == 0 -> break
    od;
    for (base : 1 .. CHILDREN) { assert(taken[base]) }
}

/* Thieves do everything under the lock, so one stands for any number. */
active proctype thief() {
    byte seen, proposal;
end:
    do
    :: lock();
        if
        :: exposed <= bottom ->
            seen = top;
            if
            :: seen > bottom ->
                proposal = bottom + (seen - bottom) / 2;
                if :: proposal > split -> split = proposal :: else fi;
                if
                :: skip /* it is patient */
                :: true ->
#ifndef SABOTAGE
                    empty(buffer); /* the remote fence */
#endif
                    seen = top;
                    exposed = (proposal < seen -> proposal : seen)
                fi
            :: else
            fi
        :: else
        fi;
        if :: bottom < exposed -> take(slots[bottom]); bottom = bottom + SIZE :: else fi;
        atomic { seen = 0; proposal = 0; locked = false }
    od
}
