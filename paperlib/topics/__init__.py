"""`HiddenWordTopics`: a topic model for real text, trained to predict hidden words."""
