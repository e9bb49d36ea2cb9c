/* The .deb, the wheel and pip's build from git. Nothing is installed outside the test's folder. */
#include <signal.h>

#include "tests/packaging/new_user.h"

#define DEB "$T/../dist/gputrace_" GT_VERSION "_amd64.deb"
#define WHEEL "$T/../dist/gputrace-" GT_VERSION "-py3-none-manylinux_2_28_x86_64.whl"
#define TOOLCHAIN "$SRC/build/outside/toolchain"
#define OLDEST_PYTHON "$SRC/build/outside/python/3.9/bin/python3"
#define OLD_GLIBC TOOLCHAIN "/prefix/x86_64-conda-linux-gnu/sysroot"

static void become_an_offline_user(void)
{
    become_a_new_user();
    setenv("PIP_NO_INDEX", "1", 1);
    setenv("PIP_FIND_LINKS", text_of("%s/build/outside/wheelhouse", getenv("SRC")), 1);
}

TestSuite(packages, .init = become_an_offline_user, .timeout = 1800);

static void need_the_deb(void)
{
    if (sh("command -v dpkg-shlibdeps").status)
        skip_for_want_of("dpkg-dev");
}

static void need_the_wheel(void)
{
    if (sh("test -e " TOOLCHAIN "/packages.txt").status)
        skip_for_want_of("conda-forge's toolchain");
}

Test(packages, the_deb_installs_works_and_leaves_nothing_behind)
{
    need_the_deb();
    /* The machine's own list of packages, so that dpkg checks the dependencies. */
    sh_ok("mkdir -p root/var/lib/dpkg/info && cp /var/lib/dpkg/status root/var/lib/dpkg && "
          "cp /var/lib/dpkg/info/format root/var/lib/dpkg/info");
    const char *const dpkg = "PATH=$PATH:/usr/sbin:/sbin dpkg --root=$PWD/root --log=log "
                             "--force-not-root --force-script-chrootless --no-triggers";
    sh_ok("%s --install " DEB, dpkg);
    expect_it_to_work("root/usr/bin/gputrace");

    /* Debian's Python looks there, and the package is compiled before anyone imports it. */
    const char *const site = "usr/lib/python3/dist-packages";
    expect_contains(sh_ok("/usr/bin/python3 -m site").out, text_of("'/%s'", site));
    sh_ok("ls root/%s/gputrace/__pycache__/pytest_plugin.*.pyc", site);
    expect_the_package_in(text_of("PYTHONPATH=root/%s python3", site), "root/usr/bin/gputrace");

    expect_contains(sh_ok("dpkg-deb --field " DEB " Depends").out, "libdw1");
    expect_contains(sh_ok("cat root/usr/share/doc/gputrace/copyright").out,
                    sh_ok("cat $SRC/NOTICE").out);
    sh_ok("%s --purge gputrace", dpkg);
    expect_text(sh_ok("find root -name '*gputrace*'").out, "");
}

/* Unless DEBEMAIL gave one, the package has no maintainer's address. */
Test(packages, lintian_finds_no_fault_in_the_deb)
{
    need_the_deb();
    expect_status(sh("lintian --fail-on error,warning --suppress-tags "
                     "malformed-contact,bogus-mail-host-in-debian-changelog " DEB),
                  0);
}

Test(packages, the_wheel_works_in_a_venv_and_is_removed_whole)
{
    need_the_wheel();
    sh_ok("python3 -m venv 'my env' && 'my env'/bin/pip install " WHEEL);
    expect_it_to_work("'my env'/bin/gputrace");
    expect_the_package_in("'my env'/bin/python", "'my env'/bin/gputrace");
    expect_notices_in("'my env'/share/doc/gputrace");
    sh_ok("cd 'my env'/share/doc/gputrace/bundled && test -s GPL-3.0.txt && "
          "test -s elfutils/COPYING-LGPLV3 && grep 'elfutils-[0-9.]*tar' elfutils/ORIGIN");
    sh_ok("'my env'/bin/pip uninstall --yes gputrace");
    expect_text(sh_ok("find 'my env' ! -type d -path '*gputrace*'").out, "");
}

Test(packages, the_wheel_names_the_line_of_a_python_program)
{
    need_the_wheel();
    write_file("train.py",
               "import ctypes\n"
               "runtime = ctypes.CDLL('libcudart.so.13')\n"
               "runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(4096))\n");
    sh_ok("python3 -m venv env && env/bin/pip install " WHEEL);
    expect_contains(sh_ok(". env/bin/activate && gputrace run -- python train.py").err,
                    "train.py:3");
}

Test(packages, pytest_checks_for_leaks_straight_after_pip_install)
{
    need_the_wheel();
    write_file("test_gpu.py", "import ctypes, gputrace\n"
                              "runtime = ctypes.CDLL('libcudart.so.13')\n"
                              "def allocate():\n"
                              "    block = ctypes.c_void_p()\n"
                              "    runtime.cudaMalloc(ctypes.byref(block), 4 << 20)\n"
                              "    return block\n"
                              "def test_tidy():\n"
                              "    with gputrace.track() as tracked:\n"
                              "        runtime.cudaFree(allocate())\n"
                              "    assert tracked.peak_bytes == 4 << 20\n"
                              "def test_leaky():\n"
                              "    allocate()\n");
    sh_ok("python3 -m venv 'my env' && 'my env'/bin/pip install pytest " WHEEL);

    /* The environment is not activated, and no other gputrace is on the PATH. */
    const struct ran ran = sh("PATH=/usr/bin:/bin 'my env'/bin/pytest --gputrace test_gpu.py");
    expect_status(ran, 1);
    expect_contains(ran.out, "1 failed, 1 passed");
    expect_contains(ran.out, "FAILED test_gpu.py::test_leaky");
    expect_contains(ran.out, "test_gpu.py:5");
}

Test(packages, the_wheel_works_for_one_user_and_through_a_link_as_pipx_makes)
{
    need_the_wheel();
    sh_ok("python3 -m venv --system-site-packages env && env/bin/pip install --user " WHEEL);
    sh_ok("mkdir bin && ln -s ~/.local/bin/gputrace bin");
    expect_it_to_work("bin/gputrace");
    expect_the_package_in("env/bin/python", "bin/gputrace");
}

static void unpack_the_wheel(const char *folder)
{
    need_the_wheel();
    sh_ok("python3 -m pip install --target %s " WHEEL, folder);
}

Test(packages, the_package_finds_the_command_in_a_target_folder)
{
    unpack_the_wheel("tools");
    expect_the_package_in("PYTHONPATH=tools python3", "tools/bin/gputrace");
}

Test(packages, the_wheel_keeps_its_libraries_to_itself)
{
    unpack_the_wheel("tools");
    sh_ok("mkdir cluster && for name in $(ls tools/libexec/gputrace/bundled); do "
          "echo junk >cluster/$name; done");
    expect_status(sh("LD_LIBRARY_PATH=$PWD/cluster tools/bin/gputrace --version"), 0);
    expect_text(sh_ok("tools/bin/gputrace run -- printenv LD_LIBRARY_PATH").out,
                sh_ok("echo $SIM").out);
    expect_lacks(sh_ok("tools/bin/gputrace run -- cat /proc/self/maps").out, "bundled");
    expect_lacks(sh_ok("readelf -d $(tools/bin/gputrace --library)").out, "PATH");
    expect_status(sh("tools/bin/gputrace run -- sh -c 'kill -TERM $PPID; exec sleep 1000'"),
                  128 + SIGTERM);
}

Test(packages, the_wheel_asks_for_nothing_newer_than_glibc_2_28)
{
    unpack_the_wheel("tools");
    const char *const newest =
        sh_ok("find tools/bin tools/libexec -type f -exec objdump -p {} ';' | "
              "grep -oP 'GLIBC_2\\.\\K\\d+' | sort -n | tail -1")
            .out;
    cr_expect(atoi(newest) > 2 && atoi(newest) <= 28, "GLIBC_2.%s", newest);
}

/* The root holds nothing else: no locale, no libstdc++, no shell. */
Test(packages, the_wheel_works_on_a_system_that_has_only_glibc_2_28)
{
    unpack_the_wheel("root/tools");
    if (sh("unshare -rmpf --mount-proc true").status)
        skip_on_this_machine("user, mount and pid namespaces");
    sh_ok("cd root && mkdir proc tmp && cp -r " OLD_GLIBC "/lib64 . && "
          "cp $T/packaging/glibc-2.28/sim/*.so.* lib64 && "
          "cp $T/packaging/glibc-2.28/demo/leaky_simulated größe");
    const char *const inside = "unshare -rmpf --root=root --mount-proc";
    expect_contains(sh_ok("%s /lib64/libc.so.6", inside).out, "version 2.28");

    const struct ran ran =
        sh_ok("TMPDIR= %s /tools/bin/gputrace run -o t.gtrace -- /größe", inside);
    expect_contains(ran.err, "32.0 MiB leaked in 8 blocks");
    expect_contains(ran.err, leaking_line());
    expect_contains(ran.err, "größe");
    expect_contains(sh_ok("%s /tools/bin/gputrace kernels t.gtrace", inside).out, "smooth(");
    sh_ok("%s /tools/bin/gputrace report -o page.html t.gtrace", inside);
}

/* Of the files as they are now, which the checkout's own history may not have yet. */
static void make_a_repository(void)
{
    need_the_wheel();
    sh_ok("git init -q repository && cd repository && git --work-tree=$SRC add --all && "
          "git -c user.name=test -c user.email=test commit -qm all");
}

static void prepare_to_build_with(const char *python)
{
    make_a_repository();
    sh_ok("%s -m venv env && mkdir lacking && echo '#error' >lacking/jansson.h", python);
}

#define PIP_FROM_GIT "env/bin/pip install git+file://$PWD/repository"

Test(packages, pip_builds_from_git_with_the_machines_own_libraries_and_python_3_9)
{
    if (sh("test -x " OLDEST_PYTHON).status)
        skip_for_want_of("Python 3.9");
    prepare_to_build_with(OLDEST_PYTHON);
    const struct ran lacking = sh("GPUTRACE_WHEEL=system CPPFLAGS=-I$PWD/lacking " PIP_FROM_GIT);
    cr_expect_neq(lacking.status, 0);
    expect_contains(lacking.err, "libjansson-dev");

    sh_ok("CFLAGS=-O0 " PIP_FROM_GIT);
    expect_status(sh("test -e env/libexec/gputrace/bundled"), 1);
    expect_it_to_work("env/bin/gputrace");
    expect_the_package_in("env/bin/python", "env/bin/gputrace");
}

Test(packages, pip_builds_from_git_on_a_machine_that_lacks_them)
{
    prepare_to_build_with("python3");
    sh_ok("GPUTRACE_TOOLCHAIN=" TOOLCHAIN " CPPFLAGS=-I$PWD/lacking " PIP_FROM_GIT);
    expect_contains(sh_ok("ldd env/bin/gputrace").out, "bundled/libjansson");
    expect_it_to_work("env/bin/gputrace");
}

Test(packages, the_source_archive_has_the_files_of_the_repository_and_no_others)
{
    make_a_repository();
    sh_ok("python3 -m pip install --no-compile --target tools hatchling && here=$PWD && cd $SRC && "
          "PYTHONPATH=$here/tools python3 -m hatchling build --target sdist --directory $here");
    expect_status(sh("diff <(tar tf gputrace-" GT_VERSION ".tar.gz | cut -d/ -f2- | sort) "
                     "<({ git -C repository ls-files; echo PKG-INFO; } | sort)"),
                  0);
}

Test(packages, with_no_compiler_and_no_network_pip_names_both)
{
    if (sh("unshare -rn true").status)
        skip_on_this_machine("user and network namespaces");
    prepare_to_build_with("python3");
    const struct ran ran = sh("CC=absent unshare -rn " PIP_FROM_GIT);
    expect_status(ran, 1);
    expect_contains(ran.err, "a C compiler");
    expect_contains(ran.err, "conda-forge's toolchain cannot be had");
    expect_lacks(ran.err, "Fatal Python error");
}
