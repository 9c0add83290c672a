add_executable(bench-coordination coax.c)
target_link_libraries(bench-coordination PRIVATE coax)
target_compile_options(bench-coordination PRIVATE -O2 -falign-functions=64)
set_target_properties(bench-coordination PROPERTIES OUTPUT_NAME coordination)
