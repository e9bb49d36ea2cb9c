# shellcheck shell=bash
# Python libraries that run on the simulated stack. None of NVIDIA's math libraries is fetched.

# CuPy 14 has NVIDIA's runtime linked in, and that cannot start on a simulated driver.
optional CuPy wheels_once build/outside/cupy 'cupy-cuda12x==12.3.*'
# cuda-core 1.3 refuses to start on the simulated driver.
optional numba wheels_once build/outside/numba \
    'numba-cuda==0.30.*' 'numba==0.68.*' 'cuda-bindings==13.0.*' 'cuda-core==0.5.*'
optional JAX wheels_once build/outside/jax 'jax==0.10.*' 'jax-cuda13-plugin==0.10.*'

optional "Python's nvtx package" wheels_once build/outside/nvtx 'nvtx==0.2.*'

# Each release of RMM that the recorder knows: its library, and the Python module that calls it.
install_rmm() {
    wheels_once "build/outside/rmm/$1" --no-deps --no-compile --python-version 3.12 \
        "librmm-cu13==$1.*" "rmm-cu13==$1.*" "rapids-logger==$2.*"
}
optional "RMM 26.06" install_rmm 26.6 0.2
optional "RMM 26.08" install_rmm 26.8 0.2
optional "RMM 26.10" install_rmm 26.10 0.3
