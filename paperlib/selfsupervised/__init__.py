"""Learning from documents alone, by predicting hidden words or telling true pairs from false."""
