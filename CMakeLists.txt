cmake_minimum_required(VERSION 3.18)
project(pact VERSION 0.1.0 LANGUAGES C)

include(CTest)
include(GNUInstallDirs)

option(PACT_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_compile_definitions(_GNU_SOURCE PACT_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    $<$<BOOL:${PACT_WERROR}>:-Werror>)
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

find_package(PkgConfig REQUIRED)
pkg_check_modules(COMMON REQUIRED IMPORTED_TARGET glib-2.0 jansson libzstd libxxhash numa)
find_library(CSV_LIBRARY csv REQUIRED)

# Every room is a library, so that unit tests can link all of it but its main().
function(pact_room room)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${room}/*.c)
    list(FILTER sources EXCLUDE REGEX "/main\\.c$")
    add_library(${room} STATIC ${sources})
    target_link_libraries(${room} PUBLIC ${ARGN})
    if(EXISTS ${PROJECT_SOURCE_DIR}/${room}/main.c)
        add_executable(pact-${room} ${room}/main.c)
        target_link_libraries(pact-${room} PRIVATE ${room})
        install(TARGETS pact-${room})
    endif()
endfunction()

pact_room(common PkgConfig::COMMON ${CSV_LIBRARY} m)
pact_room(analyze common ${CMAKE_DL_LIBS})
pact_room(replay common)
# The loops that every sample passes through gain from vectors and inlining.
foreach(room common analyze)
    target_compile_options(${room} PRIVATE $<$<CONFIG:RelWithDebInfo>:-O3>)
endforeach()

pkg_check_modules(ELFUTILS REQUIRED IMPORTED_TARGET libdw libelf)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(PFM_LIBRARY pfm REQUIRED)
pact_room(record common PkgConfig::ELFUTILS ${ZYDIS_LIBRARY} ${PFM_LIBRARY}
          -l:libstdc++.so.6) # for its demangler

# The library that reports allocations from inside a workload. Exceptions pass through it.
file(GLOB preload_sources CONFIGURE_DEPENDS preload/*.c)
add_library(pact-allocations MODULE ${preload_sources})
set_target_properties(pact-allocations PROPERTIES C_VISIBILITY_PRESET hidden)
target_compile_options(pact-allocations PRIVATE -fno-builtin -fasynchronous-unwind-tables
                       -fno-sanitize=all)
target_link_options(pact-allocations PRIVATE -fno-sanitize=all LINKER:-z,now)
target_link_libraries(pact-allocations PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS pact-allocations DESTINATION ${CMAKE_INSTALL_LIBDIR}/pact)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/pact)
set_property(SOURCE common/target/tracker.c PROPERTY COMPILE_DEFINITIONS
             PACT_BIN_TO_LIB="${bin_to_lib}")
add_dependencies(pact-record pact-allocations)
add_dependencies(pact-replay pact-allocations)

# The figures' scripts and the report's page are built in: NAME.EXT becomes the string NAME_EXT.
file(GLOB assets CONFIGURE_DEPENDS plots/*.gp analyze/output/page/page.*)
foreach(asset ${assets})
    get_filename_component(name ${asset} NAME)
    string(MAKE_C_IDENTIFIER ${name} name)
    file(READ ${asset} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes ${bytes})
    file(GENERATE OUTPUT assets/${name}.c CONTENT "const char ${name}[] = \"${bytes}\";\n")
    target_sources(analyze PRIVATE ${PROJECT_BINARY_DIR}/assets/${name}.c)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
