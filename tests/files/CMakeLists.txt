include(../io/backends.cmake)

set(source "${CMAKE_CURRENT_SOURCE_DIR}/files.c")

# coax_add_files_test(VARIANT BACKEND COMPILER FLAG...)
function(coax_add_files_test variant backend)
    if(backend STREQUAL io_uring AND NOT COAX__HAS_URING IN_LIST COAX_DEFINITIONS)
        return()
    endif()
    set(name files/${variant}.${backend})
    coax_add_program_test(${name} "${source}" ${ARGN} -D_GNU_SOURCE -ldl)
    set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT COAX_BACKEND=${backend})
    # A container may forbid io_uring, in CI too.
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

coax_add_files_test(gcc-O2 io_uring gcc -O2)
coax_add_files_test(clang-O0 epoll clang -O0 ${with_libuv})
coax_rerun_test(files/clang-O0.epoll files/clang-O0 libuv)
coax_add_files_test(sanitized io_uring "${CMAKE_C_COMPILER}" -O0 ${COAX_SANITIZER_FLAGS}
    "$<TARGET_FILE:coax_sanitized>")
if(TARGET coax_tsan)
    coax_add_files_test(tsan epoll "${CMAKE_C_COMPILER}" -O0 -fsanitize=thread
        "$<TARGET_FILE:coax_tsan>")
endif()
