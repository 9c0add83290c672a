# The io_uring back end is built if liburing 2.3 or later is there.
option(COAX_USE_LIBURING "Build the io_uring back end if liburing is found" ON)

if(COAX_USE_LIBURING)
    include(CheckSymbolExists)
    include(CMakePushCheckState)
    cmake_push_check_state(RESET)
    set(CMAKE_REQUIRED_DEFINITIONS -D_GNU_SOURCE)
    set(CMAKE_REQUIRED_LIBRARIES uring)
    check_symbol_exists(io_uring_submit_and_get_events liburing.h COAX_FOUND_LIBURING)
    cmake_pop_check_state()
    if(COAX_FOUND_LIBURING)
        list(APPEND COAX_LINK_FLAGS -luring)
        list(APPEND COAX_DEFINITIONS COAX__HAS_URING)
    else()
        # Look again next time, when it may have been installed.
        unset(COAX_FOUND_LIBURING CACHE)
    endif()
endif()
