# The chapter as the book runs it. The slow tests rerun this record to catch drift.
notebook: notebooks/kdstm/building_blocks.py
parameters: {profile: quick}
