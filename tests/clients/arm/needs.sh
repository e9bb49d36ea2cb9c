# shellcheck shell=bash
# The cross-build, and CPython and NVIDIA's runtime for Arm. An Arm machine needs none of these.

if [[ $(uname -m) == x86_64 ]]; then
    optional "the cross-compiler and libraries for Arm" install_for_arm
    optional "the wheel's toolchain for Arm" install_for_arm_wheel
    optional "NVIDIA's runtime for Arm" wheels_once build/outside/arm/nvidia \
        --platform manylinux2014_aarch64 'nvidia-cuda-runtime==13.0.*'
    for python_version in 3.9 3.14; do
        optional "Python $python_version for Arm" conda_once "build/outside/arm/python/$python_version" \
            bin/python3 "python=$python_version" --platform linux-aarch64 --no-pyc
    done
fi
