# Second moments, landmarks and probes from trained networks, under three priors.
notebook: notebooks/ssl/representations.py
parameters: {profile: cpu}
grid:
  prior: [lda, ctm, pam]
