# Figure 2: KDSTM on ten draws of labels, from each of three first stages.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: cpu, methods: [KDSTM], draws: 10}
grid:
  seed: [0, 1, 2]
  corpus: [20news4, dblp, ag_news]
