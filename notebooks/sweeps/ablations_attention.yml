# A rival for Table 1's attention network on CTM documents, with the paper's recipe, in 2 core-hours.
# It is the shallowest residual network of Table C.6, at a quarter of the width.
notebook: notebooks/ssl/ablations.py
parameters: {profile: paper}
grid:
  - {prior: [ctm], layers: [residual], depth: [3], width: [1024], epochs: [150]}
