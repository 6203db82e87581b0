# Figure 2's other methods, and WeSTClass with the ten labels per class of its own paper.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: cpu}
grid:
  - methods: [[EM naive Bayes, tf-idf regression, word2vec centroid], [Labeled LDA, "Labeled LDA, labels only"]]
    draws: [10]
    corpus: [20news4, dblp, ag_news]
  - {methods: [[WeSTClass], [TAM]], draws: [10], corpus: [20news4, dblp, ag_news]}
  - {methods: [[WeSTClass]], draws: [3], corpus: [ag_news], labels_per_class: [10]}
