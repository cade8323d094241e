# wimble._native: the engine, bound with nanobind.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS native/*.cc)
if(NOT SKBUILD)
  set(keep_symbols NOSTRIP)
endif()
nanobind_add_module(_native NB_DOMAIN wimble NB_SUPPRESS_WARNINGS ${keep_symbols} ${sources})
wimble_unite_folders(_native)
target_compile_options(nanobind-static PRIVATE -w)
target_compile_definitions(_native PRIVATE WIMBLE_VERSION="${PROJECT_VERSION}")
target_include_directories(_native PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(_native PRIVATE wimble_cuda)
# Other modules in the process bring a zstd of their own. The older form of search path also
# serves the libraries that bundled ones need.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL LINKER:--disable-new-dtags)

# nanobind has the notice of its hash map only at the top of the headers.
set(robin_map ${NB_DIR}/ext/robin_map/include/tsl/robin_map.h)
set(robin_map_notice ${CMAKE_CURRENT_BINARY_DIR}/robin-map.txt)
file(REMOVE ${robin_map_notice})
if(EXISTS ${robin_map})
  file(READ ${robin_map} header)
  if(header MATCHES "^/\\*[^#]*Copyright[^#]*\\*/\n")
    file(WRITE ${robin_map_notice} "${CMAKE_MATCH_0}")
  endif()
endif()
set(notices nanobind=${NB_DIR}-*.dist-info/licenses/LICENSE tsl-robin-map=${robin_map_notice})

if(SKBUILD)
  set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS _native LIBRARY DESTINATION wimble)
  wimble_bundle_unpacked_libraries(_native wimble)
  wimble_install_notices(_native wimble/notices OTHERS ${notices})
else()
  wimble_install_notices(_native notices COMPONENT wheel EXCLUDE_FROM_ALL OTHERS ${notices})
  # A link in the source tree makes python/ importable as it stands.
  add_custom_command(TARGET _native POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:_native>
            ${CMAKE_CURRENT_SOURCE_DIR}/wimble/$<TARGET_FILE_NAME:_native>)
endif()
