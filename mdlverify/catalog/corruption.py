"""The learners of Chen, Du and Jamieson."""
