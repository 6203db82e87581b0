# Tables 1, 2 and C.1 to C.4 with the paper's networks at full size. This needs a GPU.
notebook: notebooks/ssl/synthetic.py
parameters: {profile: paper}
grid:
  - {prior: [pure], architecture: [residual], alpha: [1, 3, 5, 7, 9], documents: [0, 120000]}
  - {prior: [lda], architecture: [residual], alpha: [1, 3, 5, 7, 9], documents: [0, 120000], vi_documents: [200]}
  - {prior: [ctm, pam], architecture: [attention], alpha: [1, 3, 5, 7, 9], documents: [0, 120000], vi_documents: [200]}
