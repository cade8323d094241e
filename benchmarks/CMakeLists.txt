find_package(benchmark REQUIRED)

add_executable(kernel_benchmarks kernels.cc)
target_link_libraries(kernel_benchmarks PRIVATE wimble_kernels benchmark::benchmark)
