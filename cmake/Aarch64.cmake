# Cross-compiles for 64-bit Arm with Debian's g++-aarch64-linux-gnu. Nothing is linked, so the build
# machine's own copies of the libraries' headers will do.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
set(WIMBLE_HEADERS_ONLY ON)
