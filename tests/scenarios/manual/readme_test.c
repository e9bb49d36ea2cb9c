/*
 * The commands of the README and the tutorial are taken from those files themselves, so that the
 * manual cannot drift from the product.
 */
#include "tests/support/support.h"

TestSuite(readme, .timeout = 600);

#define README "$SRC/README.md"
#define FOLLOW "python3 $SRC/tests/scenarios/manual/follow_tutorial.py"
#define BROKEN_LINKS "python3 $SRC/tests/scenarios/manual/broken_links.py"
#define NO_PID "sed 's/(pid [0-9]*)//'"

/* A home, the programs that the README calls the reader's, and a `make` that runs in the clone. */
static void become_the_reader(void)
{
    sh_ok("mkdir home bin && cp $T/../demo/leaky_simulated app && cp $T/gate/unit_tests . && "
          "cp $SRC/tests/clients/python/programs/driver.py .  && "
          "ln -s \"$(python3 -c 'import sys; print(sys.executable)')\" bin/python");
    write_file("train.py", "import driver\ndriver.start()\ndriver.Buffer(4096)\n");
    write_file(
        "bin/make",
        text_of(
            "#!/bin/sh\nunset MAKEFLAGS MAKELEVEL\n"
            "exec %s -s -C \"$SRC\" B=\"$(realpath --relative-base=\"$SRC\" \"$T/..\")\" \"$@\"\n",
            strtok(sh_ok("command -v make").out, "\n")));
    sh_ok("chmod +x bin/make");
}

Test(readme, its_first_commands_work_and_give_the_report_that_it_shows)
{
    become_the_reader();
    sh_ok("sed -n '/^```sh$/,/^```$/p' " README " | grep -v '^```' >commands");
    /* The home moves only after the demo, which may need the real one's Python and pip. */
    const struct ran demo = sh_ok("PATH=$PWD/bin:$PATH; head -1 commands | bash -e | " NO_PID);
    const char *const shown =
        sh_ok("sed -n '/^failed: /,/^```$/p' " README " | grep -v '^```' | " NO_PID).out;
    expect_contains(shown, "leak: ");
    expect_contains(demo.out, shown);

    const struct ran rest =
        sh_ok("export HOME=$PWD/home PATH=$PWD/home/.local/bin:$PWD/bin:/usr/bin:/bin; "
              "unset GPUTRACE_LIBRARY; tail -n +2 commands | bash -e");
    expect_contains(rest.err, "failed: 32.0 MiB leaked");
    expect_contains(rest.err, "clean: no leaks\npython");
    expect_contains(sh_ok("cat page.html").out, "smooth_frame");
}

Test(readme, every_command_in_its_table_answers)
{
    become_the_reader();
    traced("./app");
    sh_ok("cp t.gtrace TRACE && cp t.gtrace OLD && cp t.gtrace NEW");
    char *const commands = sh_ok("grep '^| .*? |' " README
                                 " | cut -d'|' -f3 | grep -oP '`\\K[^`]*gputrace [^`]*(?=`)'")
                               .out;
    size_t count = 0;
    for (char *rest = commands, *command; (command = strtok_r(rest, "\n", &rest)); count++) {
        /* The program leaks, so a verdict on it fails. */
        const bool judges = strstr(command, " leaks ") || strstr(command, "--error-exitcode");
        const struct ran ran = sh("%s", command);
        const int status = strstr(command, " holders ") ? 3 /* it is not Python */ : judges;
        cr_expect_eq(ran.status, status, "%s: status %d\n%s", command, ran.status, ran.err);
        cr_expect(*ran.out || *ran.err || strstr(command, " -o "), "%s said nothing", command);
    }
    cr_expect_geq(count, 10);
}

Test(readme, the_tutorial_s_commands_print_what_it_shows)
{
    become_the_reader();
    /* A clone of links, so that the tutorial's scratch folder is not made in the real one. */
    sh_ok("mkdir -p clone/build && ln -s $SRC/examples $SRC/tests clone && "
          "ln -s $(command -v gputrace) $SIM $SRC/build/wheels clone/build");
    expect_status(sh("PATH=$PWD/bin:$PATH; unset LD_LIBRARY_PATH; cd clone; " FOLLOW
                     " $SRC/docs/tutorial.md"),
                  0);
    expect_contains(sh_ok("cat clone/build/tutorial/server.html").out, "remember");
}

Test(readme, a_tutorial_that_shows_other_output_or_hides_a_failure_is_caught)
{
    write_file("page.md", "```console\n"
                          "$ echo 8 blocks after 3 ms\n8 blocks after 12.5 ms\n"
                          "$ echo 8 blocks\n9 blocks\n"
                          "$ seq 3\n...\n2\n"
                          "$ false\n"
                          "$ (exit 3)\n$ echo $?\n3\n"
                          "```\n");
    const struct ran ran = sh(FOLLOW " page.md");
    expect_status(ran, 1);
    expect_text(ran.out, "echo 8 blocks: printed\n8 blocks\n"
                         "seq 3: printed\n1\n2\n3\n"
                         "false: exited with 1\n");
}

Test(readme, every_link_in_the_manual_leads_somewhere)
{
    expect_text(sh_ok(BROKEN_LINKS " $SRC/*.md $(find $SRC/docs $SRC/tests -name '*.md')").out, "");
    write_file("page.md", "# Here\n[a](page.md#here) [b](#there) [c](gone.md)\n");
    expect_text(sh_ok(BROKEN_LINKS " page.md").out, "page.md: #there\npage.md: gone.md\n");
}

Test(readme, the_index_lists_every_page_of_the_manual)
{
    expect_text(sh_ok("cd $SRC/docs; for page in tutorial.md */*.md; do "
                      "grep -qF \"]($page)\" README.md || echo $page; done")
                    .out,
                "");
}

Test(readme, every_source_path_in_the_contributors_pages_exists)
{
    const char *const paths = "cd $SRC; grep -ohP '`\\K(trace|cupti|preload|decoder|tests|scripts|"
                              "packaging)/[a-z_0-9/.-]*(?=`)' CONTRIBUTING.md docs/internals/*.md";
    expect_contains(sh_ok("%s", paths).out, "preload/intercept/hook_table.h\n");
    expect_text(sh_ok("%s | while read -r path; do test -e $path || echo $path; done", paths).out,
                "");
}
