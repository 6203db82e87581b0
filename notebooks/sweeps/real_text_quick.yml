# The chapter as the book runs it. The slow tests rerun it to catch drift.
notebook: notebooks/beyond/real_text.py
parameters: {profile: quick}
