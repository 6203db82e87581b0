# Figure 2: KDSTM on ten draws of labels, from each of five first stages.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: cpu, methods: [KDSTM], draws: 10}
grid:
  seed: [0, 1, 2, 3, 4]
  corpus: [20news4, dblp, ag_news]
