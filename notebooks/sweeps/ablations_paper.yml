# Tables C.5 to C.8 at full size, the most telling first. Most cells need a GPU.
# Residual 4096×6 on LDA and attention 768×8 on CTM are left to synthetic_paper.yml, since Table 1 has them too.
notebook: notebooks/ssl/ablations.py
parameters: {profile: paper}
grid:
  # Do six layers fail without residual connections?
  - {prior: [lda], layers: [plain, residual], depth: [6, 3], width: [1024]}
  # Do correlated topics need attention?
  - {prior: [ctm], layers: [residual, plain], depth: [3, 6, 4], width: [4096]}
  # The first 25 epochs of Table 1's network, which a CPU can reach, for Table C.4.
  - {prior: [lda], layers: [residual], depth: [6], width: [4096], epochs: [25]}
  - {prior: [lda, pure], layers: [residual], alpha: [9], depth: [6], width: [4096], epochs: [25]}
  # The rest.
  - {prior: [lda], layers: [plain, residual], depth: [3, 6], width: [2048]}
  - {prior: [lda], layers: [plain], depth: [3, 6], width: [4096]}
  - {prior: [lda], layers: [residual], depth: [3], width: [4096]}
  - {prior: [ctm], layers: [attention], alpha: [1, 3, 5], depth: [4, 6], width: [768]}
  - {prior: [ctm], layers: [attention], alpha: [1, 3, 5], depth: [4, 6, 8], width: [1024]}
  - {prior: [ctm], layers: [attention], alpha: [3, 5], depth: [4], width: [2048]}
