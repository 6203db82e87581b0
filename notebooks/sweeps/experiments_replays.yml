# The first draw of TAM at full length, whose ten draws took over an hour. It shows whether today's code would score alike.
notebook: notebooks/kdstm/experiments.py
parameters: {profile: paper, corpus: 20news4, methods: [TAM], draws: 1}
