# The mixture's defaults on a million documents from a prior that the paper does not have.
notebook: notebooks/ssl/own_prior.py
parameters: {profile: cpu}
