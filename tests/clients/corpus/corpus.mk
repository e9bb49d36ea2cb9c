# CORPUS takes the options of tests/clients/corpus/study, as in CORPUS='--keep traces llama'.
.PHONY: corpus-study
corpus-study: all $(SIM_LIBS)
	@python3 -B tests/clients/corpus/study --build $(B) $(CORPUS)

# CORPUS takes a pattern, --held-out and --keep here too.
.PHONY: category-study
category-study: all $(SIM_LIBS)
	@python3 -B tests/clients/corpus/study/categories.py --build $(B) $(CORPUS)
