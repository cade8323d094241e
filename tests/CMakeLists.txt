find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS support/*.cc)
add_library(wimble_test_support STATIC ${sources})
wimble_unite_folders(wimble_test_support)
target_include_directories(wimble_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(wimble_test_support PUBLIC wimble_array GTest::gtest)
target_compile_options(wimble_test_support PRIVATE -O1)

# The cases of Vortex's encodings, which both the CPU's decoders and the GPU's kernels must pass.
file(GLOB vortex_cases CONFIGURE_DEPENDS vortex/*cases.cc vortex/file_builder.cc)
add_library(wimble_vortex_cases STATIC ${vortex_cases})
wimble_unite_folders(wimble_vortex_cases)
target_link_libraries(wimble_vortex_cases PUBLIC wimble_test_support wimble_vortex)
target_compile_options(wimble_vortex_cases PRIVATE -O0)

# A GPU made of the host, for cuda_test, and as a plug-in for the tests of the C API and of Python.
add_library(wimble_emulator OBJECT emulator/emulator.cc)
target_include_directories(wimble_emulator PUBLIC ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_options(wimble_emulator PRIVATE -O1)
add_library(wimble_emulated_cuda MODULE $<TARGET_OBJECTS:wimble_emulator>)

# One program a layer, from the folder of the same name.
foreach(layer IN LISTS WIMBLE_LAYERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cc)
  list(REMOVE_ITEM sources ${vortex_cases})
  if(NOT sources)
    continue()
  endif()
  add_executable(${layer}_test ${sources})
  wimble_unite_folders(${layer}_test)
  target_include_directories(${layer}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${layer}_test PRIVATE wimble_${layer} GTest::gtest_main)
  if(NOT layer MATCHES "^(base|kernels)$")
    target_link_libraries(${layer}_test PRIVATE wimble_test_support)
  endif()
  # Optimizing GoogleTest's macros takes far longer than running them.
  target_compile_options(${layer}_test PRIVATE -O0)
  add_test(NAME ${layer} COMMAND ${layer}_test)
endforeach()
target_link_libraries(vortex_test PRIVATE wimble_vortex_cases)
target_link_libraries(cuda_test PRIVATE wimble_vortex_cases wimble_emulator)
add_dependencies(api_test wimble_emulated_cuda)
target_compile_definitions(api_test PRIVATE WIMBLE_EMULATOR="$<TARGET_FILE:wimble_emulated_cuda>")

foreach(isa Baseline Avx2 Avx512)
  if(TARGET wimble_kernels_${isa})
    add_test(NAME kernels_${isa}_linkage
      COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} "-DOBJECTS=$<TARGET_OBJECTS:wimble_kernels_${isa}>"
              -P ${CMAKE_CURRENT_SOURCE_DIR}/kernels/no_weak_symbols.cmake)
  endif()
endforeach()

file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cc)
if(WIMBLE_FUZZ)
  add_executable(fuzzer ${sources})
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
else()
  add_library(fuzzer OBJECT EXCLUDE_FROM_ALL ${sources})  # For clang-tidy to find.
endif()
wimble_unite_folders(fuzzer)
target_link_libraries(fuzzer PRIVATE wimble::engine wimble_test_support)
target_compile_options(fuzzer PRIVATE -O0)
