# The mixture on a fixed matrix: the paper's 120,000 documents, and a million.
notebook: notebooks/ssl/synthetic.py
parameters: {profile: cpu}
grid:
  - {prior: [pure, lda, ctm, pam], alpha: [1, 3, 5, 7, 9], documents: [120000]}
  - {prior: [pure, lda, ctm, pam], alpha: [1], documents: [1000000]}
