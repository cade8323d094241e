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

if(SKBUILD)
  set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN")
  install(TARGETS _native LIBRARY DESTINATION wimble)
  wimble_bundle_unpacked_libraries(_native wimble)
else()
  # A link in the source tree makes python/ importable as it stands.
  add_custom_command(TARGET _native POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE:_native>
            ${CMAKE_CURRENT_SOURCE_DIR}/wimble/$<TARGET_FILE_NAME:_native>)
endif()
