find_package(benchmark REQUIRED)

add_executable(kernel_benchmarks kernels.cc row_ids.cc)
target_link_libraries(kernel_benchmarks PRIVATE wimble::engine benchmark::benchmark)
