format_version: 1
notebook: notebooks/toy.py
parameters: {name: no}
grid:
  - seed: [0, 1]
  - rate: [1e-3]
