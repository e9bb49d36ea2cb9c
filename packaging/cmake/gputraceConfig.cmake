# find_package(gputrace): leak checks and profiles of CUDA programs, as build targets.
# docs/guides/ci.md describes the functions and their options.

cmake_policy(PUSH)
cmake_policy(VERSION 3.18...3.31)

option(GPUTRACE_ENABLED "Make gputrace's targets run gputrace; if off, they do nothing" ON)

# The command is two levels up in a build folder, and under bin/ in an installed tree.
find_program(GPUTRACE_EXECUTABLE gputrace
  HINTS "${CMAKE_CURRENT_LIST_DIR}/../.." "${CMAKE_CURRENT_LIST_DIR}/../../../bin")
if(GPUTRACE_ENABLED AND NOT GPUTRACE_EXECUTABLE)
  set(gputrace_FOUND FALSE)
  set(gputrace_NOT_FOUND_MESSAGE "the gputrace command was not found; set GPUTRACE_EXECUTABLE")
endif()

if(NOT TARGET gputrace-all)
  add_custom_target(gputrace-leak-checks)
  add_custom_target(gputrace-profiles)
  add_custom_target(gputrace-all)
  add_dependencies(gputrace-all gputrace-leak-checks gputrace-profiles)
endif()

# Sets these variables in the caller: name, reports, traces, working_folder, and run, which is the
# start of the `gputrace run` command line.
macro(_gputrace_prepare target sort)
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "gputrace: unknown arguments for ${target}: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  if(NOT TARGET ${target})
    message(FATAL_ERROR "gputrace: ${target} is not a target")
  endif()
  set(name "${target}-${sort}")
  if(arg_NAME)
    set(name "${arg_NAME}")
  endif()
  set(reports "${CMAKE_CURRENT_BINARY_DIR}/gputrace")
  if(arg_REPORT_DIRECTORY)
    get_filename_component(reports "${arg_REPORT_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  endif()
  set(working_folder "${CMAKE_CURRENT_BINARY_DIR}")
  if(arg_WORKING_DIRECTORY)
    get_filename_component(working_folder "${arg_WORKING_DIRECTORY}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_BINARY_DIR}")
  endif()

  set(traces "${reports}/${name}.traces")
  string(REPLACE "%" "%%" trace_pattern "${traces}")
  set(run "${GPUTRACE_EXECUTABLE}" run -o "${trace_pattern}/%n.%h.%p.gtrace")
  if(NOT arg_TRACE_CHILDREN)
    list(APPEND run --no-children)
  endif()
  if(arg_HOLDERS)
    list(APPEND run --holders)
  endif()
  if(DEFINED arg_SHOW_REACHABLE AND NOT arg_SHOW_REACHABLE)
    list(APPEND run --show-reachable=no)
  endif()
  foreach(file IN LISTS arg_SUPPRESSIONS)
    get_filename_component(file "${file}" ABSOLUTE BASE_DIR "${CMAKE_CURRENT_SOURCE_DIR}")
    list(APPEND run --suppressions "${file}")
  endforeach()
  if(arg_JUNIT)
    list(APPEND run --format junit --report "${reports}/${name}.xml")
  else()
    list(APPEND run --report "${reports}/${name}.txt")
  endif()
endmacro()

macro(_gputrace_add_target target group)
  if(GPUTRACE_ENABLED)
    add_custom_target(${name}
      COMMAND "${CMAKE_COMMAND}" -E rm -rf "${traces}"
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${traces}"
      COMMAND ${run} ${arg_OPTIONS} -- "$<TARGET_FILE:${target}>" ${arg_ARGS}
      ${after}
      WORKING_DIRECTORY "${working_folder}"
      COMMENT "gputrace: ${name}"
      VERBATIM)
    add_dependencies(${name} ${target})
  else()
    add_custom_target(${name})
  endif()
  add_dependencies(${group} ${name})
endmacro()

function(gputrace_add_leak_check target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TRACE_CHILDREN;JUNIT;HOLDERS"
    "NAME;WORKING_DIRECTORY;REPORT_DIRECTORY;SHOW_REACHABLE" "ARGS;SUPPRESSIONS;OPTIONS")
  _gputrace_prepare(${target} leak-check)
  list(APPEND run --error-exitcode 1)
  set(after "")
  _gputrace_add_target(${target} gputrace-leak-checks)
endfunction()

function(gputrace_add_profile target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "TRACE_CHILDREN;JUNIT;HOLDERS"
    "NAME;WORKING_DIRECTORY;REPORT_DIRECTORY;SHOW_REACHABLE" "ARGS;SUPPRESSIONS;OPTIONS")
  _gputrace_prepare(${target} profile)
  set(after
    COMMAND "${GPUTRACE_EXECUTABLE}" summary -o "${reports}/${name}.summary.txt" "${traces}"
    COMMAND "${GPUTRACE_EXECUTABLE}" csv -o "${reports}/${name}.csv" "${traces}"
    COMMAND "${CMAKE_COMMAND}" -E cat "${reports}/${name}.summary.txt")
  _gputrace_add_target(${target} gputrace-profiles)
endfunction()

cmake_policy(POP)
