# Each program is built three ways. Each build runs on epoll and io_uring, and one on libuv too.
include(backends.cmake)

file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
    get_filename_component(name "${source}" NAME_WE)
    coax_add_io_test(io/${name}.gcc-O2 "${source}" gcc -O2)
    coax_add_io_test(io/${name}.clang-O0 "${source}" clang -O0)
    # Hidden, faults.h spares libuv's own calls, to whose failure it answers with abort.
    coax_add_io_test(io/${name}.sanitized "${source}" "${CMAKE_C_COMPILER}" -O1
        ${sanitized} ${with_libuv} -fvisibility=hidden)
endforeach()

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
    get_filename_component(name "${script}" NAME_WE)
    foreach(backend IN LISTS backends)
        add_test(NAME io/${name}.${backend} COMMAND python3 "${script}" -v)
        set_tests_properties(io/${name}.${backend} PROPERTIES ENVIRONMENT "${COAX_TEST_ENVIRONMENT}"
            TIMEOUT 300 COST 100 SKIP_RETURN_CODE 77)
        coax_use_backend(io/${name}.${backend} ${backend})
    endforeach()
endforeach()

# The design's echo server has a fixed port.
list(TRANSFORM backends PREPEND io/test_examples. OUTPUT_VARIABLE example_tests)
set_tests_properties(${example_tests} PROPERTIES RESOURCE_LOCK port-7000)
