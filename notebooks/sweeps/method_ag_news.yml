# KDSTM's defaults on AG News under the five-label protocol. Each seed's stage 1 is trained once.
notebook: notebooks/kdstm/method.py
parameters: {corpus: ag_news, profile: cpu}
grid:
  seed: [0, 1, 2]
  draw: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
