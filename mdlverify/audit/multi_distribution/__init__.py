"""The statements of Zhang and Zhou, in the order of their numbers. Claims are numbered apart."""

from mdlverify.audit.multi_distribution import active, hedge, lower_bounds, reliable, tools

ENTRIES = sorted(
    (entry for topic in (active, hedge, lower_bounds, reliable, tools) for entry in topic.ENTRIES),
    key=lambda entry: (entry.name.startswith("Claim"), int(entry.name.split()[1])),
)
