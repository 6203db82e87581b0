# Rivals for Table 1's attention network on CTM documents, with the paper's recipe, in 3 core-hours.
# They are the shallowest residual network of Table C.6, at a quarter of the width, and in full for 25 epochs.
notebook: notebooks/ssl/ablations.py
parameters: {profile: paper}
grid:
  - {prior: [ctm], layers: [residual], depth: [3], width: [1024], epochs: [150]}
  - {prior: [ctm], layers: [residual], depth: [3], width: [4096], epochs: [25]}
