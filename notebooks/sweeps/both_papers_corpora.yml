# KDSTM's three corpora. Run "times" on one thread of an idle machine.
notebook: notebooks/beyond/both_papers.py
parameters: {profile: cpu}
grid:
  - {corpus: [20news4, dblp, ag_news], seed: [0, 1, 2]}
  - {corpus: [20news4, dblp, ag_news], studies: [[times]]}
