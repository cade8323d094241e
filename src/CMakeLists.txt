# One static library a layer. A layer may use only those listed before it.
set(WIMBLE_LAYERS base kernels array codecs expr io scan nodes write vortex lance file
  query index table cuda api)
set(WIMBLE_LAYERS ${WIMBLE_LAYERS} PARENT_SCOPE)

if(WIMBLE_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -fno-sanitize-coverage=stack-depth,indirect-calls)
endif()

set(below wimble_dependencies)
foreach(layer IN LISTS WIMBLE_LAYERS)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${layer}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/kernels/isa/")
  if(NOT sources)
    continue()
  endif()
  add_library(wimble_${layer} STATIC ${sources})
  wimble_unite_folders(wimble_${layer})
  target_include_directories(wimble_${layer} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(wimble_${layer} PUBLIC ${below})
  # The formats stand side by side, on the same layers.
  if(layer STREQUAL "lance")
    set(below wimble_vortex wimble_lance)
  elseif(NOT layer STREQUAL "vortex")
    set(below wimble_${layer})
  endif()
endforeach()
add_library(wimble::engine ALIAS wimble_table)
# Arrow's C structs are declared once, in wimble/arrow.h.
target_include_directories(wimble_array SYSTEM PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(wimble_api PRIVATE WIMBLE_VERSION="${PROJECT_VERSION}")

# libcurl is loaded on first use, so only its header is needed. Debian keeps that among the headers
# of the build machine's own processor, which must come last in a cross build.
target_compile_options(wimble_io PRIVATE -idirafter${WIMBLE_FOUND_libcurl4-openssl-dev})

# These layers hold loops that -O2 leaves scalar.
foreach(layer array codecs nodes write vortex lance)
  target_compile_options(wimble_${layer} PRIVATE $<$<CONFIG:Release>:-fvect-cost-model=dynamic>)
endforeach()

# Under the sanitizers, optimizing these takes far longer than running them.
if(WIMBLE_SANITIZE)
  foreach(layer query index table cuda api)
    target_compile_options(wimble_${layer} PRIVATE -O0)
  endforeach()
endif()

# Every file in kernels/isa/ is built once for each instruction set; see kernels/dispatch.h.
set(isa_flags_Baseline "")
set(isa_flags_Avx2 -mavx2 -mbmi -mbmi2 -mfma -mf16c -mlzcnt -mpopcnt -maes -mpclmul)
set(isa_flags_Avx512 ${isa_flags_Avx2} -mavx512f -mavx512vl -mavx512dq -mavx512bw)
set(isas Baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas Avx2 Avx512)
endif()
file(GLOB kernel_sources CONFIGURE_DEPENDS kernels/isa/*.cc)
foreach(isa IN LISTS isas)
  add_library(wimble_kernels_${isa} OBJECT ${kernel_sources})
  target_link_libraries(wimble_kernels_${isa} PRIVATE wimble_base)
  target_compile_definitions(wimble_kernels_${isa} PRIVATE WIMBLE_ISA=Isa::k${isa})
  target_compile_options(wimble_kernels_${isa} PRIVATE
    ${isa_flags_${isa}} $<IF:$<CONFIG:Release>,-O3,-O1>)
  target_sources(wimble_kernels PRIVATE $<TARGET_OBJECTS:wimble_kernels_${isa}>)
endforeach()

# Compiles the FlatBuffers schema `folder`/`name`.fbs into `folder`/`name`_generated.h.
function(wimble_add_flatbuffers target folder name)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
  add_custom_command(
    OUTPUT ${generated}/${folder}/${name}_generated.h
    COMMAND ${WIMBLE_FLATC} --cpp --scoped-enums -o ${generated}/${folder}
            ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/${name}.fbs
    DEPENDS ${folder}/${name}.fbs)
  target_sources(${target} PRIVATE ${generated}/${folder}/${name}_generated.h)
  target_include_directories(${target} SYSTEM PUBLIC ${generated})
endfunction()

wimble_add_flatbuffers(wimble_expr expr/arrow ipc)
wimble_add_flatbuffers(wimble_vortex vortex format)

# Manifests name their writer.
set_source_files_properties(table/format/manifest.cc PROPERTIES
  COMPILE_DEFINITIONS WIMBLE_VERSION="${PROJECT_VERSION}")
