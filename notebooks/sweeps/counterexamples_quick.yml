# The chapter as the book runs it. The slow tests rerun this record to catch drift.
notebook: notebooks/ssl/counterexamples.py
parameters: {profile: quick}
