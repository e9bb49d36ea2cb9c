symbolize_out := $(T)/symbolize
symbolize_sites := $(addprefix $(symbolize_out)/sites,.no_id .no_id_rebuilt)
TEST_PROGRAMS += $(symbolize_sites) $(symbolize_out)/mishap.so

$(symbolize_sites): tests/cli/programs/sites.cc $(SIM)/libcudart.so
	mkdir -p $(@D) && $(CXX) $(CUDA_CPPFLAGS) $(WARNINGS) -O2 -g -o $@ $< -Wl,--build-id=none \
	    $(if $(filter %rebuilt,$@),-DREBUILT) -L$(SIM) -lcudart

$(symbolize_out)/mishap.so: tests/symbolize/programs/mishap.c
	$(scenario_cc) -shared -fPIC -ldl
