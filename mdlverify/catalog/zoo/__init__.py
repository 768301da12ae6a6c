"""Broken mutants and correct controls of the multi-distribution learners.

A mutant in WHITE_BOX breaks a step of a proof, but is not known to break a promise. Every other one can
be refuted from its outputs and label counts alone.
"""

from mdlverify.catalog.zoo import abstaining, agnostic, boosting, controls, erm, interface, version_spaces

_TOPICS = (erm, interface, version_spaces, boosting, agnostic, abstaining)

CONTROLS = list(controls.CONTROLS)
WHITE_BOX = [each for topic in _TOPICS for each in getattr(topic, "WHITE_BOX", ())]
MUTANTS = [*(each for topic in _TOPICS for each in topic.MUTANTS), *WHITE_BOX]
