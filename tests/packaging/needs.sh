# shellcheck shell=bash disable=SC2154 # bokeh_version is install-deps's own
# The programs that take what gputrace installs, and a wheelhouse from which pip can build a clone.

install_for_packaging() {
    local house=build/outside/wheelhouse
    install_for_wheel || return
    [[ -e $house/bokeh-$bokeh_version-py3-none-any.whl ]] ||
        python3 -m pip download --quiet --disable-pip-version-check --no-deps \
            --ignore-requires-python --dest $house "bokeh==$bokeh_version"
}

apt_install git python3-venv lintian mandoc zsh fish
optional "the wheel's toolchain" install_for_packaging
