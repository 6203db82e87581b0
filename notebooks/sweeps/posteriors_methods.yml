# The compiled samplers, NUTS and ADVI against enumeration and against each other.
notebook: notebooks/ssl/posteriors.py
parameters: {profile: cpu}
grid:
  prior: [lda, ctm, pam]
