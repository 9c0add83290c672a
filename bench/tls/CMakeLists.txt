if(NOT TARGET coax-tls)
    return()
endif()

foreach(name tls-echo tls-load)
    add_executable(bench-${name} ${name}.c)
    target_link_libraries(bench-${name} PRIVATE coax-tls)
    set_target_properties(bench-${name} PROPERTIES OUTPUT_NAME ${name})
endforeach()
