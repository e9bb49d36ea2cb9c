/* What the preloaded library brings into a process. */
#include "tests/support/support.h"

TestSuite(library, .timeout = 60);

/* Before glibc 2.34, threads and dlopen were libraries of their own. */
Test(library, needs_only_libc)
{
    expect_text(sh_ok("readelf -d $LIB | sed -n 's/.*NEEDED.*\\[\\(.*\\)]/\\1/p' | "
                      "grep -Ev '^(ld-linux-x86-64|ld-linux-aarch64|libpthread|libdl)[.]so'")
                    .out,
                "libc.so.6\n");
}

/* RMM's names are held against its wheels in tests/clients/libraries. */
Test(library, exports_only_its_hooks)
{
    sh_ok("nm -D --defined-only $LIB | awk '$2 != \"A\" { sub(/@.*/, \"\", $3); print $3 }' | "
          "LC_ALL=C sort -u >exports");
    expect_text(sh_ok("grep -Ev '^cu(da|pti)?[A-Z]|^_ZN3rmm' exports | xargs").out,
                "InitializeInjectionNvtx2 InitializeInjectionNvtxExtension _Exit "
                "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE "
                "_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE "
                "__asan_default_options __libc_start_main _exit dlclose dlsym "
                "execl execle execlp execv execve execveat execvp execvpe exit fexecve "
                "gputrace_find_holders gputrace_flush gputrace_mark_span gputrace_put_block "
                "gputrace_trace_path quick_exit\n");
    const char *const rows =
        sh_ok("grep -ohP '^ *X\\(\\Kcu\\w+' $SRC/preload/intercept/hook_table.h "
              "$SRC/preload/intercept/cupti_clients.c | LC_ALL=C sort")
            .out;
    expect_contains(rows, "cuMemAlloc_v2\n");
    expect_text(sh_ok("grep -E '^cu(da|pti)?[A-Z]' exports").out, rows);
}

/* Reaching the dynamic kind can call malloc, or wait for the loader. */
Test(library, has_only_static_thread_local_storage)
{
    expect_lacks(sh_ok("nm -D --undefined-only $LIB").out, "__tls_get_addr");
}

Test(library, does_not_make_the_stack_executable)
{
    expect_contains(sh_ok("readelf -lW $LIB | grep GNU_STACK").out, " RW ");
}
