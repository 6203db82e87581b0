# The chapter as the book runs it. The slow tests rerun this record to catch drift.
notebook: notebooks/kdstm/transport.py
parameters: {profile: quick}
