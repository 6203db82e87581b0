# The first epoch of each ablation that took a processor over an hour. It shows whether today's code would train them alike.
notebook: notebooks/ssl/ablations.py
parameters: {profile: paper, epochs: 1}
grid:
  - {prior: [lda], layers: [plain], depth: [3, 6], width: [1024]}
  - {prior: [lda, ctm], layers: [residual], depth: [3], width: [1024]}
  - {prior: [lda], layers: [residual], depth: [6], width: [4096]}
