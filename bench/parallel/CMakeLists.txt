add_executable(bench-parallel problems.c)
target_compile_options(bench-parallel PRIVATE -O2 -falign-functions=64)
target_link_libraries(bench-parallel PRIVATE coax)
set_target_properties(bench-parallel PROPERTIES OUTPUT_NAME parallel)
