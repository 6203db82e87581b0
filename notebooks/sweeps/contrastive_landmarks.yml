# How well random landmarks are conditioned at K = 20 and V = 5000 (Theorem 5).
notebook: notebooks/ssl/contrastive.py
parameters: {profile: cpu}
grid:
  alpha: [1, 5, 9]
