/* The GPU check, rehearsed on the simulated stack: that it runs, and that its rows can fail. */
#include "tests/support/support.h"

#define CHECK "python3 -B $SRC/tests/gpu/check --build $T/.. --out out "
#define REHEARSE CHECK "--simulator $SIM --programs programs "

TestSuite(gpu_check, .timeout = 600);

static void link_programs(void)
{
    if (sh("test -e $T/gpu/built").status)
        skip_on_this_machine("nvcc on the PATH");
    sh_ok("mkdir programs && ln -s $T/gpu/programs/* programs");
}

/* In the script, $real is the program that it stands in for. */
static void replace_program(const char *name, const char *script)
{
    const char *const path = text_of("programs/%s", name);
    sh_ok("rm %s", path);
    write_file(path, text_of("#!/bin/sh\nreal=$T/gpu/programs/%s\n%s\n", name, script));
    sh_ok("chmod +x %s", path);
}

static int count_rows(const char *pattern)
{
    return (int)strtol(sh("grep -cE '%s' out/table.md", pattern).out, NULL, 10);
}

Test(gpu_check, every_step_runs_and_every_row_says_that_it_is_simulated)
{
    link_programs();
    const struct ran ran = sh(REHEARSE);
    expect_status(ran, 0);
    expect_text(sh_ok("cat out/table.md; echo").out, ran.out);
    expect_contains(ran.out, "SIMULATED run, no GPU was used");
    expect_int(count_rows("\\| (pass|noted|skipped) \\(simulated\\) \\|"), count_rows("^\\|") - 2);
    expect_int(count_rows("each planted leak .* \\| pass"), 4);
    expect_int(count_rows("blocks are called so .* \\| pass"), 8);
    cr_expect_gt(count_rows("skipped .* compute-sanitizer is not installed"), 0);
    cr_expect_gt(count_rows("skipped .* PyTorch"), 0);
    cr_expect_gt(count_rows("skipped .* NCCL"), 0);
    expect_int(count_rows("^\\| frameworks \\| (CuPy|JAX|Triton) \\| skipped"), 3);

    expect_text(sh_ok("cd out && find . -maxdepth 3 -type f | sort").out,
                "./log.txt\n./table.md\n./traces.tar.gz\n");
    sh_ok("tar -xzf out/traces.tar.gz");
    expect_status(sh("gputrace leaks run-*/planted/01-*/*.gtrace"), 1);
}

Test(gpu_check, a_wrong_planted_figure_fails_its_row_alone)
{
    link_programs();
    replace_program("planted-shared", "$real \"$@\" | sed 's/managed 3145728/managed 3145729/'");
    expect_status(sh(REHEARSE "planted"), 1);
    expect_int(count_rows("managed leak \\(shared.*FAIL.*3,145,729 B.*3,145,728 B"), 2);
    expect_int(count_rows("FAIL"), 2);
}

Test(gpu_check, a_lost_block_that_was_meant_to_be_kept_fails_its_row)
{
    link_programs();
    replace_program("pointers-shared", "$real \"$@\" | sed 's/planted keep/planted x/; "
                                       "s/planted lose/planted keep/'");
    expect_status(sh(REHEARSE "pointers"), 1);
    expect_int(count_rows("reachable blocks are called so \\(shared.*FAIL.*False"), 2);
}

Test(gpu_check, kernels_that_cupti_drops_fail_their_row)
{
    link_programs();
    expect_status(sh("SIM_CUPTI_DROP=5 " REHEARSE "soak"), 1);
    expect_int(count_rows("every replayed kernel .*FAIL"), 1);
}

Test(gpu_check, a_program_that_crashes_stops_no_other_check_and_its_words_are_kept)
{
    link_programs();
    replace_program("planted-static", "echo last words >&2; kill -SEGV $$");
    expect_status(sh(REHEARSE "planted shutdown"), 1);
    expect_int(count_rows("static runtime.*FAIL.*last words"), 2);
    expect_int(count_rows("each planted leak \\(shared.*pass"), 2);
    expect_int(count_rows("delivers the last kernel \\| pass"), 1);
    expect_contains(sh_ok("cat out/log.txt").out, "last words");
}

Test(gpu_check, a_program_that_hangs_is_stopped_and_fails)
{
    link_programs();
    replace_program("planted-static", "exec sleep 100000");
    expect_status(sh(REHEARSE "--seconds 3 reports"), 1);
    expect_int(count_rows("FAIL.*(was stopped after|no time left)"), 3);
}

static struct ran rehearse_with_sanitizer(const char *says)
{
    link_programs();
    sh_ok("mkdir sim && ln -s $SIM/lib* sim");
    write_file("sim/compute-sanitizer",
               text_of("#!/bin/sh\nshift 2\n\"$@\"\necho '========= %s'\n", says));
    return sh("chmod +x sim/compute-sanitizer && " REHEARSE "--simulator sim sanitizer");
}

Test(gpu_check, the_same_total_from_compute_sanitizer_passes)
{
    expect_status(rehearse_with_sanitizer("LEAK SUMMARY: 3,072,000 bytes leaked in 3 allocations"),
                  0);
    expect_int(count_rows("equal compute-sanitizer.* \\| pass"), 1);
}

Test(gpu_check, another_total_from_compute_sanitizer_fails)
{
    expect_status(rehearse_with_sanitizer("LEAK SUMMARY: 1024000 bytes leaked in 1 allocations"),
                  1);
    expect_int(count_rows("FAIL.*gputrace 3,072,000 B, compute-sanitizer 1,024,000 B"), 1);
}

static void expect_no_gpu(struct ran ran, const char *why)
{
    expect_status(ran, 1);
    expect_contains(ran.err, "no GPU");
    expect_contains(ran.err, why);
    expect_text(ran.out, "");
}

Test(gpu_check, without_a_gpu_it_says_so_and_fails)
{
    expect_no_gpu(sh("SIM_DEVICES=0 " CHECK), "error 100");
}

Test(gpu_check, a_simulated_driver_is_not_taken_for_a_gpu)
{
    expect_no_gpu(sh(CHECK), "simulated driver");
}

Test(gpu_check, the_bundle_runs_the_check_with_none_of_this_machines_libraries_for_the_command)
{
    link_programs();
    expect_contains(sh_ok("$SRC/tests/gpu/make-bundle $T/.. bundle.tar.gz").out, "needs glibc 2.");
    sh_ok("tar -xzf bundle.tar.gz && mv gputrace-gpu-check moved");
    expect_status(sh("GPU_CHECK_OUT=out moved/gpu-check --simulator $SIM --programs programs "
                     "install reports"),
                  0);
    expect_int(count_rows("out of memory, then abort \\| pass"), 1);

    const char *const started =
        sh_ok("LD_DEBUG=files moved/build/gputrace --help 2>&1 >/dev/null | "
              "sed -n '/file=.*lib.gputrace/,$ s/.*calling init: //p'")
            .out;
    expect_contains(started, "/moved/build/lib/libc.so.6");
    expect_contains(started, "/moved/build/lib/libdw.so");
    write_file("started", started);
    expect_text(sh("grep -v /moved/ started").out, "");
}

Test(gpu_check, a_kernel_with_no_hooked_launch_is_noted_but_a_launch_with_no_kernel_fails)
{
    write_file("rows.py",
               "from types import SimpleNamespace\n"
               "from compare import launches_match_kernels\n"
               "for launches, kernels in ('12', '12'), ('1', '12'), ('13', '12'), ('', '1'):\n"
               "    events = [dict(event=event, correlation=c, name='k', result='0', flags='')\n"
               "              for event, ids in (('launch', launches), ('kernel', kernels))\n"
               "              for c in ids]\n"
               "    session = SimpleNamespace(events=lambda ran: events)\n"
               "    print(launches_match_kernels(session, '', None).result.value)\n");
    expect_text(sh_ok("PYTHONPATH=$SRC/tests/gpu/check python3 -B rows.py").out,
                "pass\nnoted\nFAIL\nFAIL\n");
}
