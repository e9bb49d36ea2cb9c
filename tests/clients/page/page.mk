page_tool = LD_LIBRARY_PATH=$(abspath $(SIM)) PYTHONPATH=build/outside/playwright \
    python3 -B tests/clients/page/$(1).py $(B)

# The cost of the page, and the picture in the manual. PAGE_BENCH picks a size, as in PAGE_BENCH=4000000.
.PHONY: page-bench page-picture
page-bench: all $(SIM_LIBS) $(page_programs) $(T)/bench/workload
	@$(call page_tool,bench) $(PAGE_BENCH)
page-picture: all $(SIM_LIBS)
	$(call page_tool,picture) docs/images/page.png
