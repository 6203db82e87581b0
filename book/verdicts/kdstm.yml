# KDSTM. The fields are those of one_objective.yml, whose names this file shares.
names: {}

method:
  - item: Equation 1
    says: The Sinkhorn distance is the least transport cost, less the entropy over λ, among positive plans.
    got: >-
      Its gradient matches finite differences to {check("The transport loss's gradient").error.max():.0e}. At λ = 1 its
      value on our example is {-check('The regularised value as a distance').error.max():.2f}.
    see: kdstm/building_blocks.py#optimal-transport
    holds: [The transport loss's gradient]
    as_printed: [The regularised value as a distance, An optimal plan with P > 0]
    erratum: The value can be negative, so it is no distance. Without the entropy term, plans must be allowed zeros.
  - item: Equation 2
    says: Distillation uses a softmax with a temperature.
    got: It is the standard definition.
    see: kdstm/building_blocks.py#distillation
    erratum: The indices are missing, and the text calls τ “t”.
  - item: Equation 3
    says: The student minimises its cross-entropy against the teacher.
    got: It is the standard definition.
    see: kdstm/building_blocks.py#distillation
  - item: Equation 4
    says: Optimal transport with a “high entropy λ” gives each class a topic of its own.
    got: >-
      At λ = 50 the plan is the best matching to within {check('At λ = 50 the plan is the best matching').error.max():.0e}.
      From λ = 1 to 50 its entropy falls by {check('A large λ gives high entropy').error.max():.2f}.
    see: kdstm/building_blocks.py#optimal-transport
    holds: [At λ = 50 the plan is the best matching]
    as_printed: [A large λ gives high entropy, "One topic per class, with spare topics"]
    erratum: >-
      A large λ means low entropy. U(|T|, |G|) passes counts where row and column sums belong. With spare topics, a class
      is spread over several.
  - item: Equation 5
    says: The teacher is a softmax over each class's most similar labelled text.
    got: Implemented as printed, and scored as a classifier of its own.
    see: kdstm/building_blocks.py#distillation
  - item: Equation 6
    says: The distillation loss pulls a text's topics towards the teacher, for classes above a threshold.
    got: >-
      Its minimiser is the teacher, renormalised, to within
      {check('Equation 6 is minimised by the renormalised teacher').error.max():.0e}. The target as printed lacks up to
      {check("Equation 6's target as a distribution").error.max():.2f} of its mass.
    see: kdstm/building_blocks.py#distillation
    holds: [Equation 6 is minimised by the renormalised teacher, The best student is the nearest labelled neighbour]
    as_printed: [Equation 6's target as a distribution]
    erratum: It takes the logarithm of the whole vector φ(x), where it needs the class's own topic.
  - item: Figure 1
    says: The architecture, with four losses added over three stages.
    got: "`KDSTM` implements it from the text."
    see: kdstm/method.py#stage-1-topics-without-labels
    erratum: >-
      All three stages print the distillation loss where they mean the KL divergence. A sample from the sphere has
      negative entries, so it needs a softmax before it can be topic proportions.
  - item: Table 1
    says: The notation.
    got: Our [notation page](notation.md) sets it beside the other paper's.
    see: kdstm/method.py#stage-1-topics-without-labels
    erratum: It swaps α and β, which is harmless since both are 10.
  - item: Appendix C, density
    says: The von Mises-Fisher density.
    got: >-
      At κ = 1 its mass is off by up to {check('The normaliser as printed').error.max():.1f} as printed, and by
      {check('The density integrates to one').error.max():.0e} once corrected.
    see: kdstm/building_blocks.py#a-distribution-on-the-sphere
    holds: [The density integrates to one, The log density equals SciPy's]
    as_printed: [The normaliser as printed]
    erratum: Delete “+ log 2” from the normaliser.
  - item: Appendix C, divergence
    says: Its KL divergence from the uniform distribution.
    got: >-
      It misses the integral by up to {check('The KL divergence as printed').error.max():.1f} as printed, and by
      {check('The KL divergence equals its integral').error.max():.0e} once corrected.
    see: kdstm/building_blocks.py#a-distribution-on-the-sphere
    holds: [The KL divergence equals its integral]
    as_printed: [The KL divergence as printed]
    erratum: The last term is −log Γ(M/2). The slip is a constant, and zero at the paper's four classes.
