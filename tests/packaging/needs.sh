# shellcheck shell=bash disable=SC2154 # bokeh_version is install-deps's own
# The programs that take what gputrace installs, and a wheelhouse from which pip can build a clone.

# add_to_wheelhouse NAME PIP_ARGUMENT...
add_to_wheelhouse() {
    local house=build/outside/wheelhouse
    [[ -e $house/$1.fetched ]] && return
    say "downloading into $house with pip: ${*:2}"
    python3 -m pip download --quiet --disable-pip-version-check --only-binary :all: \
        --dest $house "${@:2}" && touch "$house/$1.fetched"
}

install_for_packaging() {
    local list=packaging/wheel/requirements.txt
    install_for_wheel &&
        add_to_wheelhouse "bokeh-$bokeh_version" --no-deps --ignore-requires-python \
            "bokeh==$bokeh_version" &&
        add_to_wheelhouse pytest pytest &&
        # pip reads the conditions of dependencies for the Python that runs it, and misses tomli.
        add_to_wheelhouse "python-3.9-$(cksum <$list | tr ' ' -)" --python-version 3.9 \
            --requirement $list tomli
}

apt_install git python3-venv lintian mandoc zsh fish
optional "the wheel's toolchain" install_for_packaging
