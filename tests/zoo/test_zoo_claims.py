"""Every claim of every multi-distribution reference learner catches something."""

from fractions import Fraction

import pytest

import mdlverify
from mdlverify import Instance, Verdict, catalog
from mdlverify.oracles.events import HedgeSummary
from mdlverify.oracles.trace import Trace
from tests.zoo.in_process import search

# A mutant, and the claims that each refute it when they alone are judged.
CAUGHT_BY = {
    "removed_keyword": ["no_crash"],
    "asks_outside_support": ["legal_queries"],
    "zero_one_for_plus_minus": ["valid_output"],
    "unseeded_tie_break": ["reproducible"],
    "mixture_declared_proper": ["output_class"],
    "tied_vote_abstains": ["output_class"],
    "pointwise_majority_for_mixture": ["output_class"],
    "mixture_for_abstention": ["output_class"],
    "passive_oversamples": ["labels_within_bound", "passive_draws"],
    "passive_constant_inverted": ["passive_contract", "sample_separates"],
    "min_instead_of_max": ["error_within_epsilon", "good_sample_is_enough"],
    "ignores_last_distribution": ["passive_steps_succeed", "passive_contract"],
    "commits_to_first_centre": ["keeps_best", "centres_are_accurate"],
    "ball_of_whole_class": ["spaces_nest"],
    "radius_doubled": ["space_is_ball", "stays_near_best"],
    "mean_for_max_in_rho": ["disagreement_shrinks"],
    "queries_everywhere": ["labels_only_in_disagreement", "label_ledger"],
    "imputes_wrong_label": ["serves_imputed_distributions", "favourable_bias"],
    "one_round_short": ["follows_schedule"],
    "first_of_last_space": ["good_run_is_accurate"],
    "agnostic_sample_each_round": ["explicit_label_bound", "passive_draws"],
    "average_radius_doubled": ["average.space_is_ball"],
    "algorithm2_keeps_only_centre": ["stage_one_localises"],
    "algorithm2_imputes_agreement": ["surrogates_are_valid"],
    "algorithm2_surrogates_at_fast_rate": ["surrogates_are_accurate"],
    "algorithm2_passes_on_nu": ["surrogate_optimum_is_small"],
    "algorithm2_stage_two_averages": ["stage_two_succeeds"],
    "algorithm2_commits_to_heaviest": ["good_stages_are_accurate"],
    "algorithm2_stage_two_forgets_nu": ["explicit_label_bound"],
    "hedge_forgets_multiplicity": ["returns_average_play"],
    "hedge_ten_rounds": ["uses_provable_constants", "good_mixture_is_accurate"],
    "hedge_fixed_pool": ["responses_near_best"],
    "algorithm4_imputes_wrong_label": ["rounds_succeed", "serves_imputed_distributions"],
    "algorithm4_abstention_as_minus": ["follows_schedule", "good_run_is_accurate"],
    "algorithm4_agnostic_last_round": ["explicit_label_bound"],
    "algorithm4_loose_cover": ["abstention_halves"],
    "algorithm4_forgets_to_impute": ["labels_only_in_abstention"],
    "halve_fits_one_distribution": ["fits_and_tests_succeed"],
    "halve_stops_after_one_round": ["active_set_halves", "good_run_meets_target"],
    "vote_test_inverted": ["fits_and_tests_succeed"],
    "vote_triples_weights": ["few_doublings"],
    "vote_returns_minority": ["good_run_meets_target"],
    "projects_on_first_distribution": ["projection_at_most_doubles"],
    "rpu_needs_every_batch": ["reliable_and_useful", "batches_are_good"],
    "rpu_guesses": ["reliable_everywhere"],
    "rpu_batch_ignores_star": ["batch_draws"],
    "rpu_mdl_covers_average_only": ["active_set_halves", "good_calls_give_rpu"],
    "rpu_mdl_divides_by_k": ["rpu_draws"],
}
PAIRS = [(mutant, claim) for mutant, claims in CAUGHT_BY.items() for claim in claims]

# These read sums kept by Hedge's compiled loop, so a faithful run's summary is edited as a fault would.
EDITED_SUMMARIES = {
    "regret_inequality": lambda summary: {"weighted_estimate": summary.weighted_estimate / 2},
    "potential_is_small": lambda summary: {"estimates": [2 * total for total in summary.estimates]},
    "weights_track_errors": lambda summary: {"estimates": [total / 2 for total in summary.estimates]},
    "pool_keeps_up": lambda summary: {"pools": [(sizes // 4, peaks) for sizes, peaks in summary.pools]},
    "hedge_draws": lambda summary: {
        "constants": summary.constants._replace(pool=summary.constants.pool // 2)
    },
}


def claim_of(learner, name):
    return next(claim for claim in catalog.built_in(learner).claims if claim.name == name)


def identity(claim):
    """Several learners have different claims of one name. A nested claim is its inner one."""
    return claim.name.rpartition(".")[2], claim.source, claim.statement


def test_no_claim_lacks_a_violator():
    references = [each for each in catalog.of_kind("REFERENCE").values() if not each.stream]
    promised = {identity(claim) for each in references for claim in each.claims}
    caught = {identity(claim_of(*pair)) for pair in [*PAIRS, *(("hedge", name) for name in EDITED_SUMMARIES)]}
    assert len(promised) > 60
    assert promised - caught == set()


@pytest.mark.parametrize(("mutant", "claim"), PAIRS)
def test_the_claim_alone_refutes_its_mutant(mutant, claim):
    found, _ = search(catalog.built_in(mutant), batches=100, only=claim)
    assert found.claim.name == claim
    assert found.evidence


@pytest.mark.parametrize("name", EDITED_SUMMARIES)
def test_the_claim_catches_an_edited_hedge_summary(name):
    opposed = Instance.of([[1], [-1]], [([1], [1]), ([1], [0])])
    run = mdlverify.run("hedge", opposed, epsilon=Fraction(1, 10))
    edited = Trace(2, 1, run.trace.nu)
    for event in run.trace.events:
        edited.append(
            event._replace(**EDITED_SUMMARIES[name](event)) if type(event) is HedgeSummary else event
        )
    edited.finish(run.output)
    assert run.verdicts[name] is Verdict.HOLDS
    assert claim_of("hedge", name).judge(run.case, edited)[0] is Verdict.VIOLATED


def test_algorithm4s_schedule_is_not_judged_where_the_star_number_is_0():
    run = mdlverify.run("algorithm4_abstention_as_minus", Instance.of([[1]], [([1], [1])]))
    assert run.verdicts["follows_schedule"] is Verdict.PREMISE_NOT_MET
