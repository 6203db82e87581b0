# The chapter as the book runs it. The slow tests rerun it to catch drift.
notebook: notebooks/beyond/your_corpus.py
parameters: {profile: quick}
