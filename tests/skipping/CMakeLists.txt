# Runs the tests of outcomes.cpp under a CTest of their own, and reads its verdicts.
add_executable(test_outcomes outcomes.cpp)
tanml_configure(test_outcomes)
set_target_properties(test_outcomes PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(test_outcomes PRIVATE -O0)
target_link_libraries(test_outcomes PRIVATE tanml_test_support)

function(tanml_expect_verdict name verdict)
  string(MAKE_C_IDENTIFIER ${name} folder)
  file(
    GENERATE
    OUTPUT ${folder}/CTestTestfile.cmake
    CONTENT "add_test(inner [[$<TARGET_FILE:test_outcomes>]] [[--test-case=${name}]])
             set_tests_properties(inner PROPERTIES SKIP_REGULAR_EXPRESSION [[${skipped}]])")
  set(test "skipping: a test that ${name} counts as ${verdict}")
  add_test(NAME ${test} COMMAND ${CMAKE_CTEST_COMMAND} --test-dir ${folder})
  set_tests_properties(${test} PROPERTIES PASS_REGULAR_EXPRESSION "inner \\(${verdict}\\)")
endfunction()

tanml_expect_verdict("skips" Skipped)
tanml_expect_verdict("fails and then skips" Failed)
tanml_expect_verdict("skips and then fails" Failed)
tanml_expect_verdict("skips and then exits" Failed)
tanml_expect_verdict("skips and then leaks" Failed)
