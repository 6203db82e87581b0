# Every cell of Tables C.5 to C.8 at full size. This needs a GPU.
notebook: notebooks/ssl/ablations.py
parameters: {profile: paper}
grid:
  - {prior: [lda], layers: [plain, residual], depth: [3, 6], width: [1024, 2048, 4096]}
  - {prior: [ctm], layers: [plain, residual], depth: [3, 4, 6], width: [4096]}
  - {prior: [ctm], layers: [attention], alpha: [1, 3, 5], depth: [4, 6, 8], width: [768, 1024]}
  - {prior: [ctm], layers: [attention], alpha: [3, 5], depth: [4], width: [2048]}
