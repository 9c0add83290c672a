/* Not API: C++'s forms of the macros that check types with _Generic. Part of coax.h. */
#if defined(__cplusplus) && !defined(COAX_ABI_CXX_H)
#define COAX_ABI_CXX_H

/* Also if the program has included coax.h inside an extern "C". */
extern "C++" {

template <size_t kind, typename T> void *coax__handle_of(T (*handle)[kind]) {
    static_assert(__is_trivially_copyable(T), "coax copies items as bytes");
    return handle;
}

template <typename T> T *coax__place_of(T *place) { return place; }
}

#undef COAX__CHANNEL
#define COAX__CHANNEL(channel) static_cast<coax__channel *>(coax__handle_of<3>(channel))
#undef COAX__SELF
#define COAX__SELF(iterator, kind) static_cast<coax__generator *>(coax__handle_of<kind>(iterator))
#undef COAX__ITEM_PLACE
#define COAX__ITEM_PLACE(channel, place) coax__place_of<__typeof__(**(channel))>(place)
#undef COAX__OUT
#define COAX__OUT COAX__ITEM_PLACE

#endif
