"""The reference algorithms, as plain functions of Env. They emit facts and judge nothing."""
