# Tables 1, 2 and C.1 to C.4 with the mixture network's defaults, from three seeds.
notebook: notebooks/ssl/synthetic.py
parameters: {profile: cpu}
grid:
  - {seed: [0, 1, 2], prior: [pure], alpha: [1, 3, 5, 7, 9]}
  - {seed: [0, 1, 2], prior: [ctm, pam, lda], alpha: [9, 1, 5, 3, 7], vi_documents: [200]}
