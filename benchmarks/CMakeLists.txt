find_package(benchmark REQUIRED)

add_executable(kernel_benchmarks kernels.cc row_ids.cc)
target_link_libraries(kernel_benchmarks PRIVATE wimble::engine benchmark::benchmark)

# It needs no nvcc to build, since it loads the plug-in as the engine does.
add_executable(cuda_benchmark cuda/decoding.cc)
target_link_libraries(cuda_benchmark PRIVATE wimble_cuda)
target_compile_options(cuda_benchmark PRIVATE -O1)
