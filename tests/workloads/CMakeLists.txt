# A sanitizer would change the accesses and the footprints that the tests count on.
add_compile_options(-O2 -fno-sanitize=all)
add_link_options(-fno-sanitize=all)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/workloads)

file(GLOB workloads CONFIGURE_DEPENDS *.c)
foreach(source ${workloads})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE numa pthread)
endforeach()
target_compile_options(unoptimised PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_options(allocators PRIVATE -g)
