libraries_out := $(T)/libraries
libraries_nvcc := $(shell scripts/find-nvcc)

# CuPy loads only beside NVIDIA's math libraries, though the tests call none of them.
cupy_needs := cublas.so.12 cufft.so.11 curand.so.10 cusolver.so.11 cusparse.so.12 nvrtc.so.12
TEST_PROGRAMS += $(if $(wildcard build/outside/cupy),$(cupy_needs:%=$(libraries_out)/cupy/lib%))

$(libraries_out)/cupy/lib%: tests/clients/libraries/empty-library
	CC='$(CC)' $< $@ build/outside/cupy/cupy build/outside/cupy/cupy_backends

# XLA probes these at the start, and carries on if they lack its functions. The empty ones hide both
# the machine's own and those simulated for PyTorch, which abort on a call that they do not know.
jax_probes := cublas.so.13 cublasLt.so.13 cudnn.so.9 cufft.so.12 cusolver.so.12 cusparse.so.12 \
    nccl.so.2 nvJitLink.so.13 nvrtc.so.13
TEST_PROGRAMS += $(if $(wildcard build/outside/jax),$(jax_probes:%=$(libraries_out)/jax/lib%))

$(libraries_out)/jax/lib%:
	mkdir -p $(@D) && $(CC) -shared -xc /dev/null -o $@

# The names of a library's functions reach a stack in a different way in each of these builds.
cccl_flags.debug := -g
cccl_flags.inlined := -g -O3 -DFLATTEN
cccl_flags.no_lines := -O0
TEST_PROGRAMS += $(if $(libraries_nvcc),\
    $(addprefix $(libraries_out)/use_cccl.,debug inlined no_lines))

$(libraries_out)/use_cccl.%: tests/clients/libraries/programs/use_cccl.cu $(SIM)/libcudart.so
	mkdir -p $(@D) && $(libraries_nvcc) -arch=compute_90 -code=compute_90 $(cccl_flags.$*) \
	    -cudart none -o $@ $< -L$(SIM) -lcudart

# The toolkit's thrust, CUB and libcu++, linked into folders that are named as in their repository.
cccl_toolkit := $(dir $(realpath $(libraries_nvcc)))../include
cccl_headers := $(patsubst %/thrust,%,$(firstword \
    $(wildcard $(cccl_toolkit)/cccl/thrust $(cccl_toolkit)/thrust)))
cccl_checkout := $(libraries_out)/cccl-src
cccl_vendored := $(addprefix $(libraries_out)/vendored,.lines .no_lines .optimised)
TEST_PROGRAMS += $(if $(cccl_headers),$(cccl_vendored))

$(cccl_checkout):
	mkdir -p $@/thrust $@/cub $@/libcudacxx/include
	ln -s $(cccl_headers)/thrust $@/thrust && ln -s $(cccl_headers)/cub $@/cub
	ln -s $(cccl_headers)/cuda $(cccl_headers)/nv $@/libcudacxx/include

$(cccl_vendored): tests/clients/libraries/programs/vendored.cc $(SIM)/libcudart.so | $(cccl_checkout)
	$(symbolize_cxx) -std=c++17 -idirafter $(cccl_toolkit) \
	    $(addprefix -I$(cccl_checkout)/,thrust cub libcudacxx/include)

# Each release of RMM has names of its own, so these are built against the headers of each wheel.
rmm_releases := $(notdir $(wildcard build/outside/rmm/*))
TEST_PROGRAMS += $(rmm_releases:%=$(libraries_out)/rmm/%/use_rmm)
rmm_wheels = $(abspath build/outside/rmm/$*)
rmm_cxx = mkdir -p $(@D) && $(CXX) -std=c++20 -g1 -DNDEBUG -o $@ $< \
    $(addprefix -isystem $(rmm_wheels)/,librmm/include/rapids rapids_logger/include) \
    $(CUDA_CPPFLAGS) -idirafter $(rmm_wheels)/librmm/include
rmm_folders = $(abspath $(@D)) $(rmm_wheels)/librmm/lib64 $(rmm_wheels)/rapids_logger/lib64

.PRECIOUS: $(libraries_out)/rmm/%/librmm_device.so
$(libraries_out)/rmm/%/librmm_device.so: tests/clients/libraries/programs/rmm_device.cc
	$(rmm_cxx) -shared -fPIC

$(libraries_out)/rmm/%/use_rmm: tests/clients/libraries/programs/use_rmm.cc \
                                $(libraries_out)/rmm/%/librmm_device.so | $(SIM)/libcudart.so
	$(rmm_cxx) $(foreach folder,$(rmm_folders),-L$(folder) -Wl,-rpath,$(folder)) -L$(SIM) \
	    -Wl,--no-as-needed -lrmm_device -lrmm -lrapids_logger -lcudart -pthread -ldl
