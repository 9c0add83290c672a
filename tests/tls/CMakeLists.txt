# The programs run in a folder of fresh certificates. Each is built once for a sanitizer, and that
# build runs on every back end.

if(NOT TARGET coax-tls)
    add_test(NAME tls/needs-openssl COMMAND sh -c "echo 'not installed: libssl-dev'; exit 77")
    if(NOT "$ENV{CI}" STREQUAL "true")
        set_tests_properties(tls/needs-openssl PROPERTIES SKIP_RETURN_CODE 77)
    endif()
    return()
endif()

include(../io/backends.cmake)

set(certificates "${CMAKE_CURRENT_BINARY_DIR}/certificates")
file(MAKE_DIRECTORY "${certificates}")
add_test(NAME tls/certificates COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/certificates.sh" "${certificates}")
set_tests_properties(tls/certificates PROPERTIES FIXTURES_SETUP tls-certificates)

function(coax_add_tls_test program variant)
    set(name tls/${program}.${variant})
    coax_add_io_test(${name} "${CMAKE_CURRENT_SOURCE_DIR}/${program}.c" "${CMAKE_C_COMPILER}"
        "@${PROJECT_BINARY_DIR}/tests/${variant}.rsp" -lcoax-tls ${ARGN})
    foreach(test ${name}.epoll ${name}.io_uring ${name}.libuv)
        if(TEST ${test})
            set_property(TEST ${test} PROPERTY WORKING_DIRECTORY "${certificates}")
            set_property(TEST ${test} APPEND PROPERTY FIXTURES_REQUIRED tls-certificates)
        endif()
    endforeach()
endfunction()

coax_add_tls_test(streams sanitized ${with_libuv})
coax_add_tls_test(handshakes sanitized ${with_libuv})
if(TARGET coax_tsan)
    coax_add_tls_test(handshakes tsan)
endif()
coax_add_python_tests(tls)
