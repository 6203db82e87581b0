# The paper's two networks under its recipe, narrow, on the priors that it uses them for.
notebook: notebooks/ssl/synthetic.py
parameters: {profile: cpu, alpha: 1}
grid:
  - {prior: [pure, lda], architecture: [residual]}
  - {prior: [ctm, pam], architecture: [attention]}
