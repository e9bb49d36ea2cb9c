TEST_PROGRAMS += $(reach_out)/shapes-malloc

$(reach_out)/shapes-malloc: $(reach_src)/shapes.cc $(reach_src)/cases.h
	$(reach_cxx) -DPLAIN_MALLOC -o $@ $<
