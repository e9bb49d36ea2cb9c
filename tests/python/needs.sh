# shellcheck shell=bash
# Every CPython whose frames are read, and one of each sort whose frames are not.

install_python() {
    local name=$1 folder=$PWD/build/outside/python/$1
    shift
    [[ -x $folder/bin/python3 ]] && return
    if ! command -v micromamba >/dev/null; then
        say "Python $name comes from conda-forge, and there is no micromamba"
        return 1
    fi
    say "installing into build/outside/python/$name with micromamba: $*"
    rm -rf "$folder"
    micromamba create --quiet --yes --no-pyc --root-prefix "$PWD/build/outside/mamba" \
        --prefix "$folder" --override-channels --channel conda-forge "$@" >/dev/null && return
    rm -rf "$folder"
    return 1
}

for python_version in 3.8 3.9 3.10 3.11 3.12 3.14; do
    optional "Python $python_version" install_python "$python_version" "python=$python_version"
done
optional "Python 3.13" install_python 3.13 python=3.13 'python_abi=*=*_cp313' greenlet
optional "free-threaded Python" install_python 3.14t python-freethreading=3.14
optional "the system's debug and static Python" apt_install python3-dbg python3-dev
