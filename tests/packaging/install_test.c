/* make install, and what it leaves. */
#include "tests/packaging/new_user.h"

TestSuite(install, .init = become_a_new_user, .timeout = 300);

Test(install, a_staged_tree_works_wherever_it_is_moved_and_through_links)
{
    sh_ok(MAKE "install DESTDIR=$PWD/stage PREFIX=/opt/tools");
    sh_ok("mv stage/opt/tools moved && mkdir links && ln -s ../moved/bin/gputrace links/first && "
          "ln -s links/first second");
    expect_it_to_work("./second");
    expect_text(sh_ok("./second --library").out,
                sh_ok("realpath moved/libexec/gputrace/libgputrace.so").out);
    expect_the_package_in("PYTHONPATH=moved/lib/python3/dist-packages python3", "second");
    expect_notices_in("moved/share/doc/gputrace");
}

Test(install, uninstall_removes_all_of_it_and_nothing_else)
{
    sh_ok("mkdir -p \"it's here\"/bin && touch \"it's here\"/bin/other");
    sh_ok(MAKE "install PREFIX=\"$PWD/it's here\"");
    expect_status(sh("test -x \"it's here\"/bin/gputrace"), 0);
    sh_ok("python3 -m compileall -q \"it's here\"/lib");
    sh_ok(MAKE "uninstall PREFIX=\"$PWD/it's here\"");
    expect_text(sh_ok("find \"it's here\" ! -type d -o -name '*gputrace*'").out,
                "it's here/bin/other\n");
}

Test(install, the_python_package_goes_where_it_is_told_or_nowhere)
{
    sh_ok("site=$(/usr/bin/python3 -m site --user-site) && " MAKE
          "install PREFIX=~/.local PYTHON_DIR=${site#~/.local/}");
    expect_the_package_in("python3", "home/.local/bin/gputrace");

    sh_ok(MAKE "install PREFIX=$PWD/bare PYTHON_DIR=");
    expect_text(sh_ok("ls bare").out, "bin\nlibexec\nshare\n");
}

Test(install, a_tilde_that_the_shell_left_alone_is_the_home_folder)
{
    sh_ok(MAKE "install 'PREFIX=~/my tools'");
    expect_status(sh("test -x 'home/my tools/bin/gputrace'"), 0);
}

Test(install, a_path_that_ld_preload_cannot_hold_works_all_the_same)
{
    static const char *const folders[] = { "'my tools'", "'a:b'", "'$LIB'" };
    sh_ok(MAKE "install PREFIX=$PWD/plain");
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        sh_ok("cp -r plain %s", folders[i]);
        const char *const command = text_of("%s/bin/gputrace", folders[i]);
        expect_it_to_work(command);
        expect_contains(sh_ok("%s run -- env LD_LIBRARY_PATH=$SIM " EXAMPLE, command).err,
                        leaking_line());
    }
}

Test(install, with_nowhere_for_a_link_a_space_still_runs_and_a_colon_is_refused)
{
    sh_ok(MAKE "install PREFIX=\"$PWD/my tools\" && touch home/.cache");
    expect_contains(sh_ok("'my tools'/bin/gputrace run -- " EXAMPLE).err, leaking_line());
    expect_status(sh("'my tools'/bin/gputrace --library"), 2);

    const struct ran ran = sh("mv 'my tools' a:b && a:b/bin/gputrace run -- touch ran");
    expect_status(ran, 2);
    expect_contains(ran.err, "XDG_CACHE_HOME");
    expect_status(sh("test -e ran"), 1);
}

Test(install, a_build_that_lacks_something_names_all_of_it)
{
    sh_ok("mkdir -p lacking/nvtx3 && echo '#error' | tee lacking/{jansson,nvtx3/nvToolsExtMem}.h");
    const struct ran ran = sh("make -s -C $SRC B=$PWD/b CPPFLAGS=-I$PWD/lacking");
    expect_status(ran, 2);
    expect_contains(ran.err, "libjansson-dev");
    expect_contains(ran.err, "nvidia-nvtx");
    expect_lacks(ran.err, "libdw-dev");
}

static bool cmake_finds(const char *version)
{
    write_file("CMakeLists.txt",
               text_of("cmake_minimum_required(VERSION 3.19)\n"
                       "project(user NONE)\n"
                       "find_package(gputrace %s REQUIRED NO_SYSTEM_ENVIRONMENT_PATH "
                       "NO_CMAKE_SYSTEM_PATH)\n"
                       "add_executable(app IMPORTED)\n"
                       "set_target_properties(app PROPERTIES IMPORTED_LOCATION "
                       "$ENV{T}/../demo/leaky_simulated)\n"
                       "gputrace_add_leak_check(app)\n",
                       version));
    return !sh("rm -rf b && cmake -B b \"-DCMAKE_PREFIX_PATH=$PWD/my tools\"").status;
}

Test(install, cmake_finds_the_moved_package_by_version_and_uses_its_command)
{
    sh_ok(MAKE "install PREFIX=$PWD/first && mv first 'my tools'");
    cr_expect_not(cmake_finds("999"));
    cr_expect_not(cmake_finds("0.0.1 EXACT"));
    cr_expect_not(cmake_finds("0.0.1...<" GT_VERSION));
    cr_expect(cmake_finds("0.0.1"));
    cr_expect(cmake_finds("0.0.1..." GT_VERSION));
    cr_assert(cmake_finds(GT_VERSION " EXACT"));
    expect_contains(sh_ok("grep GPUTRACE_EXECUTABLE b/CMakeCache.txt").out, "/my tools/bin/");
    cr_expect_neq(sh("cmake --build b --target app-leak-check").status, 0);
    expect_contains(sh_ok("cat b/gputrace/app-leak-check.txt").out, leaking_line());
}

Test(install, the_notice_holds_the_licence_of_the_chart_library_that_was_built_in)
{
    expect_contains(sh_ok("tr -d ' \\n' <$SRC/NOTICE").out,
                    sh_ok("cat $SRC/build/bokeh/*.dist-info/licenses/* | tr -d ' \\n'").out);
}
