cistern_add_tests(redis_tests cistern_redis cistern_test_support)
target_compile_definitions(redis_tests PRIVATE CISTERN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
