# KDSTM. The fields are those of one_objective.yml, whose names this file shares.
names:
  scored: "'(?P<measure>accuracy|macro F1|AUC)/(?P<metric>.+)'"
  each: "['corpus', 'measure']"
  compared: runs('kdstm/experiments', profile='cpu', study='comparison', most_texts=0, labels_per_class=5)
  scores: split(compared, scored)
  accuracies: scores.query('measure == "accuracy"')
  kdstm: cells(accuracies, 'KDSTM', ['corpus']).set_index('corpus').value
  over_labeled_lda: gain(scores, 'KDSTM', 'Labeled LDA, labels only', each)
  over_fuller_lda: gain(scores, 'KDSTM', 'Labeled LDA', each)
  over_naive_bayes: gain(accuracies, 'KDSTM', 'EM naive Bayes', ['corpus'])
  distilled: gain(scores, 'KDSTM', 'KDSTM, no distillation', each)
  spread: accuracies.query('metric == "KDSTM"').groupby('corpus').value.std()
  lda_spread: accuracies.query('metric == "Labeled LDA, labels only"').groupby('corpus').value.std()
  sized_scores: >-
    split(runs('kdstm/experiments', profile=size, study='comparison', most_texts=0, labels_per_class=5), scored)
  over_tam: gain(sized_scores, 'KDSTM', 'TAM', each)
  over_westclass: gain(accuracies, 'KDSTM', 'WeSTClass', ['corpus'])
  westclass_news: over_westclass.query('corpus == "ag_news"')

  timed: runs('kdstm/experiments', profile=size, study='times', most_texts=0)
  kdstm_time: cells(timed, 'KDSTM seconds', ['corpus'])
  westclass_time: versus(cells(timed, 'WeSTClass seconds', ['corpus']), kdstm_time).eval('value / value_theirs')
  tam_time: versus(cells(timed, 'TAM seconds', ['corpus']), kdstm_time).eval('value / value_theirs')
  later_time: versus(cells(timed, 'KDSTM, stages 2 and 3 seconds', ['corpus']), kdstm_time).eval('value / value_theirs')
  their_times: printed('kdstm', ['corpus', 'item'], table='2').pivot_table('value', 'corpus', 'item')
  their_speed_up: their_times.WeSTClass / their_times.KDSTM

  class_sizes: cells(split(compared, 'texts/(?P<item>.+)(?P<metric>)'), '', ['corpus', 'item'])
  their_sizes: printed('kdstm', ['corpus', 'item'], table='3').query('item != "mean length"')
  dblp_sizes: versus(class_sizes, their_sizes.query('corpus == "dblp"'))
  sized_classes: >-
    cells(split(runs('kdstm/experiments', profile=size, study='comparison', most_texts=0), 'texts/(?P<item>.+)(?P<metric>)'),
    '', ['corpus', 'item'])
  news_sizes: versus(sized_classes, their_sizes.query('corpus == "ag_news"'))
  group_sizes: versus(sized_classes, their_sizes.query('corpus == "20news4"'))

  parts: split(runs('kdstm/experiments', profile=size, study='parts', labels_per_class=5), scored)
  part_accuracies: parts.query('measure == "accuracy"')
  cooler: gain(part_accuracies, 'τ 0.3', 'usual', ['corpus'], over='seed')
  coolest: gain(part_accuracies, 'τ 0.1', 'usual', ['corpus'], over='seed')
  warmer: gain(part_accuracies, 'τ 3', 'usual', ['corpus'], over='seed')
  scaled: gain(part_accuracies, 'scale 30', 'scale 1', ['corpus'], over='seed')
  scaled_auc: gain(parts.query('measure == "AUC"'), 'scale 30', 'scale 1', ['corpus'], over='seed')

experiments:
  - item: Figure 2
    says: Five labels per class and nothing pretrained give a good classifier. Our copy lacks the values.
    got: >-
      KDSTM's accuracy is {kdstm.ag_news:.1%} on AG News, {kdstm['20news4']:.1%} on 20News and {kdstm.dblp:.1%} on DBLP.
      Against EM naive Bayes, which the paper does not try, it is higher on {over_naive_bayes.higher} corpora and lower on
      {over_naive_bayes.lower}.
    see: kdstm/experiments.py#figure-2-the-comparison
    erratum: Accuracy and micro F1, reported as two measures, are one number when each text has one class.
  - item: It beats Labeled LDA
    says: KDSTM is significantly better than supervised topic models in accuracy, F1 and AUC, on all three corpora.
    got: >-
      Against the original Labeled LDA, which learns from the labelled texts alone, it is higher in
      {over_labeled_lda.higher} cells. Against a version that also reads the unlabelled texts, which the paper does not try,
      it is higher in {over_fuller_lda.higher} and lower in {over_fuller_lda.lower}. The corrected claim covers only the former.
    see: kdstm/experiments.py#figure-2-the-comparison
    claim: over_labeled_lda.higher, over_fuller_lda.higher
    weaker: over_labeled_lda.higher
    cases: 18
  - item: It beats TAM
    says: The same claim, for the other supervised topic model.
    got: Against TAM it is higher in {over_tam.higher} cells and lower in {over_tam.lower}.
    reduced: We capped TAM's steps.
    see: kdstm/experiments.py#figure-2-the-comparison
    claim: over_tam.higher
    cases: 9
  - item: It matches WeSTClass
    says: KDSTM is about as accurate as WeSTClass overall, and more accurate on AG News.
    got: >-
      Its accuracy is higher on {over_westclass.higher} corpora and lower on {over_westclass.lower}. On AG News its gain is
      {100 * westclass_news.value.max():+.1f} ± {100 * westclass_news.half_width.max():.1f} points.
    see: kdstm/experiments.py#figure-2-the-comparison
    claim: over_westclass.lower == false, westclass_news.higher
    cases: 4
  - item: Distillation helps
    says: Distillation raises all three measures, though less on the small 20News.
    got: >-
      Stage 3 is higher than stage 2 in {distilled.higher} cells and lower in {distilled.lower}. The changes run from
      {100 * distilled.value.min():+.1f} to {100 * distilled.value.max():+.1f} points.
    see: kdstm/experiments.py#figure-2-the-comparison
    claim: distilled.higher
    cases: 9
  - item: It is more robust
    says: KDSTM is more robust than supervised topic models. The paper gives no measure of this.
    got: >-
      The standard deviation of its accuracy over runs is {100 * spread.min():.1f} to {100 * spread.max():.1f} points, by
      corpus. The original Labeled LDA's is {100 * lda_spread.min():.1f} to {100 * lda_spread.max():.1f}.
    see: kdstm/experiments.py#figure-2-the-comparison
  - item: It varies on DBLP
    says: KDSTM has high variance on DBLP's short titles.
    got: >-
      That standard deviation is {100 * spread.dblp:.1f} points on DBLP, {100 * spread['20news4']:.1f} on 20News and
      {100 * spread.ag_news:.1f} on AG News. We ask that DBLP's be the largest.
    see: kdstm/experiments.py#figure-2-the-comparison
    claim: spread <= spread.dblp
    cases: 3
  - item: Four times as fast
    says: KDSTM trains four times as fast as WeSTClass, on average.
    got: WeSTClass takes {westclass_time.mean():.1f} times as long, on average.
    reduced: That is one timing on a CPU, and our KDSTM's short stages flatter it.
    see: kdstm/experiments.py#table-2-training-time
    claim: westclass_time.mean() >= 3.5
    erratum: >-
      Its own Table 2 gives a mean ratio of {their_speed_up.mean():.1f}. On DBLP the ratio is {their_speed_up.dblp:.2f},
      so KDSTM is the slower.
  - item: Table 2
    says: KDSTM trains faster than TAM on each corpus, and stages 2 and 3 take under half of its time.
    got: >-
      KDSTM is the faster on {tam_time > 1} corpora: TAM takes {tam_time.min():.1f} to {tam_time.max():.1f} times as long.
      Stages 2 and 3 take {later_time.min():.0%} to {later_time.max():.0%} of KDSTM's time.
    reduced: That is one timing on a CPU, with TAM's steps capped and KDSTM's stages short.
    see: kdstm/experiments.py#table-2-training-time
    claim: tam_time > 1, later_time < 0.5
    cases: 6
  - item: Table 3, DBLP
    says: The sizes of its four classes.
    got: Our copy has the same size in {dblp_sizes.level} classes.
    see: kdstm/experiments.py#table-3-the-corpora
    table: dblp_sizes
    erratum: >-
      Section 4 gives DBLP 60,744 titles, but these sizes add up to {their_sizes.query('corpus == "dblp"').value.sum():,.0f}.
  - item: Table 3, the others
    says: AG News has 120,000 texts, and 20News 2,902.
    got: Our copies have {news_sizes.value.sum():,.0f} and {group_sizes.value.sum():,.0f}.
    reduced: They are other copies of the same corpora, which is a limit of ours.
    see: kdstm/experiments.py#table-3-the-corpora
    claim: news_sizes.level, group_sizes.level
    cases: 8
  - item: Tuning τ helps
    says: KDSTM improves further if τ is tuned.
    got: >-
      Against τ = 1, accuracy is higher on {coolest.higher} corpora (τ = 0.1), {cooler.higher} (τ = 0.3) and
      {warmer.higher} (τ = 3).
    reduced: We sampled the larger corpora down.
    see: kdstm/experiments.py#figure-3-the-scale
    claim: coolest.higher.any() or cooler.higher.any() or warmer.higher.any()
    erratum: For this it cites Table 3, which lists the corpora.
  - item: Figure 3
    says: As the “scale” grows, accuracy and F1 rise and AUC falls. Our copy lacks the values.
    got: >-
      We read it as the factor before the softmax. From 1 to 30, accuracy rises on {scaled.higher} corpora and AUC falls on
      {scaled_auc.lower}.
    reduced: We sampled the larger corpora down.
    see: kdstm/experiments.py#figure-3-the-scale
    claim: scaled.higher, scaled_auc.lower
    cases: 6
    erratum: The scale is never defined.

method:
  - item: Equation 1
    says: The Sinkhorn distance is the least transport cost, less the entropy over λ, among positive plans.
    got: >-
      Its gradient matches finite differences to {check("The transport loss's gradient").error.max():.0e}. At λ = 1 its
      value on our example is {-check('The regularised value as a distance').error.max():.2f}.
    see: kdstm/building_blocks.py#optimal-transport
    holds: [The transport loss's gradient]
    as_printed: [The regularised value as a distance, An optimal plan with P > 0]
    erratum: >-
      The value can be negative, so it is no distance. Without the entropy term, plans must be allowed zeros. The two
      vectors of ones should have lengths n and m.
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
    erratum: Delete “+ log 2” from the normaliser. The dimension M is once called D.
  - item: Appendix C, divergence
    says: Its KL divergence from the uniform distribution.
    got: >-
      It misses the integral by up to {check('The KL divergence as printed').error.max():.1f} as printed, and by
      {check('The KL divergence equals its integral').error.max():.0e} once corrected.
    see: kdstm/building_blocks.py#a-distribution-on-the-sphere
    holds: [The KL divergence equals its integral]
    as_printed: [The KL divergence as printed]
    erratum: The last term is −log Γ(M/2). The slip is a constant, and zero at the paper's four classes.
