# The chapter as the book runs it. The slow tests rerun it to catch drift.
notebook: notebooks/beyond/both_papers.py
parameters: {profile: quick}
