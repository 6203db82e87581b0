# Figure 3 and the ablations. Each seed has its own sample of texts, word vectors, stage 1 and draw of labels.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: cpu, study: parts, most_texts: 12800}
grid:
  corpus: [20news4, ag_news, dblp]
  seed: [0, 1, 2, 3, 4]
