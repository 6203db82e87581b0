# Figures 2 and 3 and Table 2 as printed, on whole corpora. TAM takes hours. Run "times" on an idle machine.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: paper}
grid:
  - {corpus: [20news4, dblp, ag_news], methods: [[KDSTM]], draws: [10], seed: [0, 1, 2, 3, 4]}
  - {corpus: [ag_news], methods: [[TAM]], draws: [1]}
  - {corpus: [20news4, dblp, ag_news], methods: [[WeSTClass], [TAM], [Labeled LDA, "Labeled LDA, labels only"]], draws: [10]}
  - {corpus: [20news4, dblp, ag_news], methods: [[EM naive Bayes, tf-idf regression, word2vec centroid]], draws: [10]}
  - {corpus: [20news4, dblp, ag_news], methods: [[KDSTM, WeSTClass], [KDSTM, WeSTClass, TAM]], study: [times]}
  - {corpus: [20news4, dblp, ag_news], study: [parts], seed: [0, 1, 2, 3, 4]}
  - {corpus: [20news4, dblp, ag_news], study: [start], seed: [0, 1, 2]}
  - {corpus: [ag_news], methods: [[WeSTClass]], draws: [10], labels_per_class: [10]}
