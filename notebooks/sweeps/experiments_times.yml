# Table 2. Run it on one worker, with nothing else on the machine.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: cpu, study: times, methods: [KDSTM, WeSTClass, TAM]}
grid:
  corpus: [20news4, dblp, ag_news]
