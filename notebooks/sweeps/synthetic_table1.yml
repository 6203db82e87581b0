# Tables 1, 2 and C.1 to C.4 with the mixture network's defaults. Variational inference runs at α = 1 and 9.
notebook: notebooks/ssl/synthetic.py
parameters: {profile: cpu}
grid:
  - {prior: [pure], alpha: [1, 3, 5, 7, 9]}
  - {prior: [lda, ctm, pam], alpha: [3, 5, 7]}
  - {prior: [lda, ctm, pam], alpha: [1, 9], vi_documents: [50]}
