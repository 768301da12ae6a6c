"""The stream learners of Chen, Du and Jamieson."""
