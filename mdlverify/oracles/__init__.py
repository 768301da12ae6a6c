"""What a learner may ask, the meters on it, and the record that the oracles keep."""
