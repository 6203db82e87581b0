# Every cell of Tables C.5 to C.8 at full size, the most telling first. Most of them need a GPU.
notebook: notebooks/ssl/ablations.py
parameters: {profile: paper}
grid:
  # Table 1's network for LDA documents, which also gives Table C.4's earlier epochs.
  - {prior: [lda], layers: [residual], depth: [6], width: [4096]}
  # Do six layers fail without residual connections?
  - {prior: [lda], layers: [plain, residual], depth: [6, 3], width: [1024]}
  # Do correlated topics need attention?
  - {prior: [ctm], layers: [attention], depth: [8], width: [768]}
  - {prior: [ctm], layers: [residual, plain], depth: [6, 4, 3], width: [4096]}
  # The rest, with the first 25 epochs of the first network, which a CPU can reach.
  - {prior: [lda], layers: [residual], depth: [6], width: [4096], epochs: [25]}
  - {prior: [lda], layers: [plain, residual], depth: [3, 6], width: [2048, 4096]}
  - {prior: [ctm], layers: [attention], alpha: [1, 3, 5], depth: [4, 6, 8], width: [768, 1024]}
  - {prior: [ctm], layers: [attention], alpha: [3, 5], depth: [4], width: [2048]}
