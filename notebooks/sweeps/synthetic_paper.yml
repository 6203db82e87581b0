# Tables 1, 2 and C.1 to C.4 with the paper's networks at full size, the most telling cells first. This needs a GPU.
notebook: notebooks/ssl/synthetic.py
parameters: {profile: paper}
grid:
  # The first column of Table 1.
  - {prior: [lda], architecture: [residual]}
  - {prior: [ctm], architecture: [attention]}
  - {prior: [pure], architecture: [residual]}
  - {prior: [pam], architecture: [attention]}
  # Every α, and then the fixed training set.
  - {prior: [lda, pure], architecture: [residual], alpha: [9, 5, 3, 7]}
  - {prior: [ctm, pam], architecture: [attention], alpha: [9, 5, 3, 7]}
  - {prior: [lda, pure], architecture: [residual], alpha: [1, 9, 5, 3, 7], documents: [120000]}
  - {prior: [ctm, pam], architecture: [attention], alpha: [1, 9, 5, 3, 7], documents: [120000]}
