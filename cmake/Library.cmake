# The library that is installed, shared and static, which shows nothing but the C API.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(generated ${CMAKE_BINARY_DIR}/library)
set(bundle ${CMAKE_INSTALL_LIBDIR}/wimble)  # For the libraries that the system lacks.

file(CONFIGURE OUTPUT ${generated}/empty.cc CONTENT "")
file(CONFIGURE OUTPUT ${generated}/exports.map CONTENT "{ global: wimble_*; local: *; };\n")
add_library(wimble SHARED ${generated}/empty.cc)
add_library(wimble::wimble ALIAS wimble)
target_include_directories(wimble INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(wimble PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,wimble_api>)
# It is never unloaded, since its handlers for fork and for a thread's end cannot be.
target_link_options(wimble PRIVATE LINKER:--version-script=${generated}/exports.map
  LINKER:--no-undefined LINKER:--disable-new-dtags LINKER:-z,nodelete)
set_target_properties(wimble PROPERTIES VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR} INSTALL_RPATH "$ORIGIN/wimble")

# The static library is one object, so that the engine's symbols and zstd's can be made local.
set(archives "")
set(shared_flags "")
foreach(layer IN LISTS WIMBLE_LAYERS)
  list(APPEND archives $<TARGET_FILE:wimble_${layer}>)
endforeach()
foreach(library IN LISTS WIMBLE_LIBRARIES)
  if(library MATCHES "\\.a$")
    list(APPEND archives ${library})
  else()
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers)
    string(REGEX MATCH "SONAME +([^\n]+)" _ "${headers}")
    list(APPEND shared_flags -l:${CMAKE_MATCH_1})
  endif()
endforeach()
list(APPEND shared_flags -lstdc++ -lm -ldl -pthread)
add_custom_command(OUTPUT ${generated}/libwimble.a
  COMMAND ${CMAKE_LINKER} -r --force-group-allocation -o wimble.o
          --whole-archive $<TARGET_FILE:wimble_api> --no-whole-archive
          --start-group ${archives} --end-group
  # A unique symbol can be made local only once it is weak.
  COMMAND ${CMAKE_OBJCOPY} --wildcard --weaken-symbol=_Z* wimble.o
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=wimble_* wimble.o
  COMMAND ${CMAKE_AR} rcs libwimble.a wimble.o
  DEPENDS ${archives} WORKING_DIRECTORY ${generated} VERBATIM)
add_custom_target(wimble_static ALL DEPENDS ${generated}/libwimble.a)

list(JOIN shared_flags " " WIMBLE_STATIC_FLAGS)
file(RELATIVE_PATH WIMBLE_PREFIX_FROM_PC ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
configure_file(${CMAKE_CURRENT_LIST_DIR}/wimble.pc.in ${generated}/wimble.pc @ONLY)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/wimbleConfig.cmake.in
  ${generated}/wimbleConfig.cmake INSTALL_DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/wimble
  PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(${generated}/wimbleConfigVersion.cmake COMPATIBILITY SameMajorVersion)

install(TARGETS wimble LIBRARY)
install(FILES ${generated}/libwimble.a TYPE LIB)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/wimble TYPE INCLUDE)
install(FILES ${generated}/wimble.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${generated}/wimbleConfig.cmake ${generated}/wimbleConfigVersion.cmake
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/wimble)
wimble_bundle_unpacked_libraries(wimble ${bundle})
wimble_install_notices(wimble ${CMAKE_INSTALL_DOCDIR}/notices)
