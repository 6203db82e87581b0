# The chapter as the book runs it, with four draws of labels. The slow tests rerun one to catch drift.
notebook: notebooks/kdstm/method.py
parameters: {profile: quick}
grid:
  draw: [0, 1, 2, 3]
