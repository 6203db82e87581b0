# The chapter as the book runs it.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: quick}
