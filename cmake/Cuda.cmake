# libwimble_cuda.so, the plug-in that holds the kernels and the CUDA runtime. Nothing links to it:
# the engine loads it when it is first asked for a GPU. It is one source, so nvcc is simply run.
find_program(WIMBLE_NVCC nvcc HINTS ENV CUDA_HOME PATH_SUFFIXES bin REQUIRED)
set(WIMBLE_CUDA_ARCHITECTURES 90 CACHE STRING "Compute capabilities to compile for, such as 80;90")

# Each comes with its PTX too, which a later GPU compiles for itself.
set(flags "")
foreach(number IN LISTS WIMBLE_CUDA_ARCHITECTURES)
  list(APPEND flags -gencode=arch=compute_${number},code=sm_${number}
                    -gencode=arch=compute_${number},code=compute_${number})
endforeach()
if(WIMBLE_WERROR)
  list(APPEND flags -Werror=all-warnings)
endif()

set(WIMBLE_CUDA_PLUGIN ${CMAKE_BINARY_DIR}/libwimble_cuda.so)
set(source ${PROJECT_SOURCE_DIR}/src/cuda/plugin/driver.cu)
# As on the host, multiplications are never fused.
add_custom_command(OUTPUT ${WIMBLE_CUDA_PLUGIN}
  COMMAND ${WIMBLE_NVCC} -std=c++20 -O2 --fmad=false ${flags} -shared -cudart=static
          -Xcompiler=-fPIC,-fvisibility=hidden,-Wall -Xlinker=--no-undefined,--exclude-libs=ALL
          -I${PROJECT_SOURCE_DIR}/src -MD -MF ${WIMBLE_CUDA_PLUGIN}.d ${source} -o ${WIMBLE_CUDA_PLUGIN}
  DEPENDS ${source} DEPFILE ${WIMBLE_CUDA_PLUGIN}.d VERBATIM)
add_custom_target(wimble_cuda_plugin ALL DEPENDS ${WIMBLE_CUDA_PLUGIN})

# The engine looks for it beside itself.
if(SKBUILD)
  install(PROGRAMS ${WIMBLE_CUDA_PLUGIN} DESTINATION wimble)
  set(notices wimble/notices)
else()
  include(GNUInstallDirs)
  set(notices ${CMAKE_INSTALL_DOCDIR}/notices)
  install(PROGRAMS ${WIMBLE_CUDA_PLUGIN} DESTINATION ${CMAKE_INSTALL_LIBDIR})
  foreach(folder python tests benchmarks)
    file(MAKE_DIRECTORY ${CMAKE_BINARY_DIR}/${folder})
    file(CREATE_LINK ../libwimble_cuda.so ${CMAKE_BINARY_DIR}/${folder}/libwimble_cuda.so SYMBOLIC)
  endforeach()
endif()

# The runtime's licence, if the toolkit has it.
file(REAL_PATH ${WIMBLE_NVCC} nvcc)
cmake_path(GET nvcc PARENT_PATH bin)
file(GLOB licences ${bin}/../EULA.txt ${bin}/../*/nvidia_cuda_runtime-*/licenses/*)
if(licences)
  list(GET licences 0 licence)
  install(FILES ${licence} DESTINATION ${notices} RENAME cuda-runtime.txt)
else()
  install(CODE [[message(WARNING "The CUDA runtime's licence is missing. Do not distribute this build.")]])
endif()
