# KDSTM's defaults on its other two corpora, for the comparison in the chapter on your own corpus.
notebook: notebooks/kdstm/method.py
parameters: {profile: cpu, seed: 0}
grid:
  draw: [0, 1, 2, 3, 4]
  corpus: [20news4, dblp]
