# The corners of Tables C.5 to C.8, at 1/32 of each width, from three seeds.
notebook: notebooks/ssl/ablations.py
parameters: {profile: cpu}
grid:
  - {seed: [0, 1, 2], prior: [lda], layers: [plain, residual], depth: [3, 6], width: [1024, 4096]}
  - {seed: [0, 1, 2], prior: [ctm], layers: [plain, residual], depth: [3, 6], width: [4096]}
  - {seed: [0, 1, 2], prior: [ctm], layers: [attention], alpha: [1, 5], depth: [4, 8], width: [768, 1024]}
  - {seed: [0, 1, 2], prior: [ctm], layers: [attention], alpha: [3], depth: [4], width: [768, 2048]}
  - {seed: [0, 1, 2], prior: [ctm], layers: [attention], alpha: [5], depth: [4], width: [2048]}
