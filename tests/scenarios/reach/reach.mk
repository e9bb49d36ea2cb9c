reach_out := $(T)/reach
reach_src := tests/scenarios/reach/programs
TEST_PROGRAMS += $(addprefix $(reach_out)/,shapes shapes-static hazards)

reach_cxx = mkdir -p $(@D) && $(CXX) -I. $(CUDA_CPPFLAGS) $(WARNINGS) -O1 -g -pthread
reach_link = $(CXX) -pthread -o $@ $< -Wl,--build-id -L$(SIM)

$(reach_out)/%.o: $(reach_src)/%.cc $(reach_src)/cases.h
	$(reach_cxx) -c -o $@ $<

$(reach_out)/shapes $(reach_out)/hazards: %: %.o $(SIM)/libcudart.so $(SIM)/libcuda.so
	$(reach_link) -lcudart -lcuda

$(reach_out)/shapes-static: $(reach_out)/shapes.o $(SIM)/libcudart_static.a
	$(reach_link) -lcudart_static -ldl
