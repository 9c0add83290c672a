# Running one build of a test on several back ends. For each folder whose tests do I/O.

set(backends epoll)
if(COAX__HAS_URING IN_LIST COAX_DEFINITIONS)
    list(APPEND backends io_uring)
endif()
if(TARGET coax-libuv)
    list(APPEND backends libuv)
    set(with_libuv -lcoax-libuv)
    # Named ahead of the ordinary libraries, these supply every symbol.
    set(sanitized_libuv "$<TARGET_FILE:coax-libuv_sanitized>")
endif()
set(sanitized ${COAX_SANITIZER_FLAGS} ${sanitized_libuv} "$<TARGET_FILE:coax_sanitized>")

function(coax_use_backend test backend)
    set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT COAX_BACKEND=${backend})
endfunction()

# Runs the program that the test `built` leaves as the test NAME.BACKEND, if there is such a back end.
function(coax_rerun_test built name backend)
    if(NOT backend IN_LIST backends)
        return()
    endif()
    set_tests_properties(${built} PROPERTIES FIXTURES_SETUP ${built})
    add_test(NAME ${name}.${backend} COMMAND "${PROJECT_BINARY_DIR}/tests/programs/${built}")
    set_tests_properties(${name}.${backend} PROPERTIES FIXTURES_REQUIRED ${built} TIMEOUT 120
        ENVIRONMENT "${COAX_TEST_ENVIRONMENT}")
    # A container may forbid io_uring, in CI too.
    if(backend STREQUAL io_uring)
        set_tests_properties(${name}.${backend} PROPERTIES SKIP_RETURN_CODE 77)
    endif()
    coax_use_backend(${name}.${backend} ${backend})
endfunction()

# coax_add_io_test(NAME SOURCE COMPILER FLAG...)
# The run on epoll builds the program. It runs on libuv too if the flags link that.
function(coax_add_io_test name)
    coax_add_program_test(${name}.epoll ${ARGN} -D_GNU_SOURCE -ldl)
    coax_use_backend(${name}.epoll epoll)
    coax_rerun_test(${name}.epoll ${name} io_uring)
    if(-lcoax-libuv IN_LIST ARGN)
        coax_rerun_test(${name}.epoll ${name} libuv)
    endif()
endfunction()
