# shellcheck shell=bash
# What the Python package is used with. PyTorch, CuPy and the interpreters come from other folders.

optional pytest wheels_once build/outside/pytest \
    'pytest==9.*' 'pytest-xdist==3.*' 'pytest-rerunfailures==16.*'
# The oldest release that the plugin supports. It runs on the oldest Python.
optional "the oldest pytest" wheels_once build/outside/pytest-oldest --python-version 3.9 'pytest==7.0.*' 'pluggy==1.0.*'
optional "Jupyter's kernel and pandas" wheels_once build/outside/notebook 'ipykernel==7.*' 'pandas==2.*'
