# Where stage 1 starts and how long KDSTM trains, on whole corpora. Each seed has its own draw of labels.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: cpu, study: start}
grid:
  corpus: [20news4, dblp, ag_news]
  seed: [0, 1, 2]
