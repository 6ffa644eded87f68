find_package(benchmark CONFIG REQUIRED)
cistern_add_program(pool_benchmark pool_benchmark_main.cc cistern_pool benchmark::benchmark_main)
