# Figure 2, but for the paper's recipe, which is in ag_news_corners.yml.
notebook: notebooks/ssl/ag_news.py
parameters: {corpus: ag_news, profile: cpu}
grid:
  - {method: [reconstruction, word2vec, counts, contrastive]}
  - {method: [word2vec], epochs: [15]} # with at least as much CPU time as our network had
