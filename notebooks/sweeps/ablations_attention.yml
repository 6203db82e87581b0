# Attention against the residual network on CTM documents, with the paper's recipe, in 4 core-hours.
# Each is the shallowest of its table, at a quarter of the width, and trains for about two of those hours.
notebook: notebooks/ssl/ablations.py
parameters: {profile: paper}
grid:
  - {prior: [ctm], layers: [attention], depth: [4], width: [192], epochs: [50]}
  - {prior: [ctm], layers: [residual], depth: [3], width: [1024], epochs: [150]}
