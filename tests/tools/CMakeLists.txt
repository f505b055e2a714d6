set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tools)

foreach(tool forge synthesize for_peers)
    add_executable(${tool} ${tool}.c)
    target_link_libraries(${tool} PRIVATE common)
endforeach()

# It stands in for the PMU, and fills the recorder's rings itself.
add_executable(feed_rings feed_rings.c)
target_link_libraries(feed_rings PRIVATE record PkgConfig::CMOCKA -no-pie)
target_link_options(feed_rings PRIVATE LINKER:--wrap=channel_open,--wrap=topology_memory_nodes)

add_library(tsan_glib OBJECT tsan_glib.c)
target_link_libraries(tsan_glib PRIVATE PkgConfig::COMMON)
if(CMAKE_C_FLAGS MATCHES "sanitize=thread")
    target_sources(common PRIVATE $<TARGET_OBJECTS:tsan_glib>)
endif()
