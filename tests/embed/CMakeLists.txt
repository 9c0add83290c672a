include(../io/backends.cmake)

coax_add_python_tests(embed)

if(NOT TARGET coax-libuv)
    add_test(NAME embed/needs-libuv COMMAND sh -c "echo 'not installed: libuv1-dev'; exit 77")
    if(NOT "$ENV{CI}" STREQUAL "true")
        set_tests_properties(embed/needs-libuv PROPERTIES SKIP_RETURN_CODE 77)
    endif()
    return()
endif()

set(source "${CMAKE_CURRENT_SOURCE_DIR}/hosts.c")
coax_add_io_test(embed/hosts.sanitized "${source}" "${CMAKE_C_COMPILER}" -O0 ${sanitized} ${with_libuv})
if(TARGET coax_tsan)
    coax_add_io_test(embed/hosts.tsan "${source}" "${CMAKE_C_COMPILER}" -O0 -fsanitize=thread
        "$<TARGET_FILE:coax-libuv_tsan>" "$<TARGET_FILE:coax_tsan>" ${with_libuv})
endif()
