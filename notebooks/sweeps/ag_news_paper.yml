# Figure 2, Table D.1 and Figure D.1 with the networks at full size. All 150 epochs need a GPU.
notebook: notebooks/ssl/ag_news.py
parameters: {corpus: ag_news, profile: paper}
grid:
  - {method: [counts, word2vec, reconstruction, contrastive]}
  - {method: [paper recipe], width: [4096, 2048], depth: [3], epochs: [25]}
  - {method: [paper recipe], width: [4096, 2048, 3000], depth: [3, 4, 5]}
