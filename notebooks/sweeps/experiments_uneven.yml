# Each class in turn has 85% of the texts.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: cpu, study: uneven, draws: 3}
grid:
  corpus: [20news4, dblp, ag_news]
