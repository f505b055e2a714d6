pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

# Real recordings made by others. The tests that read them skip where the folder is absent.
get_filename_component(shared_data ${PROJECT_SOURCE_DIR}/../shared/data ABSOLUTE)

function(pact_test name label)
    add_test(NAME ${label}/${name} COMMAND ${ARGN})
    set_tests_properties(${label}/${name} PROPERTIES
        LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 600
        ENVIRONMENT "PACT_BUILD=${PROJECT_BINARY_DIR};PACT_SHARED_DATA=${shared_data}")
endfunction()

# unit/ROOM/NAME.c is a cmocka program that links ROOM.
file(GLOB unit_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/unit unit/*/*.c)
foreach(source ${unit_tests})
    get_filename_component(room ${source} DIRECTORY)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${room}-${name} unit/${source})
    target_link_libraries(${room}-${name} PRIVATE ${room} PkgConfig::CMOCKA)
    set_target_properties(${room}-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
    pact_test(${room}/${name} unit ${room}-${name})
endforeach()

# Unoptimised code keeps its pointers in memory, which takes other ways to an address.
add_executable(record-x86_single_step_O0 unit/record/x86_single_step.c)
target_compile_options(record-x86_single_step_O0 PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(record-x86_single_step_O0 PRIVATE record PkgConfig::CMOCKA)
set_target_properties(record-x86_single_step_O0 PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
pact_test(record/x86_single_step_O0 unit record-x86_single_step_O0)

file(GLOB workloads CONFIGURE_DEPENDS workloads/*.c)
foreach(source ${workloads})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_compile_options(${name} PRIVATE -O2)
    target_link_libraries(${name} PRIVATE numa pthread)
    set_target_properties(${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/workloads)
endforeach()
target_compile_options(unoptimised PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_options(allocators PRIVATE -g)

# cli/test_NAME.py drives the programs here; guest/test_NAME.py does so on two emulated nodes.
foreach(label cli guest)
    file(GLOB scripts CONFIGURE_DEPENDS ${label}/test_*.py)
    foreach(script ${scripts})
        string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${script})
        pact_test(${name} ${label} ${CMAKE_COMMAND} -E env
                  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli python3 -B ${script})
        if(label STREQUAL guest)
            set_tests_properties(${label}/${name} PROPERTIES COST 100) # the longest start first
        endif()
    endforeach()
endforeach()

pact_test(self-test hardware ${PROJECT_SOURCE_DIR}/scripts/self-test)

foreach(tool forge synthesize for_peers)
    add_executable(${tool} tools/${tool}.c)
    target_link_libraries(${tool} PRIVATE common)
    set_target_properties(${tool} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
endforeach()

# It stands in for the PMU, and fills the recorder's rings itself.
add_executable(feed_rings tools/feed_rings.c)
target_link_libraries(feed_rings PRIVATE record PkgConfig::CMOCKA -no-pie)
target_link_options(feed_rings PRIVATE LINKER:--wrap=channel_open,--wrap=topology_memory_nodes)
set_target_properties(feed_rings PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)

add_library(sweep MODULE ${PROJECT_SOURCE_DIR}/docs/examples/sweep.c)
set_target_properties(sweep PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)
