# shellcheck shell=bash
# Valgrind is the reference for what is lost and what is still reachable.
optional Valgrind apt_install valgrind
