# A user's project. The program leaks 4096 bytes while a file named "fault" is in its folder.
cmake_minimum_required(VERSION 3.18)
project(user C)

find_package(gputrace REQUIRED)
set(MEMORYCHECK_TYPE CudaSanitizer)
set(MEMORYCHECK_COMMAND "${GPUTRACE_EXECUTABLE}" CACHE FILEPATH "")
include(CTest)

add_executable(app app.c)
target_link_libraries(app "$ENV{SIM}/libcudart.so")
add_executable(shell IMPORTED)
set_target_properties(shell PROPERTIES IMPORTED_LOCATION /bin/sh)

gputrace_add_leak_check(app)
gputrace_add_leak_check(app NAME accepted SUPPRESSIONS known.supp JUNIT REPORT_DIRECTORY "my reports")
gputrace_add_leak_check(app NAME budgeted OPTIONS --max-leak 4KiB)
gputrace_add_leak_check(app NAME elsewhere ARGS "other fault" WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
gputrace_add_leak_check(shell NAME parent ARGS -c "$<TARGET_FILE:app> && true" OPTIONS --allow-no-cuda)
gputrace_add_leak_check(shell NAME family ARGS -c "$<TARGET_FILE:app> && true" TRACE_CHILDREN)
gputrace_add_leak_check(shell NAME kept ARGS -c "exec $ENV{T}/reach/hazards keep" SHOW_REACHABLE NO)
gputrace_add_leak_check(app NAME searched HOLDERS)
gputrace_add_profile(app)

add_test(NAME uses_cuda COMMAND app)
add_test(NAME no_cuda COMMAND "${CMAKE_COMMAND}" -E true)
add_test(NAME dies_on_purpose COMMAND "$ENV{T}/gate/unit_tests")
